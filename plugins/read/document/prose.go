package document

import (
	"strconv"
	"strings"
)

// maxSpan is the most columns that Word allows a table.
const maxSpan = 63

// prose turns paragraphs and tables into lines. Word, PowerPoint and Hangul name
// these elements alike.
type prose struct {
	out *output
	// title is written before the first line, if there is one.
	title string
	// headings maps a paragraph style to its level.
	headings map[string]int

	marker    string
	paragraph paragraph
	// tables is how deep in tables the text is. Inner ones run on in their cell.
	tables int
	row    strings.Builder
	span   int
}

func (p *prose) read(a *archive, part string, skip ...string) error {
	// These hold deleted text, earlier formats and second copies for older programs.
	skip = append(skip, "del", "moveFrom", "pPrChange", "rPrChange", "Fallback", "rt", "tabs", "tabLst")
	return a.walk(part, visitor{start: p.start, text: p.text, end: p.end, skip: skip})
}

func (p *prose) start(e element) (err error) {
	switch e.Name.Local {
	case "p":
		return p.flush()
	case "tbl":
		err = p.flush()
		p.tables++
	case "tc":
		if p.tables == 1 {
			p.row.WriteString("| ")
			p.span = 1
		}
	case "gridSpan", "cellSpan":
		if p.tables == 1 {
			p.span, _ = strconv.Atoi(e.attr("val") + e.attr("colSpan"))
		}
	case "pStyle":
		if level := p.headings[e.attr("val")]; level > 0 {
			p.marker = strings.Repeat("#", level) + " "
		}
	case "numId", "buChar", "buAutoNum":
		if p.marker == "" && e.attr("val") != "0" {
			p.marker = "- "
		}
	case "tab":
		p.paragraph.write("\t")
	case "br", "cr", "lineBreak":
		p.paragraph.write("\n")
	case "nbSpace", "fwSpace":
		p.paragraph.write(" ")
	case "noBreakHyphen":
		p.paragraph.write("-")
	default:
		p.paragraph.start(e)
	}
	return err
}

func (p *prose) text(inside string, text []byte) error {
	if inside == "t" {
		p.paragraph.write(string(text))
	}
	if p.paragraph.size()+p.row.Len() > maxText {
		return errTooLarge
	}
	return nil
}

func (p *prose) end(name string) error {
	p.paragraph.end(name)
	switch {
	case name == "p":
		return p.flush()
	case name == "tbl":
		p.tables--
	case name == "tc" && p.tables == 1:
		p.row.WriteString(strings.Repeat("| ", min(max(p.span, 1), maxSpan)-1))
		return p.text("", nil)
	case name == "tr" && p.tables == 1:
		defer p.row.Reset()
		return p.line(p.row.String() + "|")
	}
	return nil
}

// flush ends a paragraph, or the part of one that comes before a box or table.
func (p *prose) flush() error {
	whole := p.paragraph.take()
	text, marker := strings.TrimSpace(whole), p.marker
	p.marker = ""
	switch {
	case text == "":
		return nil
	case p.row.Len() > 0:
		p.row.WriteString(strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "|", `\|`) + " ")
		return nil
	case marker == "":
		// It may be code, whose indentation has meaning.
		before, _, _ := strings.Cut(whole, text)
		marker = before[strings.LastIndexByte(before, '\n')+1:]
	}
	return p.line(marker + text)
}

func (p *prose) line(text string) error {
	if p.title != "" {
		text, p.title = p.title+"\n"+text, ""
	}
	return p.out.line(text)
}

package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// The marks of raised and lowered text.
const (
	superscript = "^"
	subscript   = "_"
)

// paragraph gathers text, and keeps what is raised or lowered apart from the rest:
// 10² is not 102.
type paragraph struct {
	done strings.Builder
	// stretch is the latest text at one height, which may span runs.
	stretch strings.Builder
	// height is the mark of stretch, and run that of the text to come.
	height, run string
}

func (p *paragraph) start(e element) {
	switch e.Name.Local {
	case "r":
		p.run = ""
	case "vertAlign":
		p.run = map[string]string{"superscript": superscript, "subscript": subscript}[e.attr("val")]
	case "rPr":
		// PowerPoint gives a percentage.
		shift, _ := strconv.ParseFloat(strings.TrimSuffix(e.attr("baseline"), "%"), 64)
		p.run = [...]string{subscript, "", superscript}[cmp.Compare(shift, 0)+1]
	case "sup":
		p.write(superscript + "(")
	case "sub":
		p.write(subscript + "(")
	}
}

func (p *paragraph) end(name string) {
	switch name {
	case "r", "pPr":
		p.run = ""
	case "sup", "sub": // parts of an equation
		p.write(")")
	}
}

func (p *paragraph) write(text string) {
	if p.run != p.height {
		p.settle()
	}
	p.stretch.WriteString(text)
}

func (p *paragraph) settle() {
	p.done.WriteString(shifted(p.stretch.String(), p.height))
	p.stretch.Reset()
	p.height = p.run
}

func (p *paragraph) size() int { return p.done.Len() + p.stretch.Len() }

// take returns the text and starts afresh.
func (p *paragraph) take() string {
	p.settle()
	defer p.done.Reset()
	return p.done.String()
}

// shifted writes a number in Unicode's small digits, and other text as in x^(n+1).
func shifted(text, mark string) string {
	const plain = "0123456789+-"
	core := strings.TrimSpace(text)
	// Word raises the ending of 1st by itself.
	if mark == "" || core == "" || mark == superscript && slices.Contains([]string{"st", "nd", "rd", "th"}, core) {
		return text
	}
	if strings.Trim(core, plain) != "" {
		return strings.Replace(text, core, mark+"("+core+")", 1)
	}
	small := []rune("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
	if mark == subscript {
		small = []rune("₀₁₂₃₄₅₆₇₈₉₊₋")
	}
	return strings.Map(func(r rune) rune {
		if i := strings.IndexRune(plain, r); i >= 0 {
			return small[i]
		}
		return r
	}, text)
}

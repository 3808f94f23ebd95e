package document

import (
	"fmt"
	"strconv"
	"strings"
)

// workbook is what the sheets of an xlsx file share. Sheets are streamed, since
// a library's model of one takes some twenty times its size in memory.
type workbook struct {
	*archive
	shared []string
	// formats has the number format of each cell style.
	formats []format
	// from1904 is the date system of old Macs.
	from1904 bool
	// stale is set by programs that store 0 for each formula instead of its value.
	stale bool
	calculator
}

func readWorkbook(a *archive, main string, out *output) error {
	links, err := a.links(main)
	if err != nil {
		return err
	}
	w := &workbook{archive: a, calculator: calculator{file: a.file}}
	var sheets []element
	err = a.each(main, func(e element) {
		switch e.Name.Local {
		case "sheet":
			sheets = append(sheets, e)
		case "workbookPr":
			w.from1904 = w.from1904 || isTrue(e.attr("date1904"))
		case "calcPr":
			w.stale = isTrue(e.attr("fullCalcOnLoad"))
		}
	})
	if err == nil {
		err = w.readFormats(links.first("styles"))
	}
	if part := links.first("sharedStrings"); part != "" && err == nil {
		err = w.readStrings(part)
	}
	for i := 0; i < len(sheets) && err == nil; i++ {
		err = w.readSheet(sheets[i], links.byID(sheets[i].attr("id")), out)
	}
	return err
}

func isTrue(value string) bool { return value == "1" || value == "true" }

func (w *workbook) readFormats(part string) error {
	custom := map[string]format{}
	return w.each(part, func(e element) {
		id := e.attr("numFmtId")
		switch {
		case e.Name.Local == "numFmt" && e.parent == "numFmts":
			custom[id] = parseFormat(e.attr("formatCode"))
		case e.Name.Local == "xf" && e.parent == "cellXfs":
			f, ok := custom[id]
			if !ok {
				n, _ := strconv.Atoi(id)
				f = builtinFormat(n)
			}
			w.formats = append(w.formats, f)
		}
	})
}

// phonetic holds the reading of Japanese text, which the cell does not show.
const phonetic = "rPh"

func (w *workbook) readStrings(part string) error {
	const stringOverhead = 16
	var item []byte
	size := 0
	grow := func(n int) error {
		if size += n; size > 2*maxText {
			return errTooLarge
		}
		return nil
	}
	return w.walk(part, visitor{
		skip: []string{phonetic},
		text: func(inside string, text []byte) error {
			if inside == "t" {
				item = append(item, text...)
			}
			return grow(len(text))
		},
		end: func(name string) error {
			if name != "si" {
				return nil
			}
			w.shared, item = append(w.shared, unescape(string(item))), item[:0]
			return grow(stringOverhead)
		},
	})
}

// unescape undoes _x000D_, which is how a workbook writes what XML cannot hold.
func unescape(s string) string {
	const width = len("_x000D_")
	var plain strings.Builder
	for {
		i := strings.Index(s, "_x")
		if i < 0 || i+width > len(s) {
			return plain.String() + s
		}
		if code, err := strconv.ParseUint(s[i+2:i+width-1], 16, 16); err == nil && s[i+width-1] == '_' {
			plain.WriteString(s[:i] + string(rune(code)))
			s = s[i+width:]
		} else {
			plain.WriteString(s[:i+1])
			s = s[i+1:]
		}
	}
}

func (w *workbook) readSheet(e element, part string, out *output) error {
	s := &sheet{workbook: w, out: out, name: e.attr("name")}
	out.sheets = append(out.sheets, Sheet{s.name, out.lines + 1})
	hidden := ""
	if state := e.attr("state"); state != "" && state != "visible" {
		hidden = ", hidden"
	}
	if err := out.line(fmt.Sprintf("[sheet %s%s]", s.name, hidden)); err != nil {
		return err
	}
	return w.walk(part, visitor{start: s.start, text: s.text, end: s.end, skip: []string{phonetic, "extLst"}})
}

package document

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// longestGap is the most empty rows that are shown as empty lines.
const longestGap = 3

// sheet writes rows as CSV. Cells keep their columns, and empty ones at the end of
// a row are left out.
type sheet struct {
	*workbook
	out  *output
	name string

	row, rowWritten       int
	column, columnWritten int
	line                  strings.Builder
	cell                  cell
}

type cell struct {
	kind           string
	style          int
	computed       bool
	value, formula []byte
}

func (s *sheet) start(e element) (err error) {
	switch e.Name.Local {
	case "row":
		s.row, s.column, s.columnWritten = s.row+1, 0, 1
		if number := e.attr("r"); number != "" {
			s.row, err = strconv.Atoi(number)
		}
	case "c":
		s.column++
		if name := e.attr("r"); name != "" {
			s.column, err = excelize.ColumnNameToNumber(strings.TrimRight(name, "0123456789"))
		}
		style, _ := strconv.Atoi(cmp.Or(e.attr("s"), "0"))
		s.cell = cell{kind: e.attr("t"), style: style, value: s.cell.value[:0], formula: s.cell.formula[:0]}
	case "f":
		s.cell.computed = true
	}
	return err
}

func (s *sheet) text(inside string, text []byte) error {
	switch inside {
	case "v", "t":
		s.cell.value = append(s.cell.value, text...)
	case "f":
		s.cell.formula = append(s.cell.formula, text...)
	}
	if s.line.Len()+len(s.cell.value)+len(s.cell.formula) > maxText {
		return errTooLarge
	}
	return nil
}

func (s *sheet) end(name string) error {
	switch {
	case name == "c":
		return s.endCell()
	case name == "row" && s.line.Len() > 0:
		defer s.line.Reset()
		gap := s.row - s.rowWritten - 1
		s.rowWritten = s.row
		if gap > longestGap {
			return s.out.line(fmt.Sprintf("[%d empty rows]\n%s", gap, s.line.String()))
		}
		return s.out.line(strings.Repeat("\n", max(gap, 0)) + s.line.String())
	}
	return nil
}

func (s *sheet) endCell() error {
	value, err := s.value()
	if value == "" {
		return err
	}
	if strings.ContainsAny(value, ",\"\r\n") {
		value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	if s.line.Len() > 0 && s.column <= s.columnWritten {
		return fmt.Errorf("the cells of row %d are out of order", s.row)
	}
	s.line.WriteString(strings.Repeat(",", max(s.column-s.columnWritten, 0)) + value)
	s.columnWritten = s.column
	return nil
}

func (s *sheet) value() (string, error) {
	value := string(s.cell.value)
	switch {
	case s.cell.computed && (value == "" && s.cell.kind != "str" || value == "0" && s.stale):
		var ok bool
		if value, ok = s.calculate(s.name, s.column, s.row); !ok {
			return "=" + cmp.Or(string(s.cell.formula), "(shared formula)"), nil
		}
	case value == "":
		return "", nil
	case s.cell.kind == "s":
		i, err := strconv.Atoi(value)
		if err != nil || i < 0 || i >= len(s.shared) {
			return "", fmt.Errorf("row %d names a string that is not there", s.row)
		}
		return s.shared[i], nil
	case s.cell.kind == "b":
		return strings.ToUpper(strconv.FormatBool(isTrue(value))), nil
	case s.cell.kind != "" && s.cell.kind != "n":
		return unescape(value), nil
	}
	var f format
	if s.cell.style >= 0 && s.cell.style < len(s.formats) {
		f = s.formats[s.cell.style]
	}
	return f.show(value, s.from1904), nil
}

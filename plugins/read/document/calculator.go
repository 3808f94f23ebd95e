package document

import (
	"io"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

const (
	// maxCalculated is the unpacked size of the largest workbook that is calculated.
	maxCalculated = 16 << 20
	// calculationTime is when formulas start to be shown in place of their values.
	calculationTime = 10 * time.Second
)

// calculator works out formulas in a workbook that a script wrote, which unlike a
// spreadsheet program stores no values for them.
type calculator struct {
	file     *io.SectionReader
	book     *excelize.File
	deadline time.Time
}

func (c *calculator) calculate(sheet string, column, row int) (value string, ok bool) {
	if c.deadline.IsZero() {
		c.deadline = time.Now().Add(calculationTime)
		if c.file.Size() <= maxCalculated {
			// With equal limits nothing goes to temporary files, which the jail forbids.
			limits := excelize.Options{UnzipSizeLimit: maxCalculated, UnzipXMLSizeLimit: maxCalculated}
			if book, err := excelize.OpenReader(io.NewSectionReader(c.file, 0, c.file.Size()), limits); err == nil {
				c.book = book
			}
		}
	}
	name, err := excelize.CoordinatesToCellName(column, row)
	if err != nil || c.book == nil || time.Now().After(c.deadline) {
		return "", false
	}
	value, err = c.book.CalcCellValue(sheet, name, excelize.Options{RawCellValue: true})
	if err != nil && strings.HasPrefix(err.Error(), "#") {
		return err.Error(), true
	}
	return value, err == nil
}

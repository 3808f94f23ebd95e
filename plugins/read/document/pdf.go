package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
)

const (
	// fewPages is about where compiling the engine, which takes more memory, starts to save time.
	fewPages = 50
	// pdfTime is when a PDF is given up on.
	pdfTime = 2 * time.Minute

	errScanned refusal = "has no text, only pictures of pages or drawings; it needs OCR"
	errTooSlow refusal = "takes over two minutes to read; split it, or use a script"
)

var errManyPages = errors.New("too many pages to interpret")

func readPDF(ctx context.Context, file *io.SectionReader, out *output) error {
	ctx, cancel := context.WithTimeoutCause(ctx, pdfTime, errTooSlow)
	defer cancel()
	err := errManyPages
	if !compiled.running() {
		err = interpreted.run(ctx, func(reader pdfium.Pdfium) error { return readPages(reader, file, fewPages, out) })
	}
	if errors.Is(err, errManyPages) {
		interpreted.stop()
		err = compiled.run(ctx, func(reader pdfium.Pdfium) error { return readPages(reader, file, maxEntries, out) })
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity):
		return errEncrypted
	case errors.Is(err, errManyPages):
		return errTooLarge
	case errors.Is(err, pdferrors.ErrFormat):
		return errors.New("not a valid PDF")
	}
	return err
}

func readPages(reader pdfium.Pdfium, file *io.SectionReader, most int, out *output) error {
	opened, err := reader.OpenDocument(&requests.OpenDocument{FileReader: io.NewSectionReader(file, 0, file.Size()), FileReaderSize: file.Size()})
	if err != nil {
		return err
	}
	pages, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return err
	}
	if pages.PageCount > most {
		return errManyPages
	}
	var nothing error = errScanned
	for i := range pages.PageCount {
		out.progress(fmt.Sprintf("page %d of %d", i+1, pages.PageCount))
		page, err := reader.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}}})
		var text string
		switch {
		case errors.Is(err, pdferrors.ErrPage):
			text = fmt.Sprintf("[page %d is damaged]", i+1)
		case err != nil:
			return err
		case strings.TrimSpace(page.Text) == "":
			text = fmt.Sprintf("[page %d has no text]", i+1)
		default:
			text, nothing = fmt.Sprintf("[page %d]\n%s", i+1, strings.Map(printable, strings.TrimSpace(page.Text))), nil
		}
		if err := out.line(text); err != nil {
			return err
		}
	}
	return nothing
}

// printable drops control characters, restores the hyphen at which PDFium has
// joined two lines, and gives the Symbol font's bullet its usual code.
func printable(r rune) rune {
	switch {
	case r == '\uF0B7':
		return '•'
	case r == '\uFFFE' || r == '\x02':
		return '-'
	case r < ' ' && r != '\n' && r != '\t':
		return -1
	}
	return r
}

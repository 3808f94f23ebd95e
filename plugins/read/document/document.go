// Package document gives the text of workbooks, word-processor files, slides and
// PDFs, in bounded time and memory.
package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

const (
	// maxUnpacked bounds the size of a file, and of what is read out of an archive.
	maxUnpacked = 512 << 20
	// maxText is the most text that a document may give.
	maxText = 64 << 20
)

// ErrOther says that a file is not of a kind that this package knows.
var ErrOther = errors.New("not a document")

// refusal is why a document cannot be read, and reads on from its name. Any other
// error means that it is damaged.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errEncrypted refusal = "is encrypted; ask for a copy without a password"
	errTooLarge  refusal = "is too large to read (the limits are 512 MiB unpacked and 64 MiB of text); split it, or use a script"
)

// Document is the text of a file.
type Document struct {
	Text string
	// Sheets says where each sheet of a workbook starts.
	Sheets []Sheet
}

// Sheet is a name and a line of the text, counted from 1.
type Sheet struct {
	Name string
	Line int
}

// The first bytes of the containers that documents come in.
const (
	zipMagic      = "PK\x03\x04"
	pdfMagic      = "%PDF-"
	compoundMagic = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"
)

// Named reports whether a file's name says that it is a document.
func Named(name string) bool {
	return slices.Contains([]string{".xlsx", ".xlsm", ".docx", ".docm", ".pptx", ".pptm", ".hwpx", ".pdf"}, extension(name))
}

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

// Check tells from its first bytes whether a file is worth giving to [Read]. It
// fails as Read does.
func Check(name string, file *io.SectionReader) error {
	older := slices.Contains([]string{".xls", ".doc", ".ppt", ".hwp"}, extension(name))
	switch {
	case begins(file, compoundMagic) && older:
		return fmt.Errorf("%s is in an old binary format; save it as %sx and read that", name, extension(name))
	case begins(file, compoundMagic) && Named(name):
		return fmt.Errorf("%s is encrypted, or in an old binary format under a new name; ask for a copy saved anew, without a password", name)
	case !begins(file, pdfMagic) && !begins(file, zipMagic):
		return ErrOther
	case file.Size() <= maxUnpacked:
		return nil
	case Named(name):
		return fmt.Errorf("%s %w", name, errTooLarge)
	}
	return ErrOther
}

func begins(file io.ReaderAt, magic string) bool {
	start := make([]byte, len(magic))
	_, err := file.ReadAt(start, 0)
	return err == nil && string(start) == magic
}

// Read goes by a file's content, not its name. Errors other than [ErrOther] are
// written for the model. progress is told when a long job has moved on.
func Read(ctx context.Context, name string, file *io.SectionReader, progress func(string)) (Document, error) {
	convert, out := readArchive, &output{progress: progress}
	if begins(file, pdfMagic) {
		convert = readPDF
	}
	var refused refusal
	switch err := convert(ctx, file, out); {
	case err == nil:
		return Document{Text: out.String(), Sheets: out.sheets}, nil
	case ctx.Err() != nil:
		return Document{}, ctx.Err()
	case errors.Is(err, errNoDocument) && !Named(name):
		return Document{}, ErrOther
	case errors.As(err, &refused):
		return Document{}, fmt.Errorf("%s %w", name, refused)
	default:
		return Document{}, fmt.Errorf("%s is damaged or incomplete (%w); ask for another copy", name, err)
	}
}

// output collects a document's text, up to the limit.
type output struct {
	strings.Builder
	lines    int
	sheets   []Sheet
	progress func(string)
}

// progressLines is how many lines are made between signs of life.
const progressLines = 50_000

func (o *output) line(s string) error {
	if o.Len()+len(s) > maxText {
		return errTooLarge
	}
	o.WriteString(s)
	o.WriteByte('\n')
	if o.lines += 1 + strings.Count(s, "\n"); o.lines%progressLines == 0 {
		o.progress(fmt.Sprintf("%d lines", o.lines))
	}
	return nil
}

// Package source hands files to parsers so that no file can hang a call or hide
// the others, and lists the files that were passed over.
package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"example.com/bulkhead/plugins/internal/language"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
	"example.com/bulkhead/sdk/tree"
)

const (
	maxSize = 4 << 20
	// maxNesting keeps recursive parsers within their stacks.
	maxNesting = 2000
	maxChain   = 5 * maxNesting
	// minifiedLine is an average length of line that nobody writes by hand.
	minifiedLine = 500
	// minifiedSize spares a short file that is one long line.
	minifiedSize = 4 << 10
	shebangSize  = 128
	// maxBefore is the size above which the host does not send a file's old content.
	maxBefore = 2 << 20
)

// Errors of this package are reasons, worded to head a list of files.
var (
	// ErrNoParser says that a file is in no language known here.
	ErrNoParser = errors.New("no parser")
	// ErrTooDeep says that a file is nested beyond what a parser can take.
	ErrTooDeep = errors.New("nested too deeply")

	errBinary   = errors.New("binary")
	errTooLarge = fmt.Errorf("over %d MiB", maxSize>>20)
	errMinified = errors.New("minified")
)

// Document is a file that is fit to parse.
type Document struct {
	tree.File
	Language language.Language
	// Text is UTF-8 and its lines end in "\n", however the file was saved.
	Text string
}

// Load reads a file, or says why it is not fit to parse.
func Load(file tree.File) (Document, error) {
	if language.ByName(file.Path) == language.Unknown {
		if path.Ext(file.Path) != "" {
			return Document{}, ErrNoParser
		}
		head, _ := Head(file, shebangSize)
		if lang, _ := language.ByShebang(string(head)); lang == language.Unknown {
			return Document{}, ErrNoParser
		}
	}
	content, err := Head(file, maxSize+1)
	if err != nil {
		return Document{}, err
	}
	return Decode(file, content)
}

// LoadWritten is [Load] for a file that was just written. It reports false if the file
// is not fit to parse, or if what it held before is not known.
func LoadWritten(call *sdk.Call, written sdk.Written) (Document, bool) {
	file, info, err := tree.Stat(call, written.Path)
	if err != nil || !written.Created && written.Before == nil && info.Size() > maxBefore {
		return Document{}, false
	}
	doc, err := Load(file)
	return doc, err == nil
}

// Head returns the first n bytes of a file.
func Head(file tree.File, n int64) ([]byte, error) {
	f, err := os.Open(file.Abs)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, withoutPath(err)
	}
	content := make([]byte, min(n, info.Size()))
	_, err = io.ReadFull(f, content)
	return content, withoutPath(err)
}

func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// Decode is [Load] for content that is at hand.
func Decode(file tree.File, content []byte) (Document, error) {
	if len(content) > maxSize {
		return Document{}, errTooLarge
	}
	decoded, _, err := text.Decode(content)
	if err != nil {
		return Document{}, errBinary
	}
	decoded = strings.ReplaceAll(decoded, "\r\n", "\n")
	if !strings.Contains(decoded, "\n") {
		decoded = strings.ReplaceAll(decoded, "\r", "\n")
	}
	doc := Document{File: file, Language: language.ByName(file.Path), Text: decoded}
	// A file named .sh may be for zsh, or start another interpreter altogether.
	if lang, ok := language.ByShebang(decoded); ok && (doc.Language == language.Unknown || doc.Language == language.Shell) {
		doc.Language = lang
	}
	switch {
	case doc.Language == language.Unknown:
		return doc, ErrNoParser
	case doc.minified():
		return doc, errMinified
	case tooDeep(decoded) || doc.Language.IsCode() && longestChain(decoded) > maxChain:
		return doc, ErrTooDeep
	}
	return doc, nil
}

func (d Document) minified() bool {
	return (d.Language == language.JavaScript || d.Language == language.CSS) &&
		len(d.Text) > minifiedSize && len(d.Text)/(strings.Count(d.Text, "\n")+1) > minifiedLine
}

func tooDeep(text string) bool {
	depth := 0
	for i := 0; i < len(text) && depth <= maxNesting; i++ {
		switch text[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth = max(0, depth-1)
		}
	}
	return depth > maxNesting
}

// longestChain counts the operators and tags that follow each other with nothing
// to end them, which nest as brackets do.
func longestChain(text string) (longest int) {
	chain := 0
	for i := range len(text) {
		switch text[i] {
		case '<', '!', '?', '~', '(':
			chain++
			longest = max(longest, chain)
		case ';', ',', '}', '/', '#':
			chain = 0
		}
	}
	return longest
}

// Lines returns the lines of the text; line n is at index n-1.
func (d Document) Lines() []string { return strings.Split(d.Text, "\n") }

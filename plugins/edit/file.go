package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unsafe"

	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
	"example.com/bulkhead/sdk/tree"
)

// maxFile bounds memory: a change holds two copies of the file, and up to five if it
// must decode it, and forgive line ends and spacing.
const maxFile = 128 << 20

// file is a text file that is being changed in memory.
type file struct {
	path     string
	encoding text.Encoding
	original []byte
	content  []byte
	// missing is why the file could not be found, or nil if it exists.
	missing error
}

// load reads a file, which need not exist.
func load(call *sdk.Call, name string) (*file, error) {
	if name == "" {
		return nil, errors.New("file_path is missing")
	}
	found, info, err := tree.Stat(call, name)
	f := &file{path: found.Path}
	switch {
	case strings.HasSuffix(name, "/") || err == nil && info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name a file in it", name)
	case errors.Is(err, fs.ErrNotExist):
		f.missing = err
		return f, nil
	case err != nil:
		return nil, err
	case info.Size() > maxFile:
		return nil, fmt.Errorf("%s is over the limit of %d MiB; change it with a shell command", name, maxFile>>20)
	}
	if f.original, err = os.ReadFile(found.Abs); err != nil {
		return nil, err
	}
	if f.encoding, err = text.Detect(f.original); err != nil {
		return nil, fmt.Errorf("%s is binary, not text; change or remove it with a shell command", name)
	}
	f.content = f.original
	return f, nil
}

// text decodes the content. UTF-8 needs no copy, since content is replaced and never altered.
func (f *file) text() string {
	if !f.encoding.IsUTF8() {
		return f.encoding.Decode(f.content)
	}
	body := f.content[len(f.encoding.BOM()):]
	return unsafe.String(unsafe.SliceData(body), len(body))
}

// splice changes the content, and no byte outside the changes.
func (f *file) splice(changes ...text.Change) error {
	content, err := f.encoding.Splice(f.content, changes)
	if err != nil {
		return fmt.Errorf("%w, the encoding of %s; use an escape or another character, or convert the file first", err, f.path)
	}
	f.content = content
	return nil
}

func (f *file) unchanged() bool { return f.missing == nil && bytes.Equal(f.content, f.original) }

// save asks the host to write the content. overwrite says that it was not
// derived from the original.
func (f *file) save(call *sdk.Call, overwrite bool) error {
	if f.unchanged() {
		return nil
	}
	write := sdk.File{Path: f.path, Content: f.content, Overwrite: overwrite}
	if f.missing == nil {
		write.Expect = sdk.Hash(f.original)
	}
	return call.Write(write)
}

// conform gives addition the line ends that existing has, if it has any.
func conform(addition, existing string) string {
	newline := text.Newline(existing)
	if newline == "" {
		return addition
	}
	return strings.ReplaceAll(strings.ReplaceAll(addition, "\r\n", "\n"), "\n", newline)
}

// countLines says "1 line" or "3 lines".
func countLines(s string) string {
	n := strings.Count(s, "\n")
	if s != "" && !strings.HasSuffix(s, "\n") {
		n++
	}
	if n == 1 {
		return "1 line"
	}
	return fmt.Sprintf("%d lines", n)
}

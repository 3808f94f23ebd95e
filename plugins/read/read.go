package read

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"net/http"
	"os"
	"strings"

	"example.com/bulkhead/plugins/read/document"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
	"example.com/bulkhead/sdk/tree"
)

const (
	// maxWhole is the largest file that is taken in whole, to be hashed and counted.
	// Of a larger one, which no model can see whole, only as much is read as the page needs.
	maxWhole = 64 << 20
	// startSize is how much of a larger file decides its encoding.
	startSize = 1 << 20
)

type readArgs struct {
	Path   string `json:"file_path" alias:"path,file,filePath,filename,file_name,target_file,absolute_path,directory,dir,경로,파일,파일경로"`
	Offset int    `json:"offset,omitempty" alias:"start_line,startLine,line_start,start,line,시작"`
	Limit  int    `json:"limit,omitempty" alias:"lines,max_lines,num_lines,count,줄수"`
	Column int    `json:"column,omitempty"`
}

func read(ctx context.Context, call *sdk.Call, args readArgs, documents *shelf) (sdk.Result, error) {
	found, info, err := tree.Stat(call, args.Path)
	if err != nil {
		return sdk.Result{}, tree.Suggest(ctx, call, err)
	}
	if info.IsDir() {
		return listFolder(call, found, args)
	}
	file, err := os.Open(found.Abs)
	if err != nil {
		return sdk.Result{}, err
	}
	defer file.Close()
	content := io.NewSectionReader(file, 0, info.Size())
	s, err := documents.source(ctx, call, found.Path, content)
	if errors.Is(err, document.ErrOther) {
		s, err = textSource(found.Path, content)
	}
	if errors.Is(err, text.ErrBinary) {
		return showBinary(call, found.Path, content)
	}
	if err != nil {
		return sdk.Result{}, err
	}
	return s.show(ctx, call, args)
}

// source is text that can be paged through.
type source struct {
	path string
	// open starts at the first line. Its lines end in line feeds.
	open func() io.Reader
	// hash is nil if the file is too large to be taken in whole.
	hash []byte
	// note is what to say about the file, and contents where its parts are.
	note, contents string
}

func textSource(path string, content *io.SectionReader) (source, error) {
	s := source{path: path}
	start, detect := make([]byte, startSize), text.DetectStart
	whole := content.Size() <= maxWhole
	if whole {
		start, detect = make([]byte, content.Size()), text.Detect
	}
	if _, err := content.ReadAt(start, 0); err != nil && len(start) > 0 {
		return s, fmt.Errorf("%s changed or failed while it was read: %w", path, err)
	}
	encoding, err := detect(start)
	if err != nil {
		return s, err
	}
	var notes []string
	var raw io.ReaderAt = content
	if whole {
		raw, s.hash = bytes.NewReader(start), sdk.Hash(start)
	} else {
		notes = append(notes, byteSize(content.Size()))
	}
	if !encoding.IsUTF8() {
		notes = append(notes, "read as "+encoding.String())
	}
	if len(notes) > 0 {
		s.note = "The file is " + strings.Join(notes, ", ") + "."
	}
	skip := int64(len(encoding.BOM()))
	s.open = func() io.Reader { return encoding.Reader(io.NewSectionReader(raw, skip, content.Size()-skip)) }
	if whole && bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(start, '\r') >= 0 {
		lines := strings.ReplaceAll(encoding.Decode(start), "\r", "\n")
		s.open = func() io.Reader { return strings.NewReader(lines) }
	}
	return s, nil
}

// showBinary gives a picture, or a description of anything else.
func showBinary(call *sdk.Call, path string, content *io.SectionReader) (sdk.Result, error) {
	if result, err := showPicture(call, path, content); !errors.Is(err, image.ErrFormat) {
		return result, err
	}
	if document.Named(path) {
		return sdk.Result{}, fmt.Errorf("%s is damaged, or locked by rights management: its content is not what its name says; ask for another copy", path)
	}
	start, _ := io.ReadAll(io.NewSectionReader(content, 0, 512))
	return sdk.Textf("[%s is binary (%s, %s), so it is not shown.]", path, http.DetectContentType(start), byteSize(content.Size())), nil
}

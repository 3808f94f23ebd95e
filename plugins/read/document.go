package read

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"sync"

	"example.com/bulkhead/plugins/read/document"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
)

// sheetsRoom is how much of the notes a list of sheets may take.
const sheetsRoom = 400

// shelf keeps the latest document, so that paging through it converts it once.
// Its lock also keeps the memory of conversions from adding up.
type shelf struct {
	mu     sync.Mutex
	hash   []byte
	latest document.Document
}

// source fails with [document.ErrOther] if the file is no document.
func (s *shelf) source(ctx context.Context, call *sdk.Call, path string, content *io.SectionReader) (source, error) {
	if err := document.Check(path, content); err != nil {
		return source{}, err
	}
	digest := sha256.New()
	if _, err := io.Copy(digest, io.NewSectionReader(content, 0, content.Size())); err != nil {
		return source{}, err
	}
	hash := digest.Sum(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !bytes.Equal(hash, s.hash) {
		converted, err := document.Read(ctx, path, content, call.Progress)
		if err != nil {
			return source{}, err
		}
		s.hash, s.latest = hash, converted
	}
	converted := s.latest
	if converted.Text == "" {
		return source{}, fmt.Errorf("%s has no text; any pictures in it cannot be shown", path)
	}
	open := func() io.Reader { return strings.NewReader(converted.Text) }
	return source{path: path, open: open, hash: hash, contents: sheetList(converted.Sheets)}, nil
}

func sheetList(sheets []document.Sheet) string {
	if len(sheets) < 2 {
		return ""
	}
	places := make([]string, len(sheets))
	for i, sheet := range sheets {
		places[i] = fmt.Sprintf("%s %d", sheet.Name, sheet.Line)
	}
	return text.Clip(fmt.Sprintf("Offsets of the %d sheets: %s", len(sheets), strings.Join(places, ", ")), sheetsRoom)
}

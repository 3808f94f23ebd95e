// Package text turns the bytes of a file into text and back, in whatever
// encoding the file was saved.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// ErrBinary says that content is not text in any encoding.
var ErrBinary = errors.New("binary content")

// Encoding is how a file stores text. The zero value is UTF-8 with no byte
// order mark.
type Encoding struct {
	name  string
	bom   string
	codec encoding.Encoding // nil for UTF-8, whose bytes pass through untouched
}

// Decode returns content as valid UTF-8, without a byte order mark and with its
// line ends as they are. Bytes that mean nothing become U+FFFD. The only error
// is [ErrBinary].
func Decode(content []byte) (string, Encoding, error) {
	e, err := Detect(content)
	if err != nil {
		return "", e, err
	}
	return strings.ToValidUTF8(e.Decode(content), "\uFFFD"), e, nil
}

// String names the encoding: "UTF-8", "UTF-16LE with BOM", "CP949".
func (e Encoding) String() string {
	name := e.name
	if e.codec == nil {
		name = "UTF-8"
	}
	if e.bom != "" {
		name += " with BOM"
	}
	return name
}

// IsUTF8 reports whether the bytes after any byte order mark are the text itself.
func (e Encoding) IsUTF8() bool { return e.codec == nil }

// BOM returns the byte order mark that the content began with, if any.
func (e Encoding) BOM() []byte { return []byte(e.bom) }

// Decode returns the text of a whole file. Stray bytes in UTF-8 stay as they are.
func (e Encoding) Decode(content []byte) string {
	content = bytes.TrimPrefix(content, e.BOM())
	if e.codec == nil {
		return string(content)
	}
	var decoded strings.Builder
	// Two bytes of Chinese, Japanese or Korean become three.
	decoded.Grow(len(content) * 3 / 2)
	// These decoders replace what they cannot read, and never fail.
	_, _ = io.Copy(&decoded, e.Reader(bytes.NewReader(content)))
	return decoded.String()
}

// Reader is [Encoding.Decode] for a stream that starts after the byte order mark.
func (e Encoding) Reader(r io.Reader) io.Reader {
	if e.codec == nil {
		return r
	}
	return transform.NewReader(r, e.codec.NewDecoder())
}

// Encode returns a whole file that holds text, byte order mark included. It
// fails, naming the character, if the encoding lacks one.
func (e Encoding) Encode(text string) ([]byte, error) {
	return e.appendEncoded(e.BOM(), text)
}

func (e Encoding) appendEncoded(content []byte, text string) ([]byte, error) {
	if e.codec == nil {
		return append(content, text...), nil
	}
	encoded, done, err := transform.String(e.codec.NewEncoder(), text)
	if err != nil {
		for _, r := range text[done:] {
			return nil, fmt.Errorf("%q (%U) cannot be stored in %s", r, r, e)
		}
		return nil, err
	}
	return append(content, encoded...), nil
}

// Change puts Text in place of the bytes from Start up to End of decoded text.
type Change struct {
	Start, End int
	Text       string
}

// Splice applies changes, which are in order and count in what [Encoding.Decode]
// gives for content. All other bytes are copied and never decoded and encoded
// again, so they survive even if the encoding was guessed wrongly.
func (e Encoding) Splice(content []byte, changes []Change) ([]byte, error) {
	size := len(content)
	for _, change := range changes {
		size += utf8.UTFMax * len(change.Text)
	}
	result := append(make([]byte, 0, size), e.bom...)
	rest, position := content[len(e.bom):], 0
	for _, change := range changes {
		kept := e.width(rest, change.Start-position)
		var err error
		if result, err = e.appendEncoded(append(result, rest[:kept]...), change.Text); err != nil {
			return nil, err
		}
		rest = rest[kept:]
		rest, position = rest[e.width(rest, change.End-change.Start):], change.End
	}
	return append(result, rest...), nil
}

// scratchSize is how much text is decoded at a time only to be measured.
const scratchSize = 32 << 10

// width returns how many bytes at the start of content decode to n bytes of text.
func (e Encoding) width(content []byte, n int) int {
	if e.codec == nil {
		return n
	}
	decoder, scratch, used := e.codec.NewDecoder(), make([]byte, min(n, scratchSize)), 0
	for {
		// The decoder stops with an error when its output is full, which is the point.
		made, read, _ := decoder.Transform(scratch[:min(n, len(scratch))], content[used:], true)
		if n, used = n-made, used+read; n == 0 || made == 0 {
			return used
		}
	}
}

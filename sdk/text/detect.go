package text

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"github.com/wlynxg/chardet/consts"
	"github.com/wlynxg/chardet/probe"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	// headSize is how far Git, too, looks for the NUL that marks a binary file.
	headSize = 8000
	// sampleSize bounds the detector's work; it settles long before.
	sampleSize = 4096
)

// marks lists byte order marks. That of UTF-32LE begins with that of UTF-16LE.
var marks = [...]struct{ bom, charset string }{
	{consts.UTF8BOM, consts.UTF8},
	{consts.UTF32LEBOM, consts.UTF32Le},
	{consts.UTF32BEBOM, consts.UTF32Be},
	{consts.UTF16LEBOM, consts.UTF16Le},
	{consts.UTF16BEBOM, consts.UTF16Be},
}

// Detect finds the encoding of content. The only error is [ErrBinary]. A legacy
// encoding is a guess, and a poor one when there are just a few words to go on.
func Detect(content []byte) (Encoding, error) {
	head := content[:min(len(content), headSize)]
	for _, mark := range marks {
		if bytes.HasPrefix(head, []byte(mark.bom)) {
			e := named(mark.charset)
			e.bom = mark.bom
			return e.unlessBinary(head)
		}
	}
	if bytes.IndexByte(head, 0) >= 0 {
		wide := probe.NewUTF1632Probe()
		if wide.Feed(head) != consts.FoundItProbingState {
			return Encoding{}, ErrBinary
		}
		return named(wide.CharSetName()).unlessBinary(head)
	}
	if utf8.Valid(content) {
		return Encoding{}, nil
	}
	return named(guess(content)), nil
}

// DetectStart is [Detect] for the start of a file, which may end in mid-character.
func DetectStart(start []byte) (Encoding, error) {
	for cut := range min(utf8.UTFMax, len(start)) {
		if whole := start[:len(start)-cut]; utf8.Valid(whole) {
			return Detect(whole)
		}
	}
	return Detect(start)
}

func (e Encoding) unlessBinary(head []byte) (Encoding, error) {
	if strings.ContainsRune(e.Decode(head), 0) {
		return Encoding{}, ErrBinary
	}
	return e, nil
}

// guess shows the detector only the lines that tell encodings apart: source code
// is mostly ASCII, which it would take for evidence of a Western language.
func guess(content []byte) string {
	detector, left := chardet.NewUniversalDetector(consts.AllLangFilter), sampleSize
	// This keeps what comes first from passing for a byte order mark.
	detector.Feed([]byte(" "))
	for line := range bytes.Lines(content) {
		first := slices.IndexFunc(line, func(b byte) bool { return b >= utf8.RuneSelf })
		if first < 0 {
			continue
		}
		line = line[first:min(len(line), first+left)]
		if left -= len(line); !detector.Feed(line) || left == 0 {
			break
		}
	}
	return detector.GetResult().Encoding
}

// named maps the detector's names to codecs, each the widest of its family.
func named(charset string) Encoding {
	switch charset {
	case consts.UTF8:
		return Encoding{}
	case consts.UTF16Le:
		return Encoding{name: charset, codec: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case consts.UTF16Be:
		return Encoding{name: charset, codec: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	case consts.UTF32Le:
		return Encoding{name: charset, codec: utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}
	case consts.UTF32Be:
		return Encoding{name: charset, codec: utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)}
	case consts.EucKr, consts.CP949:
		return Encoding{name: consts.CP949, codec: korean.EUCKR}
	case consts.GB2312:
		return Encoding{name: "GB18030", codec: simplifiedchinese.GB18030}
	case consts.MacCyrillic:
		return Encoding{name: charset, codec: charmap.MacintoshCyrillic}
	case consts.CP932:
		charset = consts.ShiftJis
	}
	codec, err := htmlindex.Get(charset)
	if err != nil {
		codec = charmap.Windows1252
	}
	name, _ := htmlindex.Name(codec)
	return Encoding{name: name, codec: codec}
}

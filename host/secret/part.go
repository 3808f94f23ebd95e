package secret

import (
	"slices"
	"strings"
)

// sequel would finish any secret that a text ends in the middle of: it is long,
// looks random, and closes an address's password and both kinds of quote.
const sequel = `A1B2C3D4E5F6G7H8I9J1K2L3M4N5O6P7Q8R9S1T2U3V4W5X6Y7Z8A9B1C2D3E4F5@"'`

// MaskPart is [Masker.Mask] for a stretch of a stream, given what lies around it. A
// secret is masked although its name, its header or half of itself is outside the
// stretch. If more may follow after, so is an end that could become a secret.
func (m *Masker) MaskPart(before, part, after string, more bool) string {
	text := before + part + after
	spans := m.find(text)
	if more {
		spans = append(spans, m.unfinished(text))
	}
	for i, s := range spans {
		spans[i] = span{max(s.start-len(before), 0), min(s.end-len(before), len(part))}
	}
	return m.replace(part, slices.DeleteFunc(spans, func(s span) bool { return s.start >= s.end }))
}

// unfinished finds the end of a text that may be the start of a secret. It may be empty.
func (m *Masker) unfinished(text string) span {
	line := strings.LastIndexByte(text, '\n') + 1
	m.lock.Lock()
	start := line + m.known.begun(text[line:])
	m.lock.Unlock()
	for _, s := range recognise(text + sequel) {
		// A port looks like the start of a password.
		if s.start < start && s.end > len(text) && skip(text, s.start, isDigit) < len(text) {
			start = s.start
		}
	}
	// The sequel finishes neither a key of a fixed length nor the first parts of a web token.
	word := len(text)
	for word > 0 && (isToken(text[word-1]) || text[word-1] == '.') {
		word--
	}
	if last := text[word:]; strings.HasPrefix(last, "eyJ") || hasAWSPrefix(last) && len(last) > len("AKIA") {
		start = min(start, word)
	}
	return span{start, len(text)}
}

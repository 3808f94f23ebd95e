package process

import (
	"bytes"
	"unicode/utf8"
)

const (
	// longestWord is how far a cut moves to fall on white space.
	longestWord = 512
	whiteSpace  = " \t\r\n"
)

// toWord drops a last word that a cut may have split.
func toWord(data []byte) []byte {
	if i := bytes.LastIndexAny(data, whiteSpace); i >= 0 && len(data)-i <= longestWord {
		return data[:i+1]
	}
	return trimPartialEnd(data)
}

// fromWord drops a first word that a cut may have split.
func fromWord(data []byte) []byte {
	if i := bytes.IndexAny(data, whiteSpace); i >= 0 && i < min(longestWord, len(data)-1) {
		return data[i+1:]
	}
	return trimPartialStart(data)
}

// trimPartialEnd drops a character or a colour code that a cut has split.
func trimPartialEnd(data []byte) []byte {
	// Half of a code would stick to the next word, and hide how that starts.
	if i := bytes.LastIndexByte(data, '\x1b'); i > 0 && len(bytes.TrimLeft(data[i+1:], "[0123456789;")) == 0 {
		return data[:i]
	}
	for i := len(data) - 1; i >= 0 && i > len(data)-utf8.UTFMax; i-- {
		if !utf8.FullRune(data[i:]) {
			return data[:i]
		}
	}
	return data
}

func trimPartialStart(data []byte) []byte {
	for i := 1; i < utf8.UTFMax && len(data) > 0 && !utf8.RuneStart(data[0]); i++ {
		data = data[1:]
	}
	return data
}

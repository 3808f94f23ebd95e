package text

import (
	"strings"
	"unicode/utf8"
)

// Newline returns the line end that s mostly uses, or "" if it has none. A
// carriage return alone ends lines only in text without any line feed.
func Newline(s string) string {
	feeds := strings.Count(s, "\n")
	switch {
	case 2*strings.Count(s, "\r\n") > feeds:
		return "\r\n"
	case feeds > 0:
		return "\n"
	case strings.Contains(s, "\r"):
		return "\r"
	}
	return ""
}

// Prefix returns as much of the start of s as fits n bytes, in whole characters.
func Prefix(s string, n int) string {
	if len(s) <= n {
		return s
	}
	n = max(n, 0)
	for back := 1; back < utf8.UTFMax && n > 0 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:n]
}

// Clip is [Prefix] with an ellipsis where something was cut.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return Prefix(s, n-len("…")) + "…"
}

package style

import "strings"

// Diff paints the lines of a unified diff. Without names, it leaves out the
// header of the first file.
func Diff(diff string, names bool) []string {
	lines := strings.Split(strings.TrimRight(diff, "\n"), "\n")
	header := func(i int) bool {
		return i >= 0 && i+2 < len(lines) &&
			strings.HasPrefix(lines[i], "--- ") && strings.HasPrefix(lines[i+1], "+++ ") && strings.HasPrefix(lines[i+2], "@@")
	}
	if !names && header(0) {
		lines = lines[2:]
	}
	painted := make([]string, len(lines))
	for i, line := range lines {
		s := Plain
		switch {
		case header(i) || header(i-1):
			s = Bold
		case strings.HasPrefix(line, "+"):
			s = Green
		case strings.HasPrefix(line, "-"):
			s = Red
		case strings.HasPrefix(line, "@@") || strings.HasPrefix(line, `\`):
			s = Dim
		}
		painted[i] = s.Paint(line)
	}
	return painted
}

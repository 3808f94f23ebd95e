package acp

import (
	"strings"

	wire "github.com/coder/acp-go-sdk"

	"example.com/bulkhead/host/terminal"
)

const titleWidth = 200

func title(text string) string { return terminal.Line(strings.TrimSpace(text), titleWidth) }

// literal keeps text from being taken for Markdown's links, images, markup or emphasis.
func literal(text string) string {
	var escaped strings.Builder
	for _, r := range terminal.Safe(text) {
		if strings.ContainsRune("\\`*_~[<&#", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// fenced is a block of code that no content can break out of.
func fenced(language, text string) string {
	longest, run := 2, 0
	for _, b := range []byte(text) {
		if run++; b != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + terminal.Safe(strings.TrimRight(text, "\n")) + "\n" + fence
}

func code(text string) wire.ToolCallContent {
	return wire.ToolContent(wire.TextBlock(fenced("", text)))
}

// diffs gives each hunk of one file's unified diff as the old and the new text. A
// remark in place of a diff, as for a binary file, stays as it is.
func (t *thread) diffs(unified string) (content []wire.ToolCallContent) {
	if unified == "" {
		return nil
	}
	hunks := strings.Split(unified, "\n@@ ")
	_, path, ok := strings.Cut(hunks[0], "\n+++ b/")
	if !ok {
		return []wire.ToolCallContent{code(unified)}
	}
	path, _, _ = strings.Cut(path, " (lines count from ")
	for i, hunk := range hunks[1:] {
		ranges, lines, _ := strings.Cut(hunk, "\n")
		if i < len(hunks)-2 {
			lines += "\n"
		}
		if after := side(lines, '-'); strings.HasPrefix(ranges, "-0,0 ") {
			content = append(content, wire.ToolDiffContent(t.absolute(path), after))
		} else {
			content = append(content, wire.ToolDiffContent(t.absolute(path), after, side(lines, '+')))
		}
	}
	return content
}

// side is the text of a hunk without the lines that have the other side's sign.
func side(hunk string, other byte) string {
	var kept []string
	var last byte
	for line := range strings.Lines(hunk) {
		switch sign := line[0]; {
		case sign == '\\' && last != other && len(kept) > 0:
			kept[len(kept)-1] = strings.TrimSuffix(kept[len(kept)-1], "\n")
		case sign != '\\' && sign != other:
			kept = append(kept, line[1:])
		}
		last = line[0]
	}
	return strings.Join(kept, "")
}

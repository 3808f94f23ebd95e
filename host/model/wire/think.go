package wire

import "strings"

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
	blank      = " \t\r\n"
)

// thinkTags tracks reasoning that a server left in the content. Only a tag that
// opens the reply counts, so that an answer may speak of such tags.
type thinkTags struct {
	state int
	// held may be the start of a tag; space came before it.
	held  string
	space []byte
}

const (
	beforeThinking = iota
	inThinking
	afterThinking
	inAnswer
)

// addContent takes text that may hold reasoning in tags.
func (b *builder) addContent(piece string) {
	t := &b.tags
	piece, t.held = t.held+piece, ""
	switch t.state {
	case beforeThinking:
		start := strings.TrimLeft(piece, blank)
		t.space = append(t.space, piece[:len(piece)-len(start)]...)
		if rest, opens := strings.CutPrefix(start, thinkOpen); opens {
			t.state, t.space = inThinking, nil
			b.addContent(rest)
		} else if strings.HasPrefix(thinkOpen, start) {
			t.held = start
		} else {
			b.addText(string(t.space) + start)
			t.state, t.space = inAnswer, nil
		}
	case inThinking:
		thought, rest, closes := strings.Cut(piece, thinkClose)
		if i := strings.LastIndexByte(piece, '<'); !closes && i >= 0 && strings.HasPrefix(thinkClose, piece[i:]) {
			thought, t.held = piece[:i], piece[i:]
		}
		b.addReasoning(thought)
		if closes {
			t.state = afterThinking
			b.addContent(rest)
		}
	case afterThinking:
		if piece = strings.TrimLeft(piece, blank); piece != "" {
			t.state = inAnswer
			b.addText(piece)
		}
	default:
		b.addText(piece)
	}
}

// endContent releases what turned out not to be a tag.
func (b *builder) endContent() {
	if b.tags.state == inThinking {
		b.addReasoning(b.tags.held)
	} else {
		b.addText(string(b.tags.space) + b.tags.held)
	}
}

// splitUnopened parts reasoning from the answer when the prompt held the opening
// tag. The closing one must have a line to itself, outside any code block or call.
func splitUnopened(text string) (reasoning, answer string) {
	before, after, found := strings.Cut(text, "\n"+thinkClose)
	quoted := strings.Contains(before, thinkOpen) || strings.Count(before, "```")%2 == 1 ||
		strings.Count(before, "<tool_call>") > strings.Count(before, "</tool_call>")
	if !found || quoted || after != "" && after[0] != '\n' {
		return "", text
	}
	return before + "\n", strings.TrimLeft(after, blank)
}

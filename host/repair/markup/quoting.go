package markup

import (
	"slices"
	"strings"
)

// place is what the prose so far says about the text that comes next.
type place struct {
	line
	// spoken is set once there is prose other than white space.
	spoken bool
	// fence is the mark that opened the code block that the text is in.
	fence string
	// teaching is set after an example, since more of them usually follow.
	teaching bool
}

type line struct {
	// started is set once the line has more than its indent.
	started bool
	indent  int
	// cited is set in a block quotation.
	cited bool
	// code is the mark that opened the code span that the text is in.
	code string
	// These describe the last byte: a space, a space or a letter, an opening quotation mark.
	spaced, inSentence, opened bool
}

func (p *place) quoted() bool {
	return p.fence != "" || p.code != "" || p.cited || p.opened || p.spoken && p.indent >= 4
}

// pass moves over prose, in which a run of backticks or tildes is whole.
func (p *place) pass(prose string) {
	for i := 0; i < len(prose); i++ {
		b := prose[i]
		switch {
		case b == '\n':
			p.line = line{}
			continue
		case b == ' ' && !p.started:
			p.indent++
			continue
		case (b == '\t' || b == '\r') && !p.started:
			p.indent += 4
			continue
		case b == '`' || b == '~':
			mark := prose[i : len(prose)-len(strings.TrimLeft(prose[i:], string(b)))]
			p.toggle(mark)
			i += len(mark) - 1
		case b == '>' && !p.started:
			p.cited = true
		}
		p.opened = (b == '"' || b == '\'') && (!p.started || p.spaced)
		p.spaced = b == ' '
		p.inSentence = p.spaced || 'a' <= b|0x20 && b|0x20 <= 'z'
		p.started, p.spoken = true, true
	}
}

func (p *place) toggle(mark string) {
	switch {
	case p.fence != "":
		if !p.started && strings.HasPrefix(mark, p.fence) || mark == p.code {
			p.fence, p.code = "", ""
		}
	case len(mark) >= 3 && p.code == "":
		p.fence, p.code = mark, mark
	case mark == p.code:
		p.code = ""
	case p.code == "" && mark[0] == '`':
		p.code = mark
	}
}

// judge turns calls back into prose if the words around them present an example.
func (s *Scanner) judge(c *reader, found piece) piece {
	if len(found.calls) > 0 && (s.teaching || announcesExample(s.Prose.String()) || c.sentenceGoesOn()) {
		return piece{example: true}
	}
	return found
}

// announcesExample reports whether the last sentence introduces an example.
func announcesExample(prose string) bool {
	sentence := strings.ToLower(strings.TrimSpace(prose[max(len(prose)-160, 0):]))
	if strings.HasSuffix(sentence, ".") && !strings.HasSuffix(sentence, "e.g.") {
		return false
	}
	sentence = strings.ReplaceAll(sentence, "e.g.", "for example")
	sentence = sentence[strings.LastIndex(sentence, "\n")+1:]
	if i := strings.LastIndex(sentence, ". "); i >= 0 {
		sentence = sentence[i:]
	}
	sentence = strings.Trim(sentence, "#*:：. ")
	// These are narrow, since "Let me see what it looks like:" leads to a real call.
	endings := []string{
		"look like this", "looks like this", "something like this", "would look like", "call looks like", "such as", "call would be", "would write", "would use", "would send",
		"the format is", "the syntax is", "is an example", "'s an example", "예시", "示例",
	}
	return slices.Contains([]string{"example", "examples", "example call", "usage", "예"}, sentence) ||
		slices.ContainsFunc(endings, func(cue string) bool { return strings.HasSuffix(sentence, cue) }) ||
		slices.ContainsFunc([]string{"for example", "for instance", "an example of", "예를 들", "例如"},
			func(cue string) bool { return strings.Contains(sentence, cue) })
}

// sentenceGoesOn reports whether what was just read sits inside a sentence, as
// in "Write CALL to read a file".
func (c *reader) sentenceGoesOn() bool {
	defer func(pos int) { c.Pos = pos }(c.Pos)
	c.Span(" ,;")
	next := c.Peek()
	return ('a' <= next && next <= 'z' || strings.IndexByte("\"'`)", next) >= 0) && !c.At("assistant", "commentary")
}

package markup

import (
	"errors"
	"strings"

	"example.com/bulkhead/host/repair/syntax"
)

// The tags around calls. Models mix them up and drop them, so they need not pair.
var (
	openers = []string{
		"<tool_call>", "<tool_calls>", "<function_call>", "<function_calls>", "<|tool_call>", "<|tool_call|>",
		"<|python_tag|>", "<|python_start|>", "<|tool_call_start|>", "[TOOL_CALLS]", "[TOOL_REQUEST]",
		"<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>", "<｜DSML｜tool_calls>", "<｜DSML｜function_calls>",
	}
	closers = []string{
		"</tool_call>", "</tool_calls>", "</tools>", "</function_call>", "</function_calls>", "</function>", "<tool_call|>",
		"<|python_end|>", "<|tool_call_end|>", "[END_TOOL_REQUEST]", "<|call|>", "<|eom_id|>", "<|eot_id|>", "<|im_end|>", "</s>",
		"<｜tool▁call▁end｜>", "<｜tool▁calls▁end｜>", "<｜end▁of▁sentence｜>",
		"</｜DSML｜invoke>", "</｜DSML｜tool_calls>", "</｜DSML｜function_calls>",
	}
)

const deepSeekSeparator = "<｜tool▁sep｜>"

// reader reads one stretch of markup. A method that finds nothing of its form
// leaves the cursor after what it has ruled out.
type reader struct {
	syntax.Cursor
	known func(string) bool
}

// Arguments reads the arguments of a call that a server parsed.
func Arguments(text string) (syntax.Value, error) {
	if strings.TrimSpace(text) == "" {
		return syntax.Value{Kind: syntax.Object}, nil
	}
	c := reader{Cursor: syntax.Cursor{Src: text}}
	if c.Space(); c.At(glm.key, qwen.key) {
		in := glm
		if c.At(qwen.key) {
			in = qwen
		}
		call := c.elements("", in)
		if call.Dangling {
			call.Err = syntax.ErrCut
		}
		return call.Arguments, call.Err
	}
	if c.Eat("```json", "```") {
		text = strings.TrimSuffix(strings.TrimSpace(text[c.Pos:]), "```")
	}
	v, err := syntax.Parse(text, closers...)
	if err != nil && v.Kind == "" {
		err = errors.New("expected an object")
	}
	return v, err
}

// tagged reads calls that begin with a tag.
func (c *reader) tagged() piece {
	if c.Eat("<tools>") {
		return c.mislabelled()
	}
	paired := c.At("<tool_call>")
	opened := c.Eat(openers...)
	if !opened && !c.At(qwen.call, dsml.call) {
		return piece{}
	}
	for c.Next(openers...) {
		continue
	}
	fenced := c.Next("```json", "```")
	calls := c.body()
	if len(calls) == 0 {
		return piece{}
	}
	if fenced {
		c.Next("```")
	}
	if last := &calls[len(calls)-1]; paired && last.Err == nil && !c.atCloser() {
		last.Err = c.stray("</tool_call>", "<tool_call>")
	}
	return c.closeTagged(calls)
}

// mislabelled reads calls in the tag that templates put around the tools' definitions.
// Only whole, plain calls count, since a model may also be reciting those.
func (c *reader) mislabelled() piece {
	if c.Space(); !c.At("{") {
		return piece{}
	}
	calls, plain := c.sequence()
	if !plain || !c.atCloser() {
		return piece{}
	}
	return c.closeTagged(calls)
}

// atCloser reports whether only brackets and white space come before a closing tag.
func (c *reader) atCloser() bool {
	defer func(pos int) { c.Pos = pos }(c.Pos)
	c.Span("}], \t\r\n")
	return c.At(closers...)
}

func (c *reader) closeTagged(calls []Call) piece {
	c.close(calls)
	for i := range calls {
		calls[i].Tagged = true
	}
	return piece{markup: true, calls: calls}
}

// close passes the end of calls, and the remains of one that is broken.
func (c *reader) close(calls []Call) {
	last := &calls[len(calls)-1]
	if last.Err == nil && c.At(`"`) {
		last.Err = errQuote
	}
	if last.Err != nil {
		// The rest may be a file's content, so nothing in it can count as a call.
		c.Pos = len(c.Src)
		c.AtEnd()
	}
	for c.Span("}]"); c.atCloser(); c.Eat(closers...) {
		c.Until("<", "[")
	}
}

var errQuote = errors.New(`a string has a stray quotation mark; write each as \"`)

// body reads what follows an opening tag.
func (c *reader) body() []Call {
	switch c.Space(); {
	case c.AtEnd() && c.tagStartsLine():
		return []Call{{Err: syntax.ErrCut}}
	case c.Eat(qwen.call):
		return c.element(qwen)
	case c.Eat(dsml.call):
		return c.element(dsml)
	case c.At("{", "["):
		calls, _ := c.sequence()
		return calls
	}
	return c.named()
}

// tagStartsLine tells a call that was cut after its tag from a mention of the tag.
func (c *reader) tagStartsLine() bool {
	text := strings.TrimSpace(c.Src)
	return strings.IndexAny(text[strings.LastIndexByte(text, '\n')+1:], "<[") == 0
}

// named reads a call whose name comes first, outside any brackets.
func (c *reader) named() []Call {
	c.Eat("call:")
	older := c.Eat("function" + deepSeekSeparator)
	name := c.Word()
	if name == "" {
		return nil
	}
	if c.Eat("[CALL_ID]") {
		c.Word()
	}
	if c.Eat("(") {
		return []Call{c.keywords(strings.TrimSuffix(name, ".call"))}
	}
	separated := c.Next("[ARGS]", deepSeekSeparator) || older && c.Next("```json")
	switch c.Space(); {
	case separated || c.At("{"):
		call := c.object(name)
		if older {
			c.Next("```")
		}
		return []Call{call}
	case c.At(glm.key, glm.end):
		return []Call{c.elements(name, glm)}
	case c.Starved && c.known(name):
		return []Call{{Name: name, Err: syntax.ErrCut}}
	}
	return nil
}

func (c *reader) object(name string) Call {
	c.Space()
	arguments, err := c.Value()
	return Call{Name: name, Arguments: arguments, Err: err}
}

func (c *reader) keywords(name string) Call {
	arguments, err := c.Keywords()
	return Call{Name: name, Arguments: arguments, Err: err}
}

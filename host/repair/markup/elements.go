package markup

import (
	"fmt"
	"strings"

	"example.com/bulkhead/host/repair/syntax"
)

// dialect is a form that gives each argument an element with raw text in it.
type dialect struct {
	// call and end stand around a call; key and valueEnd around an argument.
	call, end, key, valueEnd string
	// keyEnd closes the key, and value, if there is one, then opens the value.
	keyEnd, value string
	// framed values have one line end added at each side.
	framed bool
}

var (
	qwen = dialect{call: "<function=", end: "</function>", key: "<parameter=", keyEnd: ">", valueEnd: "</parameter>", framed: true}
	dsml = dialect{
		call: `<｜DSML｜invoke name=`, end: "</｜DSML｜invoke>", key: `<｜DSML｜parameter name=`, keyEnd: ">", valueEnd: "</｜DSML｜parameter>",
	}
	glm = dialect{call: "<tool_call>", end: "</tool_call>", key: "<arg_key>", keyEnd: "</arg_key>", value: "<arg_value>", valueEnd: "</arg_value>"}
)

// element reads a call from its name on.
func (c *reader) element(in dialect) []Call {
	c.Span(`"' `)
	name := c.Word()
	if c.Span(`"' `); !c.Eat(">", "\n") && !c.At("{") && !c.AtEnd() {
		return nil
	}
	switch c.Space(); {
	case c.At("{"):
		return []Call{c.object(name)}
	case c.At(in.key, in.end, "</tool_call>") || c.Starved:
		return []Call{c.elements(name, in)}
	}
	return nil
}

func (c *reader) elements(name string, in dialect) Call {
	call := Call{Name: name, Arguments: syntax.Value{Kind: syntax.Object}}
	for c.Next(in.key) {
		header := c.Until(in.keyEnd, "\n")
		if !c.Eat(in.keyEnd) || in.value != "" && !c.Next(in.value) {
			call.Err = c.Expected("an argument's value")
			return call
		}
		key, attributes, _ := strings.Cut(strings.TrimSpace(header), " string=")
		text, closed := c.raw(in)
		call.Dangling = !closed
		call.Arguments.Items = append(call.Arguments.Items,
			syntax.Value{Kind: syntax.String, Key: strings.Trim(key, `"'`), Text: text, Untyped: attributes != `"true"`})
	}
	switch c.Space(); {
	case c.At(closers...):
		call.Err = c.stray(in.valueEnd, in.call)
	case c.AtEnd() && len(call.Arguments.Items) > 0:
		call.Unclosed = true
	default:
		call.Err = c.Expected(in.end)
	}
	return call
}

// raw reads a value. A tag ends it only where markup goes on after the tag, and
// outside any call that the value quotes, so a file about markup stays whole.
func (c *reader) raw(in dialect) (text string, closed bool) {
	start, end, quoting := c.Pos, 0, 0
	for !closed && !c.AtEnd() {
		c.Until("<")
		switch end = c.Pos; {
		case c.AtEnd():
		case c.Eat(in.call):
			quoting++
		case quoting > 0 && c.Eat(in.end):
			quoting--
		case quoting == 0 && c.endsValue(in):
			closed = true
		default:
			c.Pos++
		}
	}
	if !closed {
		end = c.Pos
	}
	if text = c.Src[start:end]; in.framed {
		text = unframe(text)
	}
	return text, closed
}

// endsValue passes the value's closing tag, or stays before what stands in for it.
func (c *reader) endsValue(in dialect) bool {
	start := c.Pos
	if c.Eat(in.valueEnd) {
		if c.Space(); c.At(in.key) || c.At(closers...) || c.Starved {
			return true
		}
		c.Pos = start
		return false
	}
	defer func() { c.Pos = start }()
	if c.At(in.key) {
		return c.Src[start-1] == '\n'
	}
	if !c.Eat(in.end, "</tool_call>") {
		return false
	}
	c.Space()
	return c.At(in.call, "<tool_call>", "</tool_call>") || c.AtEnd()
}

// stray is an error if a closing tag comes before the next opening one. It shows
// that what looked like the end of a call was part of a value.
func (c *reader) stray(closer, opener string) error {
	defer func(pos int) { c.Pos = pos }(c.Pos)
	if c.Until(closer, opener); c.At(closer) {
		return fmt.Errorf("it is unclear where the call ends, as there is text before a later %s", closer)
	}
	return nil
}

func unframe(text string) string {
	if inner, ok := strings.CutPrefix(text, "\r\n"); ok {
		return strings.TrimSuffix(inner, "\r\n")
	}
	return strings.TrimSuffix(strings.TrimPrefix(text, "\n"), "\n")
}

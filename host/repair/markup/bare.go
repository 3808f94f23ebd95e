package markup

import (
	"cmp"
	"errors"
	"slices"

	"example.com/bulkhead/host/repair/syntax"
)

// The keys of a JSON object that wraps a call.
var (
	nameKeys     = []string{"name", "tool", "tool_name", "function"}
	argumentKeys = []string{"arguments", "parameters", "args", "input", "params"}
	otherKeys    = []string{"type", "id"}
)

// finished reports whether only white space is left.
func (c *reader) finished() bool {
	defer func(pos int) { c.Pos = pos }(c.Pos)
	c.Space()
	return c.AtEnd()
}

// bare reads calls that have no tags. They must be unmistakable: of tools on
// offer, and with nothing else in them. A broken one counts if it leads the
// reply or is cut off.
func (c *reader) bare(leading bool) []Call {
	if !c.At("{", "[") {
		return nil
	}
	calls, plain := c.sequence()
	if !plain || len(calls) == 0 || !c.known(calls[0].Name) {
		return nil
	}
	if err := calls[len(calls)-1].Err; err != nil && !leading && !errors.Is(err, syntax.ErrCut) {
		return nil
	}
	c.close(calls)
	return calls
}

// fenced reads a reply that consists of code blocks with calls in them.
func (c *reader) fenced() (calls []Call) {
	for c.Next("```") {
		if !slices.Contains([]string{"", "json", "xml", "tool_call", "tool_code", "python"}, c.Word()) {
			return nil
		}
		c.Space()
		found := c.tagged().calls
		if found == nil {
			found = c.bare(true)
		}
		if found == nil || !c.Next("```") && !c.finished() {
			return nil
		}
		calls = append(calls, found...)
	}
	if !c.finished() {
		return nil
	}
	return calls
}

// sequence reads JSON or Python calls, in lists or one after another. It also
// reports whether each has the plain form of a call.
func (c *reader) sequence() (calls []Call, plain bool) {
	listed := c.Eat("[")
	for plain = true; ; {
		c.Space()
		call, ok := c.item(listed)
		if !ok && call.Name == "" && call.Err == nil {
			return calls, false
		}
		calls, plain = append(calls, call), plain && (ok || len(calls) > 0 && call.Err != nil)
		if call.Err != nil || !plain && !listed {
			return calls, plain
		}
		end := c.Pos
		c.Span(" \t\r\n,;")
		switch {
		case listed && c.Eat("]"):
			return calls, plain
		case listed && c.AtEnd():
			calls[len(calls)-1].Unclosed = true
			return calls, plain
		case c.At(closers...) || !listed && !c.At("{"):
			c.Pos = end
			return calls, plain
		}
	}
}

func (c *reader) item(listed bool) (call Call, plain bool) {
	if c.At("{") {
		return envelope(c.Value())
	}
	start := c.Pos
	if name := c.Word(); listed && name != "" && c.Eat("(") {
		call = c.keywords(name)
		return call, call.Err == nil || len(call.Arguments.Items) > 0 && call.Arguments.Items[0].Kind != ""
	}
	c.Pos = start
	return Call{}, false
}

// envelope takes a call out of {"name": …, "arguments": …}, which may be partial.
func envelope(v syntax.Value, err error) (call Call, plain bool) {
	if inner := v.Get("function"); inner.Kind == syntax.Object {
		v = inner
	}
	name := v.Get(nameKeys...)
	call = Call{Arguments: syntax.Value{Kind: syntax.Object}, Err: err}
	if name.Kind != syntax.String {
		call.Err = cmp.Or(err, errors.New(`write a call as {"name": …, "arguments": {…}}`))
		return call, false
	}
	call.Name = name.Text
	// Arguments beside the name are kept, so that none is lost without a word.
	given := v.Get(argumentKeys...)
	for _, item := range v.Items {
		wraps := item.Key == given.Key || slices.Contains(otherKeys, item.Key) && (given.Key != "" || item.Text == "function")
		if item.Key != name.Key && !wraps && (err == nil || item.Kind != "") {
			call.Arguments.Items = append(call.Arguments.Items, item)
		}
	}
	switch beside := call.Arguments.Items; {
	case given.Key == "":
		return call, false
	case len(beside) == 0:
		call.Arguments = given
		return call, true
	case given.Kind == syntax.Object:
		call.Arguments.Items = slices.Concat(given.Items, beside)
	default:
		call.Arguments.Items = append(call.Arguments.Items, given)
	}
	return call, false
}

// Unwrap removes what models put around a call's arguments: a JSON string, a
// list of one, or another envelope. It leaves alone the keys that the tool takes.
func Unwrap(v syntax.Value, takes func(key string) bool) (syntax.Value, error) {
	switch {
	case v.Kind == syntax.Null:
		return syntax.Value{Kind: syntax.Object}, nil
	case v.Kind == syntax.String:
		inner, err := Arguments(v.Text)
		if err != nil {
			return inner, err
		}
		return Unwrap(inner, takes)
	case v.Kind == syntax.Array && len(v.Items) == 0:
		return syntax.Value{Kind: syntax.Object}, nil
	case v.Kind == syntax.Array && len(v.Items) == 1 && v.Items[0].Kind == syntax.Object:
		return Unwrap(v.Items[0], takes)
	}
	inner := v.Get(argumentKeys...)
	_, wrapped := envelope(v, nil)
	if inner.Kind == syntax.Object && !takes(inner.Key) && (wrapped || len(v.Items) == 1) {
		return Unwrap(inner, takes)
	}
	return v, nil
}

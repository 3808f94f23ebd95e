package syntax

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// maxDepth is far above any real arguments, and bounds recursion over them.
const maxDepth = 64

// ErrCut means that the text ended inside a value.
var ErrCut = errors.New("the text ends too early")

// Parse reads text that holds one value. Surplus closing brackets and tags after
// it, and further copies of it, are ignored.
func Parse(text string, closers ...string) (Value, error) {
	c := Cursor{Src: text, Closers: closers}
	c.Space()
	start := c.Pos
	v, err := c.Value()
	if err != nil || v.Kind != Object && v.Kind != Array && c.AtEnd() {
		return v, err
	}
	for source := text[start:c.Pos]; ; {
		if c.Space(); c.AtEnd() {
			return v, nil
		}
		if !c.Eat(closers...) && !c.Eat("}", "]") && (v.Kind != Object || !c.Eat(source)) {
			return v, c.Expected("nothing more")
		}
	}
}

// Expected is the error for finding something else, or [ErrCut] for finding the end.
func (c *Cursor) Expected(what string) error {
	if c.Starved {
		return ErrCut
	}
	return fmt.Errorf("expected %s after %q", what, strings.ToValidUTF8(c.Src[max(c.Pos-24, 0):c.Pos], ""))
}

// Value reads a value. With an error it returns the part before the fault.
func (c *Cursor) Value() (Value, error) {
	switch {
	case c.Eat("{"):
		return c.members(Object, "}")
	case c.Eat("["):
		return c.members(Array, "]")
	case c.atString():
		text, err := c.quoted()
		return Value{Kind: String, Text: text}, err
	}
	switch word := c.Word(); {
	case word == "true" || word == "false" || word == "True" || word == "False":
		return Value{Kind: Boolean, Text: word}, nil
	case word == "null" || word == "None":
		return Value{Kind: Null, Text: word}, nil
	case json.Valid([]byte(word)):
		return Value{Kind: Number, Text: word}, nil
	}
	return Value{}, c.Expected("a value, with text in double quotes,")
}

// Keywords reads Python's keyword arguments, from after the opening bracket.
func (c *Cursor) Keywords() (Value, error) {
	c.python = true
	defer func() { c.python = false }()
	return c.members(Object, ")")
}

func (c *Cursor) members(kind Kind, closer string) (Value, error) {
	v, start := Value{Kind: kind}, c.Pos-1
	if c.depth == maxDepth {
		return v, fmt.Errorf("values are nested more than %d deep", maxDepth)
	}
	c.depth++
	defer func() { c.depth-- }()
	for separated := true; ; {
		end := c.Pos
		c.blank()
		if c.Eat(closer) || !separated && c.At(c.Closers...) {
			v.Text = c.Src[start:c.Pos]
			return v, nil
		}
		// A forgotten comma is plain only before a spaced, quoted key or an object.
		plain := kind == Object && c.Pos > end && c.At(`"`) || kind == Array && c.At("{")
		if !separated && !plain {
			return v, c.Expected(`"," or "` + closer + `"`)
		}
		item, err := c.member(kind)
		v.Items = append(v.Items, item)
		if err != nil {
			return v, err
		}
		separated = c.Next(",")
	}
}

func (c *Cursor) member(of Kind) (v Value, err error) {
	var key string
	if of == Object {
		if key, err = c.key(); err != nil {
			return Value{Key: key}, err
		}
	}
	v, err = c.Value()
	v.Key = key
	return v, err
}

func (c *Cursor) key() (key string, err error) {
	if c.atString() {
		key, err = c.quoted()
	} else if key = c.Word(); key == "" {
		err = c.Expected("a name")
	}
	if err == nil && !c.Next(":", "=") {
		err = c.Expected("a name and then its value")
	}
	if err == nil {
		c.blank()
	}
	return key, err
}

// blank passes white space and line comments.
func (c *Cursor) blank() {
	for c.Space(); c.Eat("//"); c.Space() {
		c.Until("\n")
	}
}

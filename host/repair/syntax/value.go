package syntax

import (
	"bytes"
	"encoding/json"
)

// Kind is the type of a value, named as in JSON Schema.
type Kind string

// The kinds. The zero Value has none.
const (
	Null    Kind = "null"
	Boolean Kind = "boolean"
	Number  Kind = "number"
	String  Kind = "string"
	Array   Kind = "array"
	Object  Kind = "object"
)

// Value is a JSON value that keeps its key order and the spelling of its numbers.
type Value struct {
	Kind Kind
	// Key is the value's name in the object that holds it.
	Key string
	// Text is the content of a string, and the source of any other value.
	Text string
	// Items are the members of an array or an object.
	Items []Value
	// Untyped marks a string from markup that writes all types alike.
	Untyped bool
}

// Get returns the first member with one of the keys, or else the zero Value.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		for _, item := range v.Items {
			if item.Key == key {
				return item
			}
		}
	}
	return Value{}
}

// JSON encodes the value compactly.
func (v Value) JSON() string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	v.write(&out, func(s string) {
		_ = encoder.Encode(s) // a string always encodes
		out.Truncate(out.Len() - len("\n"))
	})
	return out.String()
}

func (v Value) write(out *bytes.Buffer, quote func(string)) {
	brackets := "[]"
	switch v.Kind {
	case String:
		quote(v.Text)
		return
	case Number:
		out.WriteString(v.Text)
		return
	case Boolean:
		out.Write(bytes.ToLower([]byte(v.Text)))
		return
	case Object:
		brackets = "{}"
	case Array:
	default:
		out.WriteString("null")
		return
	}
	out.WriteByte(brackets[0])
	for i, item := range v.Items {
		if i > 0 {
			out.WriteByte(',')
		}
		if v.Kind == Object {
			quote(item.Key)
			out.WriteByte(':')
		}
		item.write(out, quote)
	}
	out.WriteByte(brackets[1])
}

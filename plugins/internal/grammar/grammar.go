// Package grammar parses with tree-sitter. It is the only package that needs
// cgo; without it, every parse fails with a reason that a person can act on.
package grammar

// Node is a node of a syntax tree. It is valid only during the call that it was passed to.
type Node interface {
	Kind() string
	Text() string
	// HasError reports whether the grammar failed on any part of the node.
	HasError() bool
	// Line counts from 1.
	Line() int
	// Field returns the child that has a role such as "name", or nil.
	Field(name string) Node
	// Children returns the children that are more than keywords and punctuation.
	Children() []Node
}

// Fault is the first place that a grammar could not parse. The code may be valid
// all the same: grammars lag behind their languages and expand no macros.
type Fault struct {
	// Line and LastLine count from 1 and span what could not be parsed.
	Line, LastLine int
	// Missing is a token that would have let the parser go on, if it found one.
	Missing string
}

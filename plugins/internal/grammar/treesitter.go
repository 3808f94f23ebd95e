//go:build cgo

package grammar

// #include <stddef.h>
// void ts_set_allocator(void *(*)(size_t), void *(*)(size_t, size_t), void *(*)(void *, size_t), void (*)(void *));
import "C"

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"unsafe"

	kotlin "github.com/tree-sitter-grammars/tree-sitter-kotlin/bindings/go"
	sitter "github.com/tree-sitter/go-tree-sitter"
	cpp "github.com/tree-sitter/tree-sitter-cpp/bindings/go"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	"example.com/bulkhead/plugins/internal/language"
)

// Available reports whether this build has the grammars.
const Available = true

// The binding sends every malloc and free through Go and back to C. This lets
// tree-sitter call them directly.
var useNativeAllocator = sync.OnceFunc(func() { C.ts_set_allocator(nil, nil, nil, nil) })

const (
	// chunk is how much text the parser gets at a time. The binding keeps a copy of
	// each piece, so maxRead bounds the memory that going back and forth can take.
	chunk   = 16 << 10
	maxRead = 64 << 20
)

var errTangled = errors.New("too tangled to parse")

func tables(lang language.Language) unsafe.Pointer {
	switch lang {
	case language.Python:
		return python.Language()
	case language.TypeScript:
		return typescript.LanguageTypescript()
	case language.JavaScript, language.TSX:
		return typescript.LanguageTSX()
	case language.Java:
		return java.Language()
	case language.Kotlin:
		return kotlin.Language()
	case language.Rust:
		return rust.Language()
	case language.C:
		return cpp.Language()
	}
	panic("grammar: none for " + lang)
}

// Parse passes the tree of text to use. Text with errors still has a tree.
func Parse(ctx context.Context, lang language.Language, text string, use func(root Node)) error {
	return parse(ctx, lang, text, func(root *sitter.Node) { use(node{root, text}) })
}

// FirstFault returns nil if the grammar accepts text.
func FirstFault(ctx context.Context, lang language.Language, text string) (fault *Fault, err error) {
	err = parse(ctx, lang, text, func(n *sitter.Node) {
		if !n.HasError() {
			return
		}
		for child := n; child != nil; child = firstFaulty(n) {
			n = child
		}
		fault = &Fault{Line: int(n.StartPosition().Row) + 1, LastLine: int(n.EndPosition().Row) + 1}
		if n.IsMissing() {
			fault.Missing = n.Kind()
		}
	})
	return fault, err
}

func firstFaulty(n *sitter.Node) *sitter.Node {
	cursor := n.Walk()
	defer cursor.Close()
	for ok := cursor.GotoFirstChild(); ok; ok = cursor.GotoNextSibling() {
		if child := cursor.Node(); child.HasError() {
			return child
		}
	}
	return nil
}

func parse(ctx context.Context, lang language.Language, text string, use func(root *sitter.Node)) error {
	useNativeAllocator()
	parser := sitter.NewParser()
	defer parser.Close()
	if err := parser.SetLanguage(sitter.NewLanguage(tables(lang))); err != nil {
		return fmt.Errorf("the %s grammar does not load: %w", lang, err)
	}
	total := 0
	read := func(at int, _ sitter.Point) []byte {
		piece := text[min(at, len(text)):min(at+chunk, len(text))]
		if total += len(piece); total > maxRead {
			return nil
		}
		return []byte(piece)
	}
	// The binding never frees the options, so they must not hold on to the text.
	done := ctx.Done()
	tree := parser.ParseWithOptions(read, nil, &sitter.ParseOptions{ProgressCallback: func(sitter.ParseState) bool {
		select {
		case <-done:
			return true
		default:
			return false
		}
	}})
	if tree == nil {
		return fmt.Errorf("parsing stopped: %w", ctx.Err())
	}
	defer tree.Close()
	if total > maxRead {
		return errTangled
	}
	use(tree.RootNode())
	return nil
}

type node struct {
	inner  *sitter.Node
	source string
}

func (n node) Kind() string   { return n.inner.Kind() }
func (n node) HasError() bool { return n.inner.HasError() }
func (n node) Text() string   { return n.source[n.inner.StartByte():n.inner.EndByte()] }
func (n node) Line() int      { return int(n.inner.StartPosition().Row) + 1 }

func (n node) Field(name string) Node {
	if child := n.inner.ChildByFieldName(name); child != nil {
		return node{child, n.source}
	}
	return nil
}

func (n node) Children() []Node {
	cursor := n.inner.Walk()
	defer cursor.Close()
	var children []Node
	for ok := cursor.GotoFirstChild(); ok; ok = cursor.GotoNextSibling() {
		if child := cursor.Node(); child.IsNamed() {
			children = append(children, node{child, n.source})
		}
	}
	return children
}

package symbol

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
)

type goFile struct{ positions *token.FileSet }

func inGo(text string) []Symbol {
	g := goFile{token.NewFileSet()}
	// After an error the parser still returns what it could read.
	file, _ := parser.ParseFile(g.positions, "", text, parser.SkipObjectResolution|parser.AllErrors)
	var symbols []Symbol
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.GenDecl:
			symbols = append(symbols, g.specs(decl)...)
		case *ast.FuncDecl:
			symbols = g.addFunction(symbols, decl)
		}
	}
	return symbols
}

func (g goFile) symbol(name *ast.Ident, kind Kind) Symbol {
	// Unadjusted, since a //line comment names a line of another file.
	line := g.positions.PositionFor(name.Pos(), false).Line
	return Symbol{Name: name.Name, Line: line, Kind: kind, Minor: kind == Value}
}

func (g goFile) specs(decl *ast.GenDecl) (symbols []Symbol) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			s := g.symbol(spec.Name, Type)
			if methods, ok := spec.Type.(*ast.InterfaceType); ok {
				for _, method := range methods.Methods.List {
					s.Members = append(s.Members, g.each(method.Names, Function)...)
				}
			}
			symbols = append(symbols, s)
		case *ast.ValueSpec:
			symbols = append(symbols, g.each(spec.Names, Value)...)
		}
	}
	return symbols
}

func (g goFile) each(names []*ast.Ident, kind Kind) (symbols []Symbol) {
	for _, name := range names {
		if name.Name != "_" {
			symbols = append(symbols, g.symbol(name, kind))
		}
	}
	return symbols
}

// nearby is how many symbols back a method's type is looked for.
const nearby = 200

// addFunction puts a method under its type. A type that is declared elsewhere
// gets an entry without a line.
func (g goFile) addFunction(symbols []Symbol, decl *ast.FuncDecl) []Symbol {
	function := g.symbol(decl.Name, Function)
	if decl.Recv.NumFields() == 0 {
		return append(symbols, function)
	}
	var receiver string
	for node := range ast.Preorder(decl.Recv.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok {
			receiver = name.Name
			break
		}
	}
	recent := symbols[max(0, len(symbols)-nearby):]
	if i := slices.IndexFunc(recent, func(s Symbol) bool { return s.Kind == Type && s.Name == receiver }); i >= 0 {
		recent[i].Members = append(recent[i].Members, function)
		return symbols
	}
	return append(symbols, Symbol{Name: receiver, Members: []Symbol{function}})
}

package symbol

import (
	"context"
	"slices"
	"strings"

	"example.com/bulkhead/plugins/internal/grammar"
	"example.com/bulkhead/plugins/internal/language"
	"example.com/bulkhead/plugins/internal/source"
)

// rules say which nodes of a grammar declare something.
type rules struct {
	// functions, types and values are kinds of node with a "name" field.
	functions, types, values []string
	// containers hold declarations and are none themselves.
	containers []string
	// special, if set, is asked first, for nodes that the lists cannot describe.
	special func(w walker, n grammar.Node, kind string) (symbols []Symbol, handled bool)
}

// maxDepth is far above the nesting of real declarations.
const maxDepth = 100

type walker struct {
	ctx   context.Context
	lang  language.Language
	rules *rules
	depth int
	// local is set inside a function.
	local bool
	// exported is set below JavaScript's export.
	exported bool
}

func inTree(ctx context.Context, doc source.Document) (symbols []Symbol, err error) {
	w, faulty := walker{ctx: ctx, lang: doc.Language, rules: rulesFor(doc.Language)}, false
	err = grammar.Parse(ctx, doc.Language, doc.Text, func(root grammar.Node) { symbols, faulty = w.inside(root), root.HasError() })
	if !faulty || doc.Language == language.C {
		return symbols, err
	}
	if apart := w.pieces(doc.Text); Count(Major(apart)) > Count(Major(symbols)) || len(apart) > len(symbols) {
		symbols = apart
	}
	if len(symbols) == 0 {
		return nil, errUnparsed
	}
	return symbols, nil
}

// pieces parses each outermost declaration on its own, so that an error, or syntax
// newer than the grammar, does not swallow those that follow.
func (w walker) pieces(text string) (symbols []Symbol) {
	openers := strings.Fields("export function class interface const type async def fn pub impl struct enum trait fun public private internal")
	start, startLine, at, number := 0, 1, 0, 1
	for line := range strings.Lines(text) {
		if word, _, _ := strings.Cut(line, " "); slices.Contains(openers, word) && w.ctx.Err() == nil {
			symbols = append(symbols, w.piece(text[start:at], startLine)...)
			start, startLine = at, number
		}
		at, number = at+len(line), number+1
	}
	return append(symbols, w.piece(text[start:], startLine)...)
}

// piece parses a part of the file that begins on a given line.
func (w walker) piece(text string, line int) (symbols []Symbol) {
	// If time runs out the whole file is reported, and a piece is no more tangled than its file.
	_ = grammar.Parse(w.ctx, w.lang, text, func(root grammar.Node) { symbols = w.inside(root) })
	shift(symbols, line-1)
	return symbols
}

func shift(symbols []Symbol, lines int) {
	for i := range symbols {
		symbols[i].Line += lines
		shift(symbols[i].Members, lines)
	}
}

func (w walker) inside(n grammar.Node) (symbols []Symbol) {
	if w.depth++; n == nil || w.depth > maxDepth {
		return nil
	}
	for _, child := range n.Children() {
		symbols = append(symbols, w.visit(child)...)
	}
	return symbols
}

func (w walker) visit(n grammar.Node) []Symbol {
	kind := n.Kind()
	if w.rules.special != nil {
		if symbols, handled := w.rules.special(w, n, kind); handled {
			return symbols
		}
	}
	switch {
	case slices.Contains(w.rules.functions, kind):
		return w.declare(n.Field("name"), Function, n)
	case slices.Contains(w.rules.types, kind):
		return w.declare(n.Field("name"), Type, n)
	case slices.Contains(w.rules.values, kind):
		return w.declare(n.Field("name"), Value, nil)
	case kind == "ERROR" || slices.Contains(w.rules.containers, kind):
		return w.inside(n)
	}
	return nil
}

// declare makes a symbol whose members are found in body. Without a name, the
// members stand for themselves.
func (w walker) declare(name grammar.Node, kind Kind, body grammar.Node) []Symbol {
	if kind == Value && w.local {
		return nil
	}
	inner := w
	inner.local, inner.exported = w.local || kind == Function, false
	members := inner.inside(body)
	if name == nil || name.Text() == "" {
		return members
	}
	minor := w.local || kind == Value && !w.exported
	return []Symbol{{Name: tidy(name.Text()), Line: name.Line(), Kind: kind, Minor: minor, Members: members}}
}

func rulesFor(lang language.Language) *rules {
	list := strings.Fields
	switch lang {
	case language.Python:
		return &rules{
			functions: list("function_definition"),
			types:     list("class_definition"),
			containers: list(`block decorated_definition expression_statement if_statement elif_clause else_clause try_statement
				except_clause finally_clause with_statement for_statement while_statement match_statement case_clause`),
			special: pythonSpecial,
		}
	case language.Java:
		return &rules{
			functions:  list("method_declaration constructor_declaration compact_constructor_declaration annotation_type_element_declaration"),
			types:      list("class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration"),
			values:     list("variable_declarator enum_constant"),
			containers: list("class_body interface_body enum_body enum_body_declarations annotation_type_body field_declaration constant_declaration block"),
		}
	case language.Kotlin:
		return &rules{
			functions:  list("function_declaration"),
			types:      list("class_declaration object_declaration companion_object"),
			containers: list("class_body enum_class_body property_declaration function_body block"),
			special:    kotlinSpecial,
		}
	case language.Rust:
		return &rules{
			functions:  list("function_item function_signature_item macro_definition"),
			types:      list("struct_item enum_item union_item trait_item type_item associated_type mod_item"),
			values:     list("const_item static_item"),
			containers: list("declaration_list foreign_mod_item block"),
			special:    rustSpecial,
		}
	case language.C:
		return &rules{
			functions: list("preproc_function_def"),
			types:     list("alias_declaration concept_definition"),
			values:    list("preproc_def"),
			containers: list(`namespace_definition declaration_list field_declaration_list linkage_specification template_declaration
				preproc_if preproc_ifdef preproc_else preproc_elif preproc_elifdef compound_statement labeled_statement`),
			special: cSpecial,
		}
	}
	return &rules{
		functions: list("function_declaration generator_function_declaration function_signature method_definition method_signature abstract_method_signature"),
		types:     list("class_declaration abstract_class_declaration class interface_declaration enum_declaration type_alias_declaration module internal_module"),
		containers: list(`class_body interface_body statement_block lexical_declaration variable_declaration ambient_declaration
			expression_statement if_statement else_clause try_statement return_statement parenthesized_expression unary_expression object`),
		special: scriptSpecial,
	}
}

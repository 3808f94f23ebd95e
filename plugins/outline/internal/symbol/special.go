package symbol

import (
	"slices"
	"strings"

	"example.com/bulkhead/plugins/internal/grammar"
)

func is(n grammar.Node, kinds ...string) bool {
	return n != nil && slices.Contains(kinds, n.Kind())
}

func pythonSpecial(w walker, n grammar.Node, kind string) ([]Symbol, bool) {
	switch {
	case kind == "type_alias_statement":
		return w.declare(n.Field("left"), Type, nil), true
	case kind != "assignment" || !is(n.Field("left"), "identifier"):
		return nil, false
	case is(n.Field("right"), "lambda"):
		return w.declare(n.Field("left"), Function, nil), true
	}
	return w.declare(n.Field("left"), Value, nil), true
}

func kotlinSpecial(w walker, n grammar.Node, kind string) ([]Symbol, bool) {
	switch kind {
	case "type_alias":
		return w.declare(n.Field("type"), Type, nil), true
	case "variable_declaration":
		if children := n.Children(); len(children) > 0 {
			return w.declare(children[0], Value, nil), true
		}
	}
	return nil, false
}

func rustSpecial(w walker, n grammar.Node, kind string) ([]Symbol, bool) {
	switch kind {
	case "impl_item":
		symbols := w.declare(withoutArguments(n.Field("type")), Type, n.Field("body"))
		if trait := withoutArguments(n.Field("trait")); trait != nil && len(symbols) == 1 {
			symbols[0].Name += " as " + tidy(trait.Text())
		}
		return symbols, true
	case "mod_item":
		// Without a body it only repeats the name of a file.
		return nil, n.Field("body") == nil
	case "expression_statement":
		return w.inside(n), true
	case "macro_invocation":
		return w.insideMacro(n), true
	}
	return nil, false
}

func withoutArguments(n grammar.Node) grammar.Node {
	if is(n, "generic_type") {
		return n.Field("type")
	}
	return n
}

// insideMacro finds items in the likes of cfg_if! { … }, which to the grammar
// are mere tokens, by parsing those on their own.
func (w walker) insideMacro(n grammar.Node) []Symbol {
	children := n.Children()
	if w.local || len(children) == 0 {
		return nil
	}
	body := children[len(children)-1]
	text, braced := strings.CutPrefix(body.Text(), "{")
	if !braced {
		return nil
	}
	return w.piece(strings.TrimSuffix(text, "}"), body.Line())
}

func cSpecial(w walker, n grammar.Node, kind string) ([]Symbol, bool) {
	switch kind {
	case "struct_specifier", "class_specifier", "union_specifier", "enum_specifier":
		if n.Field("body") == nil {
			return nil, true
		}
		return w.declare(n.Field("name"), Type, n), true
	case "type_definition":
		name, _ := declared(n)
		return append(w.inside(n), w.declare(name, Type, nil)...), true
	case "function_definition", "declaration", "field_declaration":
		name, function := declared(n)
		switch {
		case function:
			return w.declare(name, Function, nil), true
		case kind == "function_definition":
			// A macro, as in "class API Name {", makes a type look like a function.
			return w.declare(name, Type, n), true
		}
		return append(w.inside(n), w.declare(name, Value, nil)...), true
	}
	return nil, false
}

// declared digs the name out of C's nested declarators.
func declared(n grammar.Node) (name grammar.Node, function bool) {
	for name = n.Field("declarator"); name != nil && strings.HasSuffix(name.Kind(), "_declarator"); {
		inner := name.Field("declarator")
		if children := name.Children(); inner == nil && len(children) > 0 {
			inner = children[len(children)-1]
		}
		if is(name, "function_declarator") && !is(inner, "parenthesized_declarator") {
			function = true
		}
		name = inner
	}
	return name, function
}

func scriptSpecial(w walker, n grammar.Node, kind string) ([]Symbol, bool) {
	switch kind {
	case "export_statement":
		w.exported = true
		return w.inside(n), true
	case "variable_declarator", "public_field_definition":
		return w.binding(n.Field("name"), n.Field("value")), true
	case "pair":
		if isFunction(unwrap(n.Field("value"))) {
			return w.binding(n.Field("key"), n.Field("value")), true
		}
	case "assignment_expression":
		return w.binding(n.Field("left"), n.Field("right")), true
	case "call_expression":
		// Older code wraps all of itself in a function that is called at once.
		if is(n.Field("function"), "parenthesized_expression", "function_expression") {
			return append(w.inside(n), w.inside(n.Field("arguments"))...), true
		}
		w.local = true
		return w.inside(n.Field("arguments")), true
	case "function_expression", "arrow_function":
		return w.inside(n), true
	}
	return nil, false
}

func isFunction(n grammar.Node) bool {
	return is(n, "arrow_function", "function_expression", "generator_function")
}

// binding treats a name as what it is given.
func (w walker) binding(name, value grammar.Node) []Symbol {
	switch {
	case name == nil || is(name, "object_pattern", "array_pattern", "subscript_expression"):
		return nil
	case is(value, "assignment_expression") && w.depth < maxDepth:
		w.depth++
		return w.chain(name, value)
	case isFunction(unwrap(value)):
		return w.declare(name, Function, unwrap(value))
	case is(value, "class"):
		return w.declare(name, Type, value)
	case is(value, "object"):
		if symbols := w.declare(name, Type, value); len(symbols) > 0 && len(symbols[0].Members) > 0 {
			return symbols
		}
	}
	w.exported = w.exported || strings.HasPrefix(strings.TrimPrefix(name.Text(), "module."), "exports.")
	return w.declare(name, Value, nil)
}

// chain declares each name of a = b = value. Members are listed under the last.
func (w walker) chain(name, assignment grammar.Node) []Symbol {
	later := w
	later.exported = false
	rest := later.binding(assignment.Field("left"), assignment.Field("right"))
	switch {
	case len(rest) == 0 && is(assignment.Field("left"), "subscript_expression"):
		return w.binding(name, assignment.Field("right"))
	case len(rest) == 0 || rest[0].Kind == Value:
		return append(w.binding(name, nil), rest...)
	}
	return append(w.declare(name, rest[0].Kind, nil), rest...)
}

// unwrap looks through brackets, and calls that are known to return a function like
// the one that they are given. Others, such as map, return anything.
func unwrap(n grammar.Node) grammar.Node {
	for {
		holder := n
		if is(n, "call_expression") && isWrapper(n.Field("function")) {
			holder = n.Field("arguments")
		} else if !is(n, "parenthesized_expression") {
			return n
		}
		if holder == nil {
			return n
		}
		children := holder.Children()
		first := slices.IndexFunc(children, func(child grammar.Node) bool { return !is(child, "(", "comment") })
		if first < 0 {
			return n
		}
		n = children[first]
	}
}

func isWrapper(callee grammar.Node) bool {
	if is(callee, "member_expression") {
		callee = callee.Field("property")
	}
	return is(callee, "identifier", "property_identifier") && slices.Contains([]string{
		"memo", "forwardRef", "useCallback", "observer", "debounce", "throttle", "memoize", "once", "promisify", "deprecate", "asyncHandler",
	}, callee.Text())
}

package guard

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// shell is the state that a subshell gets a copy of.
type shell struct {
	// dir is the current folder, or empty once it cannot be known.
	dir      string
	previous string
	vars     map[string]string
	// input is the text on standard input, which may be unknown or a download.
	input string
}

// apart runs read as a subshell would, so that cd and assignments do not last.
func (j *judge) apart(read func()) {
	saved := j.shell
	j.spend(len(j.vars) / 16)
	j.vars = maps.Clone(j.vars)
	read()
	j.shell = saved
}

func (j *judge) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if j.spent > budget {
			return false
		}
		switch node := node.(type) {
		case *syntax.Stmt:
			j.statement(node)
		case *syntax.CallExpr:
			j.call(node)
		case *syntax.DeclClause:
			j.declare(node)
		case *syntax.Subshell:
			j.subshell(node.Stmts)
		case *syntax.CmdSubst:
			j.fetched[node] = j.subshell(node.Stmts)
		case *syntax.ProcSubst:
			j.fetched[node] = j.subshell(node.Stmts)
		case *syntax.FuncDecl:
			j.function(node)
		case *syntax.ForClause:
			return !j.loop(node)
		case *syntax.BinaryCmd:
			return !j.pipe(node)
		default:
			return true
		}
		return false
	})
}

// subshell reports whether the statements download anything.
func (j *judge) subshell(stmts []*syntax.Stmt) bool {
	before := j.downloads
	j.apart(func() {
		for _, stmt := range stmts {
			j.walk(stmt)
		}
	})
	return j.downloads > before
}

func (j *judge) pipe(node *syntax.BinaryCmd) bool {
	if node.Op != syntax.Pipe && node.Op != syntax.PipeAll {
		return false
	}
	fetched := j.subshell([]*syntax.Stmt{node.X})
	j.apart(func() {
		if j.input = unknown; fetched {
			j.input = download
		}
		j.walk(node.Y)
	})
	return true
}

func (j *judge) statement(stmt *syntax.Stmt) {
	input := j.input
	for _, r := range stmt.Redirs {
		j.redirect(r)
	}
	switch {
	case stmt.Cmd == nil:
	case stmt.Background:
		j.apart(func() { j.walk(stmt.Cmd) })
	default:
		j.walk(stmt.Cmd)
	}
	j.input = input
}

func (j *judge) redirect(r *syntax.Redirect) {
	j.walk(r.Word)
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
		j.input = ""
		if r.Hdoc != nil {
			j.walk(r.Hdoc)
			j.input = j.document(r)
		}
		return
	}
	target := strings.Join(j.fields([]*syntax.Word{r.Word}, r.Op != syntax.WordHdoc), " ")
	switch r.Op {
	case syntax.WordHdoc:
		j.input = target
	case syntax.RdrIn:
		j.name(target)
		if j.input = unknown; strings.Contains(target, download) {
			j.input = download
		}
	case syntax.DplIn:
	default:
		if r.Op == syntax.DplOut && strings.Trim(target, "0123456789-") == "" || isStream(target) {
			return
		}
		j.Writes = true
		if r.Op == syntax.AppOut || r.Op == syntax.AppAll || r.Op == syntax.RdrInOut {
			j.change(target)
		} else {
			j.overwrite(target)
		}
	}
}

func (j *judge) call(node *syntax.CallExpr) {
	var prefix []string
	for _, assign := range node.Assigns {
		prefix = append(prefix, j.assign(assign, len(node.Args) == 0))
	}
	for _, word := range node.Args {
		j.walk(word)
	}
	j.list(append(prefix, j.fields(node.Args, false)...))
	if len(node.Args) > 0 && isIndirect(node.Args[0]) {
		j.Unreadable = true
	}
	j.run(j.fields(node.Args, true))
}

// isIndirect reports whether the name of a program is not written out. A
// variable may have been set on a branch that is not taken.
func isIndirect(word *syntax.Word) bool {
	indirect := false
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			name := node.Value[strings.LastIndexByte(node.Value, '/')+1:]
			indirect = indirect && name == node.Value || name != "[" && strings.ContainsAny(name, "*?[")
		case *syntax.ParamExp, *syntax.CmdSubst:
			indirect = true
			return false
		}
		return true
	})
	return indirect
}

func (j *judge) declare(node *syntax.DeclClause) {
	words := []string{node.Variant.Value}
	for _, assign := range node.Args {
		words = append(words, j.assign(assign, true))
	}
	j.list(words)
}

// assign returns the assignment as text, and remembers it if it lasts.
func (j *judge) assign(a *syntax.Assign, lasts bool) string {
	j.walk(a)
	value := j.literal(a.Value)
	switch {
	case a.Name == nil:
		return value
	case a.Naked:
		return a.Name.Value
	case a.Append || a.Array != nil || a.Index != nil:
		value = unknown + a.Name.Value
	}
	if lasts {
		j.set(a.Name.Value, value)
	}
	return a.Name.Value + "=" + value
}

// set forgets a variable that gets a second value, as either may be in force.
func (j *judge) set(name, value string) {
	const longest = 4096
	if old, ok := j.vars[name]; ok && old != value || len(value) > longest {
		value = unknown + name
	}
	j.vars[name] = value
}

// loop reads the body of a for loop once for each item.
func (j *judge) loop(node *syntax.ForClause) bool {
	iter, ok := node.Loop.(*syntax.WordIter)
	if !ok {
		return false
	}
	j.walk(iter)
	name := iter.Name.Value
	items := j.fields(iter.Items, true)
	if len(items) == 0 || len(items)*int(node.End().Offset()-node.Pos().Offset()) > budget {
		items = []string{unknown + name}
	}
	for _, item := range items {
		j.vars[name] = item
		for _, stmt := range node.Do {
			j.walk(stmt)
		}
	}
	j.vars[name] = unknown + name
	return true
}

// function judges a body as if it were called, and knows a fork bomb by a call
// of itself on both sides of a pipe.
func (j *judge) function(node *syntax.FuncDecl) {
	j.subshell([]*syntax.Stmt{node.Body})
	recurs := func(stmt *syntax.Stmt) bool {
		call, ok := stmt.Cmd.(*syntax.CallExpr)
		return ok && node.Name != nil && len(call.Args) == 1 && call.Args[0].Lit() == node.Name.Value
	}
	syntax.Walk(node.Body, func(inner syntax.Node) bool {
		if both, ok := inner.(*syntax.BinaryCmd); ok && both.Op == syntax.Pipe && recurs(both.X) && recurs(both.Y) {
			j.refuse("this is a fork bomb, which would hang the machine; do not run it")
		}
		_, nested := inner.(*syntax.FuncDecl)
		return !nested
	})
}

// builtin follows the commands that change the shell itself.
func (j *judge) builtin(name string, args []string) {
	switch name {
	case "cd", "pushd":
		j.cd(append(parseArgs(args, "").operands, j.vars["HOME"])[0])
	case "popd":
		j.cd("-")
	case "read", "mapfile", "readarray", "unset", "getopts":
		for _, variable := range args {
			j.vars[variable] = unknown + variable
		}
	case "eval":
		j.embedded(strings.Join(args, " "))
	case "trap":
		if operands := parseArgs(args, "").operands; len(operands) > 1 && operands[0] != "-" {
			j.apart(func() { j.embedded(operands[0]) })
		}
	case "alias", "hash":
		j.Unreadable = j.Unreadable || slices.ContainsFunc(args, func(arg string) bool { return arg == "-p" || strings.Contains(arg, "=") })
	}
}

func (j *judge) cd(target string) {
	next := j.previous
	if target != "-" {
		next = j.resolve(target)
	}
	j.previous, j.dir = j.dir, next
}

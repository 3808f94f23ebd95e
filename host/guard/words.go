package guard

import (
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Private-use characters stand in for text that only running the line would give.
const (
	unknown  = "\uE000"
	download = unknown + "\uE001"
)

func known(word string) bool { return !strings.Contains(word, unknown) }

// Get and Each make the judge the expander's environment.
func (j *judge) Each(func(string, expand.Variable) bool) {}

func (j *judge) Get(name string) expand.Variable {
	value, set := j.vars[name]
	switch {
	case name == "IFS":
		return expand.Variable{}
	case name == "PWD" && j.dir != "":
		value = j.dir
	case !set:
		value = unknown + name
	}
	j.spend(len(value) / 64)
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (j *judge) expander() *expand.Config {
	output := func(node syntax.Node) string {
		if j.fetched[node] {
			return download
		}
		return unknown + "(...)"
	}
	return &expand.Config{
		Env:       j,
		ProcSubst: func(node *syntax.ProcSubst) (string, error) { return "/dev/fd/" + output(node), nil },
		CmdSubst: func(w io.Writer, node *syntax.CmdSubst) error {
			text := output(node)
			if isPwd(node) {
				text = j.Get("PWD").Str
			}
			_, err := io.WriteString(w, text)
			return err
		},
	}
}

func isPwd(node *syntax.CmdSubst) bool {
	if len(node.Stmts) != 1 {
		return false
	}
	call, ok := node.Stmts[0].Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 1 && call.Args[0].Lit() == "pwd"
}

// fields expands words as far as they can be known.
func (j *judge) fields(words []*syntax.Word, glob bool) []string {
	config := j.expander()
	if glob {
		config.ReadDir2 = j.readDir
	}
	var all []string
	for _, word := range words {
		if !j.spend(1) {
			break
		}
		if isUnwieldy(word) {
			all, j.Unreadable = append(all, unknown), true
			continue
		}
		for field, err := range expand.FieldsSeq(config, word) {
			if err != nil {
				field = unknown
			}
			if all = append(all, field); !j.spend(1 + len(field)/64) {
				break
			}
		}
	}
	return all
}

// isUnwieldy reports whether a word has so many braces or stars that expanding
// it could take any amount of memory.
func isUnwieldy(word *syntax.Word) bool {
	const most = 64
	n := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			n += strings.Count(lit.Value, "{") + strings.Count(lit.Value, "*")
		}
	}
	return n > most
}

func (j *judge) readDir(dir string) ([]fs.DirEntry, error) {
	if !j.spend(1) {
		return nil, fs.ErrInvalid
	}
	entries, err := os.ReadDir(dir)
	j.spend(len(entries) / 16)
	return entries, err
}

// literal expands a word that is neither split nor matched against files.
func (j *judge) literal(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	if len(word.Parts) > 0 && !slices.ContainsFunc(word.Parts, isExpansion) {
		// Unlike Literal, Fields takes backslashes out.
		return strings.Join(j.fields([]*syntax.Word{word}, false), " ")
	}
	text, err := expand.Literal(j.expander(), word)
	if err != nil {
		return unknown
	}
	return text
}

func isExpansion(part syntax.WordPart) bool {
	switch part.(type) {
	case *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		return false
	}
	return true
}

// document is the text of a here-document.
func (j *judge) document(r *syntax.Redirect) string {
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return r.Hdoc.Lit()
	}
	text, err := expand.Document(j.expander(), r.Hdoc)
	if err != nil {
		return unknown
	}
	return text
}

// arguments are the words of a command, sorted as getopt would.
type arguments struct {
	// options maps -x and --long to their values. A cluster such as -rf is split.
	options  map[string]string
	operands []string
}

func (a arguments) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { _, ok := a.options[name]; return ok })
}

func (a arguments) value(names ...string) string {
	for _, name := range names {
		if value := a.options[name]; value != "" {
			return value
		}
	}
	return ""
}

// parseArgs takes options from anywhere. Valued lists those that take a value,
// with spaces between.
func parseArgs(args []string, valued string) arguments {
	return scanArgs(args, valued, false)
}

// leadingArgs stops at the first operand, as a program that runs another does.
func leadingArgs(args []string, valued string) arguments {
	return scanArgs(args, valued, true)
}

func scanArgs(args []string, valued string, leading bool) arguments {
	a := arguments{options: map[string]string{}}
	takesValue := strings.Fields(valued)
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			a.operands = append(a.operands, args[i+1:]...)
			return a
		case len(arg) > 1 && arg[0] == '-':
			if name := a.option(arg, takesValue); name != "" && i+1 < len(args) {
				i++
				a.options[name] = args[i]
			}
		case leading:
			a.operands = args[i:]
			return a
		default:
			a.operands = append(a.operands, arg)
		}
	}
	return a
}

// option records one word, and returns the option whose value is the next word.
func (a arguments) option(word string, takesValue []string) string {
	if strings.HasPrefix(word, "--") {
		name, value, joined := strings.Cut(word, "=")
		if a.options[name] = value; !joined && slices.Contains(takesValue, name) {
			return name
		}
		return ""
	}
	for i := 1; i < len(word); i++ {
		name := "-" + word[i:i+1]
		a.options[name] = ""
		if slices.Contains(takesValue, name) {
			if a.options[name] = word[i+1:]; i+1 == len(word) {
				return name
			}
			break
		}
	}
	return ""
}

func oneOf(word, list string) bool {
	return slices.Contains(strings.Fields(list), word)
}

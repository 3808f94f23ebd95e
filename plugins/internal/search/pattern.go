// Package search finds the lines of a file that match a regular expression.
//
// Package regexp defines what matches, but it is too slow to read a large
// project. So lines are first picked by the text that any match must
// contain, and then confirmed by an automaton built from regexp's own program.
package search

import (
	"errors"
	"regexp/syntax"
	"sync"
)

// Pattern is a compiled expression. It may be used from several goroutines.
type Pattern struct {
	clues    clues
	scanners sync.Pool
}

// Compile takes the syntax of package regexp.
func Compile(expression string, ignoreCase bool) (*Pattern, error) {
	if ignoreCase {
		expression = "(?i)" + expression
	}
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if invalid := (*syntax.Error)(nil); errors.As(err, &invalid) {
		return nil, errors.New(invalid.Code.String())
	} else if err != nil {
		return nil, err
	}
	parsed = parsed.Simplify()
	program, err := syntax.Compile(parsed)
	if err != nil {
		return nil, err
	}
	p := &Pattern{clues: required(parsed)}
	p.scanners.New = func() any { return &scanner{Pattern: p, automaton: newAutomaton(program), trail: newTrail(p.clues)} }
	return p, nil
}

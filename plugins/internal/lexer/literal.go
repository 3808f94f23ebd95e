package lexer

import (
	"strings"
	"unicode/utf8"

	"example.com/bulkhead/plugins/internal/language"
)

// form is how a literal goes on once it is open.
type form struct {
	closer string
	// raw means that a backslash escapes nothing.
	raw       bool
	multiline bool
	// doubled means that two quotes stand for one.
	doubled bool
	// hole opens code inside the literal, up to the matching brace.
	hole string
}

// maxPrefix is the longest run of letters or signs before a quote that is looked at.
const maxPrefix = 8

// openLiteral moves past the prefix and opening quote of a literal, if one begins here.
func (s *scanner) openLiteral() (form, bool) {
	rest := s.rest()
	n := 0
	for n < len(rest) && n < maxPrefix && strings.IndexByte("rRbBuUfFtTcL8$@#", rest[n]) >= 0 {
		n++
	}
	if n == len(rest) || rest[n] != '"' && rest[n] != '\'' && rest[n] != '`' {
		return form{}, false
	}
	f, opener := s.formOf(rest[:n], rest[n:])
	if opener > 0 {
		s.at += n + opener
	}
	return f, opener > 0
}

// formOf returns the form of the literal whose quote begins rest, and the
// length of its opener, which is 0 if this is no literal.
func (s *scanner) formOf(prefix, rest string) (form, int) {
	plain, triple := form{closer: rest[:1]}, strings.HasPrefix(rest, `"""`)
	switch {
	case rest[0] == '`' && s.lang != language.Kotlin:
		return form{}, 0
	case s.lang == language.Python:
		return pythonForm(strings.ToLower(prefix), rest)
	case s.lang == language.Rust:
		return rustForm(prefix, rest)
	case s.lang == language.CSharp && rest[0] == '"':
		return csharpForm(prefix, rest)
	case s.lang == language.Kotlin && rest[0] == '"':
		return kotlinForm(prefix, triple)
	case s.lang == language.Java && triple:
		return form{closer: `"""`, multiline: true}, 3
	case s.lang == language.C && rest[0] == '"' && strings.HasSuffix(prefix, "R"):
		// The standard allows a delimiter of 16 characters.
		if n := strings.IndexAny(rest[1:min(len(rest), 18)], "( )\\\n"); n >= 0 && rest[n+1] == '(' {
			return form{closer: ")" + rest[1:n+1] + `"`, raw: true, multiline: true}, n + 2
		}
	case strings.HasPrefix(prefix, "8"):
		return form{}, 0
	}
	return plain, 1
}

func pythonForm(prefix, rest string) (form, int) {
	if strings.Trim(prefix, "rbuft") != "" {
		return form{}, 0
	}
	f := form{closer: rest[:1]}
	if triple := strings.Repeat(f.closer, 3); strings.HasPrefix(rest, triple) {
		f = form{closer: triple, multiline: true}
	}
	if strings.ContainsAny(prefix, "ft") {
		f.hole = "{"
	}
	return f, len(f.closer)
}

func rustForm(prefix, rest string) (form, int) {
	if rest[0] == '\'' {
		_, size := utf8.DecodeRuneInString(rest[1:])
		if !strings.HasPrefix(rest, `'\`) && !strings.HasPrefix(rest[1+size:], "'") {
			return form{}, 0 // a lifetime or a label
		}
		return form{closer: "'"}, 1
	}
	_, hashes, raw := strings.Cut(prefix, "r")
	return form{closer: `"` + hashes, raw: raw, multiline: true}, 1
}

func csharpForm(prefix, rest string) (form, int) {
	verbatim := strings.Contains(prefix, "@")
	if quotes := len(rest) - len(strings.TrimLeft(rest, `"`)); quotes >= 3 && !verbatim {
		return form{closer: rest[:quotes], raw: true, multiline: true}, quotes
	}
	f := form{closer: `"`, raw: verbatim, multiline: verbatim, doubled: verbatim}
	if strings.Contains(prefix, "$") {
		f.hole = "{"
	}
	return f, 1
}

func kotlinForm(prefix string, triple bool) (form, int) {
	f := form{closer: `"`, hole: strings.Repeat("$", max(1, strings.Count(prefix, "$"))) + "{"}
	if triple {
		f.closer, f.raw, f.multiline = `"""`, true, true
	}
	return f, len(f.closer)
}

// skipLiteral moves past the end of an open literal and reports whether it has one.
func (s *scanner) skipLiteral(f form) bool {
	for s.at < len(s.text) {
		switch c := s.text[s.at]; {
		case c == '\\' && !f.raw && (f.hole != "{" || !s.has(`\{`)):
			s.at += 2
		case f.doubled && s.has(`""`), f.hole == "{" && s.has("{{"):
			s.at += 2
		case c == f.closer[0] && s.has(f.closer):
			s.at += len(f.closer)
			// In Kotlin the last three of a run of quotes are the ones that close.
			for s.lang == language.Kotlin && f.raw && s.has(`"`) {
				s.at++
			}
			return true
		case c == '\n' && !f.multiline:
			return false
		case f.hole != "" && s.has(f.hole):
			s.at += len(f.hole)
			if !s.skipHole() {
				return false
			}
		default:
			s.at++
		}
	}
	return false
}

// skipHole moves past code inside a literal and reports whether it ends.
func (s *scanner) skipHole() bool {
	s.nesting++
	defer func() { s.nesting-- }()
	for depth := 0; s.nesting < maxNesting; {
		token, ok := s.next()
		switch {
		case !ok || token.Kind == UnclosedLiteral:
			return false
		case depth == 0 && token.Text == "}":
			return true
		case depth == 0 && token.Text == ":" && s.lang != language.Kotlin:
			return s.skipFormat()
		}
		depth += token.Nesting()
	}
	return false
}

// skipFormat moves past a format such as "#x}" or ">{width}}", which is not code.
func (s *scanner) skipFormat() bool {
	for s.at < len(s.text) {
		c := s.text[s.at]
		if s.at++; c == '}' {
			return true
		}
		if c == '{' && !s.skipHole() {
			break
		}
	}
	return false
}

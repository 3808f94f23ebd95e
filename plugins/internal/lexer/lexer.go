// Package lexer splits Python, Java, Kotlin, Rust, C# and C/C++ into tokens.
//
// A language's comments and literals change far more slowly than its grammar,
// and macros cannot bend them. So tokens are sound evidence where a parser's
// complaint is not.
package lexer

import (
	"strings"

	"example.com/bulkhead/plugins/internal/language"
)

// Kind is a class of tokens.
type Kind uint8

// The kinds of tokens. Comments and white space yield none.
const (
	Word            Kind = iota // a name, keyword or number
	Literal                     // a string or character, with any code inside it
	Mark                        // one character of punctuation
	Directive                   // a preprocessor line of C or C#
	UnclosedLiteral             // a literal that lacks its closing quote
	UnclosedComment             // a comment that runs to the end of the file
)

// Token is a piece of the text.
type Token struct {
	Text   string
	Offset int
	// Line counts from 1.
	Line int
	Kind Kind
	// First is set on the first token of a line that no backslash continues.
	First bool
}

// maxNesting bounds recursion into strings within strings.
const maxNesting = 200

type scanner struct {
	lang    language.Language
	text    string
	at      int
	first   bool
	nesting int
}

// Scan returns the tokens of text, whose lines end in "\n".
func Scan(lang language.Language, text string) []Token {
	s := scanner{lang: lang, text: text, first: true}
	if s.has("#!") && !s.has("#![") {
		s.skipLine()
	}
	tokens := make([]Token, 0, len(text)/8)
	line, counted := 1, 0
	for {
		token, ok := s.next()
		if !ok {
			return tokens
		}
		line += strings.Count(text[counted:token.Offset], "\n")
		token.Line, counted = line, token.Offset
		tokens = append(tokens, token)
	}
}

func (s *scanner) next() (Token, bool) {
	closed := s.skipBlank()
	if s.at >= len(s.text) {
		return Token{}, false
	}
	token := Token{Offset: s.at, First: s.first, Kind: UnclosedComment}
	if closed {
		token.Kind = s.token()
	} else {
		s.at = len(s.text)
	}
	s.at, s.first = min(s.at, len(s.text)), false
	token.Text = s.text[token.Offset:s.at]
	return token, true
}

func (s *scanner) token() Kind {
	if s.first && s.has("#") && s.preprocessed() {
		s.skipDirective()
		return Directive
	}
	if form, ok := s.openLiteral(); ok {
		if s.skipLiteral(form) {
			return Literal
		}
		return UnclosedLiteral
	}
	if isWord(s.text[s.at]) {
		s.skipWord()
		return Word
	}
	s.at++
	return Mark
}

func (s *scanner) preprocessed() bool { return s.lang == language.C || s.lang == language.CSharp }

func (s *scanner) has(prefix string) bool { return strings.HasPrefix(s.rest(), prefix) }

func (s *scanner) rest() string { return s.text[min(s.at, len(s.text)):] }

// skipBlank skips white space and comments. It stops at a comment that never
// ends, and then reports false.
func (s *scanner) skipBlank() bool {
	python := s.lang == language.Python
	for s.at < len(s.text) {
		switch c := s.text[s.at]; {
		case c == '\n':
			s.first = s.nesting == 0
			s.at++
		case c <= ' ':
			s.at++
		case c == '\\' && s.has("\\\n"):
			s.at += 2
		case python && c == '#', !python && c == '/' && s.has("//"):
			s.skipLine()
		case !python && c == '/' && s.has("/*"):
			if !s.skipComment() {
				return false
			}
		default:
			return true
		}
	}
	return true
}

// skipLine stops before the end of the line, which in C a backslash puts off.
func (s *scanner) skipLine() {
	for s.at < len(s.text) && (s.text[s.at] != '\n' || s.lang == language.C && s.text[s.at-1] == '\\') {
		s.at++
	}
}

func (s *scanner) skipComment() bool {
	nests := s.lang == language.Rust || s.lang == language.Kotlin
	depth := 1
	for i := s.at + 2; i+1 < len(s.text); i++ {
		switch pair := s.text[i : i+2]; {
		case pair == "*/":
			depth--
			i++
		case pair == "/*" && nests:
			depth++
			i++
		}
		if depth == 0 {
			s.at = i + 1
			return true
		}
	}
	return false
}

// skipDirective is lenient with quotes, since "#error don't" is in common use.
func (s *scanner) skipDirective() {
	for s.lang == language.C && s.at < len(s.text) && !s.has("\n") && !s.has("//") {
		switch {
		case s.has("\\\n"):
			s.at += 2
		case s.has("/*") && s.skipComment():
		case s.has("/*"):
			return
		default:
			start := s.at
			if form, ok := s.openLiteral(); !ok || !s.skipLiteral(form) {
				s.at = start + 1
			}
		}
	}
	s.skipLine()
}

func (s *scanner) skipWord() {
	// C lets a number be written 1'000.
	separated := s.lang == language.C && s.text[s.at] >= '0' && s.text[s.at] <= '9'
	for s.at < len(s.text) && (isWord(s.text[s.at]) || separated && s.text[s.at] == '\'') {
		s.at++
	}
}

func isWord(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' || c >= 0x80
}

// Nesting is 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func (t Token) Nesting() int {
	switch t.Text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// Keyword returns what follows the # of a directive, such as "ifdef", and the
// rest of its line.
func (t Token) Keyword() (keyword, rest string) {
	line := strings.TrimLeft(t.Text, "# \t")
	rest = strings.TrimLeft(line, "abcdefghijklmnopqrstuvwxyz")
	return line[:len(line)-len(rest)], strings.TrimSpace(rest)
}

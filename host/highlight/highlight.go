// Package highlight colours source code a line at a time, as it arrives.
//
// It uses Chroma's engine without Chroma's lexers and styles packages, whose
// registries take 8 ms and 4.5 MiB to initialise. Every start of the host would pay
// that, even as a sandbox helper. The lexers here are read on first use.
package highlight

import (
	"embed"
	"io/fs"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"

	"example.com/bulkhead/host/style"
)

// maxContext bounds the text that is read again for each line of a long string or comment.
const maxContext = 4 << 10

//go:embed lexers/*.xml
var definitions embed.FS

var registry = sync.OnceValue(func() *chroma.LexerRegistry {
	lexers := chroma.NewLexerRegistry()
	files, _ := fs.Glob(definitions, "lexers/*.xml")
	for _, file := range files {
		lexers.Register(chroma.MustNewXMLLexer(definitions, file))
	}
	return lexers
})

// Block is one piece of code.
type Block struct {
	lexer chroma.Lexer
	// open holds the lines since a string or comment began that has not ended.
	open string
}

// New takes a language's name or file extension. An unknown one gets no colour.
func New(language string) *Block {
	if language == "" {
		return &Block{}
	}
	return &Block{lexer: registry().Get(language)}
}

// Line paints the next line, which has no line end.
func (b *Block) Line(line string) string {
	source, skip := b.open+line+"\n", len(b.open)
	b.open = ""
	if b.lexer == nil || len(source) > maxContext {
		return style.Plain.Paint(line)
	}
	tokens, err := chroma.Tokenise(chroma.Coalesce(b.lexer), nil, source)
	if err != nil || chroma.Stringify(tokens...) != source {
		return style.Plain.Paint(line)
	}
	var painted strings.Builder
	for _, token := range tokens {
		seen := min(skip, len(token.Value))
		skip -= seen
		painted.WriteString(styleOf(token.Type).Paint(strings.TrimSuffix(token.Value[seen:], "\n")))
	}
	if last := tokens[len(tokens)-1].Type; last.InSubCategory(chroma.String) || last == chroma.CommentMultiline {
		b.open = source
	}
	return painted.String()
}

func styleOf(t chroma.TokenType) style.Style {
	switch {
	case t == chroma.KeywordType, t == chroma.KeywordConstant, t == chroma.NameBuiltin, t.InSubCategory(chroma.Number):
		return style.Cyan
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord, t.InSubCategory(chroma.CommentPreproc):
		return style.Magenta
	case t.InCategory(chroma.Comment):
		return style.Dim
	case t.InSubCategory(chroma.String):
		return style.Green
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameTag, t == chroma.NameDecorator:
		return style.Blue
	}
	return style.Plain
}

package lexer_test

import (
	"strings"
	"testing"

	"example.com/bulkhead/plugins/internal/language"
	"example.com/bulkhead/plugins/internal/lexer"
)

var literals = map[language.Language][]string{
	language.Python: {`"a\"("`, `r'\'('`, `'''a'(` + "\n'''", `f"{d["("]!r:>{w}} {{"`, `f'{2:{"{"}>10}'`, `f"{n:#x}"`, `rf"\{{{a}"`, `f"\N{DIGIT ONE}"`, `t"{a}"`},
	language.Java:   {`'"'`, `'\''`, `"""` + "\n \" \\\"\"\" (\"\"\""},
	language.Kotlin: {`"${a["}"]} \${"`, `"""\""""`, "`it's (odd`", `$$"${"`},
	language.Rust:   {`r#"a"(\"#`, `br"\"`, `'('`, `'\''`, `'é'`, `b'"'`, "\"a\n(\""},
	language.CSharp: {`@"a\""("`, `$"{a["("]:0,0} {{"`, `$@"{a}\"`, `""""a"""(""""`, `$$"""{{a}}{"""`},
	language.C:      {`R"x(a)"(\)x"`, `u8"("`, `L'"'`, "\"a\\\n(\""},
}

func TestALiteralIsOneToken(t *testing.T) {
	for lang, cases := range literals {
		for _, literal := range cases {
			if tokens := lexer.Scan(lang, literal+" x"); len(tokens) != 2 || tokens[0].Kind != lexer.Literal || tokens[0].Text != literal {
				t.Errorf("%s %s: got %v", lang, literal, tokens)
			}
		}
	}
}

func TestWhatOnlyLooksLikeALiteral(t *testing.T) {
	for _, c := range []struct {
		lang       language.Language
		text, want string
	}{
		{language.Rust, `&'a r#type /* /* ' */ " */ 'b: x`, `& ' a r # type ' b : x`},
		{language.C, "1'000 8'0 // \\\n'\n#error don't /* \n */\nx", "1'000 8'0 #error don't /* \n */ x"},
		{language.Python, "a // b # '\nif'x'", "a / / b if 'x'"},
		{language.CSharp, "#region it's /*\n@class", "#region it's /* @ class"},
	} {
		var got []string
		for _, token := range lexer.Scan(c.lang, c.text) {
			got = append(got, token.Text)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s %q: got %q", c.lang, c.text, got)
		}
	}
}

func FuzzScan(f *testing.F) {
	for _, cases := range literals {
		f.Add(strings.Join(cases, "\n#if /* a */ "))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for lang := range literals {
			end := 0
			for _, token := range lexer.Scan(lang, text) {
				if token.Text == "" || token.Offset < end || token.Line != 1+strings.Count(text[:token.Offset], "\n") {
					t.Fatalf("%s: %+v is out of place", lang, token)
				}
				end = token.Offset + len(token.Text)
			}
		}
	})
}

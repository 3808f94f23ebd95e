package patch_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/bulkhead/plugins/edit/patch"
	"example.com/bulkhead/sdk/text"
)

func replace(source, quotation, replacement string, all bool) (string, error) {
	result, err := patch.Replace(source, quotation, replacement, all)
	if err != nil {
		return "", err
	}
	content, err := text.Encoding{}.Splice([]byte(source), result.Changes)
	return string(content), err
}

var replacements = []struct{ name, source, old, new, want string }{
	{"mixed line ends", "a\r\nb\r\nc\n", "a\nb", "a\nB", "a\r\nB\r\nc\n"},
	{"line ends inside the match", "a\nb\r\nc\n", "a\nb\nc", "A\nb\nC", "A\nb\r\nC\n"},
	{"new lines end like their own", "a\nb\r\nc\n", "b", "b\nx", "a\nb\r\nx\r\nc\n"},
	{"CRLF quoted for LF", "a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n"},
	{"carriage returns alone", "a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"},
	{"a whole CRLF line deleted", "a\r\nb\r\nc\r\n", "b\n", "", "a\r\nc\r\n"},
	{"exact beats loose", "a  b\na b\n", "a b", "c", "a  b\nc\n"},
	{"exact whitespace change", "\tx\n", "\tx", "  x", "  x\n"},
	{"spaces for tabs", "if x {\n\ty()\n}\n", "if x {\n    y()\n}", "if x {\n    if z {\n        y()\n    }\n}", "if x {\n\tif z {\n\t\ty()\n\t}\n}\n"},
	{"two spaces for tabs", "f {\n\tg {\n\t\ty\n\t}\n}\n", "  g {\n    y\n  }", "  g {\n    h {\n      y\n    }\n  }", "f {\n\tg {\n\t\th {\n\t\t\ty\n\t\t}\n\t}\n}\n"},
	{"tabs for two spaces", "a:\n  b:\n    c\n", "\tb:\n\t\tc", "\tb:\n\t\tc:\n\t\t\td", "a:\n  b:\n    c:\n      d\n"},
	{"quoted without its margin", "def f():\n    if a:\n        b()\n", "if a:\n    b()", "if a:\n    b()\nelse:\n    c()", "def f():\n    if a:\n        b()\n    else:\n        c()\n"},
	{"quoted from the first word", "f {\n\tif a {\n\t\tb\n\t}\n}\n", "if a {\n        b\n    }", "if c {\n        b\n    }\n    d", "f {\n\tif c {\n\t\tb\n\t}\n\td\n}\n"},
	{"one line, too little indented", "if a:\n    if b:\n        c\n", "    c", "    c\n    d", "if a:\n    if b:\n        c\n        d\n"},
	{"a line going shallower", "f {\n\t\ty\n", "        y", "        y\n    }", "f {\n\t\ty\n\t}\n"},
	{"a block comment", "f {\n\ty\n}\n", "    y", "    /*\n     * c\n     */\n    y", "f {\n\t/*\n\t * c\n\t */\n\ty\n}\n"},
	{"a recipe", "all:\n\tcc a.c\n", "    cc a.c\n", "    cc a.c\n    strip a\n", "all:\n\tcc a.c\n\tstrip a\n"},
	{"unchanged lines keep their spacing", "a   = 1  \n\n\nbcd = 2\n", "a = 1\n\nbcd = 2", "a = 1\n\nbcd = 3", "a   = 1  \n\n\nbcd = 3\n"},
	{"a blank line that is not there", "a\nb\n", "a\n\nb", "a\n\nc", "a\nc\n"},
	{"a loose deletion", "a\n\tb\nc\n", "  b\n", "", "a\nc\n"},
	{"a loose deletion with its blank line", "a\n\tb\n\nc\n", "  b\n\n", "", "a\nc\n"},
	{"blank lines around", "a\n\tb\nc\n", "\n  b\n", "\n  d\n", "a\n\td\nc\n"},
	{"filling the gap between blank lines", "a\n\n\tb\n", "\n\n  b\n", "\n  x\n\n  b\n", "a\n\tx\n\n\tb\n"},
	{"back to the margin from the first word", "f {\n\ta\n\tb\n", "a\n    b\n", "a\n    b\n}\n", "f {\n\ta\n\tb\n}\n"},
	{"a step known only from the match", "a\n    b\n        c\n            d\n    e\n", "      d\n  e\n", "      d\n  e\n    f\n\ng\n    h\ni\n", "a\n    b\n        c\n            d\n    e\n        f\n\ng\n        h\ni\n"},
	{"no final line end", "a\n\tb", "  b\n", "  c\n", "a\n\tc"},
	{"starting in mid-line", "\tx := f(a,\n\t\tb)\n", "f(a,\n        b)", "g(a,\n        c)", "\tx := g(a,\n\t\tc)\n"},
	{"a space quoted at the end", "x =  1 + y\n", "x = 1 ", "x = 2 ", "x = 2 + y\n"},
	{"a no-break space", "a\u00a0b\n", "a b", "c", "c\n"},
	{"line numbers", "a\n\tb\n\nc\n", "2\t\tb\n3\n4\tc", "2\t\tB\n\tx\n3\n4\tc", "a\n\tB\n\tx\n\nc\n"},
	{"padded line numbers", "a\n  b\n", "     1→a\n     2→  b", "a\n  c", "a\n  c\n"},
	{"a numbered table", "1\ta\n2\tb\n", "2\tb", "2\tc", "1\ta\n2\tc\n"},
	{"a number added to numbered lines", "a\nb\n", "1\ta\n2\tb", "a\n404: b", "a\n404: b\n"},
}

func TestReplace(t *testing.T) {
	for _, c := range replacements {
		for _, all := range []bool{false, true} {
			if got, err := replace(c.source, c.old, c.new, all); got != c.want {
				t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
			}
		}
	}
}

func TestReplaceAllFitsEachPlace(t *testing.T) {
	got, err := replace("f {\n\ta\n\tb\n\t\ta\n\t\tb\n", "a\nb\n", "a\nx\nb\n", true)
	if want := "f {\n\ta\n\tx\n\tb\n\t\ta\n\t\tx\n\t\tb\n"; got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	long := strings.Repeat("\n0", 600)
	for _, c := range []struct{ source, old, new, want string }{
		{"x\nf() {\n keep()\n}" + long, "f() {\n other()\n}", "", "nearest lines:\n2\tf() {\n3\t keep()\n4\t}"},
		{"a b\n", "ab", "c", "not found"},
		{"a\nb\n", "a b", "c", "not found"},
		{"max = 10\n", "  x = 1\n", "c", "not found"},
		{"4\tfoo\n", "3\tfoo", "3\tbar", "not found"},
		{"x\ny\nx\n", "x", "z", "matches 2 times, at lines 1, 3"},
		{"a = 3\nb = 33\n", "3", "5", "must change.\n1\ta = 3\n2\tb = 33"},
		{"\tx\n  x\n", "    x\n", "z", "matches 2 times, at lines 1, 2"},
		{"}\n}\n}\n", "}\n}", "z", "matches 2 times"},
		{"a\nreturn total + 1\n", "return sum", "return total + 1", "already at line 2"},
		{"a \xff b\n", "a \uFFFD b", "c", "quote around them"},
		{"a\n", "", "b", "is empty"},
		{"a\n", "a", "a", "the same"},
		{"a\nb\n", "c", "d", "which holds:\na\nb"},
		{"a\n", "c", "c", "not found"},
		{long, " \n ", "b", "Nothing is like it"},
		{"a\nb\nc\n", "a\nb\nc", "A\n// ... rest unchanged", "in place of real lines"},
	} {
		if got, err := replace(c.source, c.old, c.new, false); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: got %q, %v; want %q", c.old, c.source, got, err, c.want)
		}
	}
}

func TestOmission(t *testing.T) {
	for _, line := range []string{
		"// ... others as before", "# ... existing code ...", "/* ... */", "<!-- rest of the file -->", "// ...", "... rest of the code ...",
		"// Other methods remain the same", "# (rest of the code unchanged)", "{/* ...existing markup */}", "// 나머지 코드 생략", "// existing code here",
	} {
		if patch.CheckOmission("a\nb\n", "a\n"+line) == nil {
			t.Errorf("%q passed", line)
		}
		if patch.CheckOmission("a\n", "a\n"+line) != nil || patch.CheckOmission("a\nb\n"+line, "a\n"+line) != nil {
			t.Errorf("%q was refused although nothing was lost, or it was there before", line)
		}
	}
	for _, line := range []string{
		"...", "...rest,", "...others", "// Wait for the server...", "# The rest of the file is parsed lazily.", `print("... same")`,
		"// Keep the existing value if it is the same.", "# Other functions",
	} {
		if err := patch.CheckOmission("a\nb\n", "a\n"+line); err != nil {
			t.Error(err)
		}
	}
}

// Whatever the whitespace, the words afterwards are those before, with the
// quotation's words exchanged for the replacement's.
func FuzzReplace(f *testing.F) {
	for _, c := range replacements {
		f.Add(c.source, c.old, c.new, false)
		f.Add(c.source+c.source, c.old, c.new, true)
	}
	words := func(s string) string { return strings.Join(strings.Fields(s), "") }
	f.Fuzz(func(t *testing.T, source, quotation, replacement string, all bool) {
		if !utf8.ValidString(quotation) || !utf8.ValidString(replacement) {
			t.Skip("JSON carries only valid text")
		}
		got, err := replace(source, quotation, replacement, all)
		if err != nil || all || !utf8.ValidString(source) || strings.ContainsAny(quotation, "0123456789") {
			return
		}
		before, old := words(source), words(quotation)
		for i := range len(before) + 1 {
			if strings.HasPrefix(before[i:], old) && words(got) == before[:i]+words(replacement)+before[i+len(old):] {
				return
			}
		}
		t.Errorf("got %q", got)
	})
}

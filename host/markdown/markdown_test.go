package markdown

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"example.com/bulkhead/host/terminal"
)

var cases = map[string]string{
	"\n\n# Title\n\n\n\n**bold** and `co*de*`\r\n\n":   "Title\n\nbold and co*de*",
	"List<T> <b>x</b> &amp; \\*":                       "List<T> <b>x</b> &amp; *",
	"__init__.py, a_b_c, 2*x*y":                        "__init__.py, a_b_c, 2*x*y",
	"[a]: http://x\n[t](http://y)":                     "[a]: http://x\nt (http://y)",
	"- one two three four five six seven\n  - in\n-":   "• one two three four five six\n  seven\n  • in\n-",
	"9. a\n10. b\n> q":                                 "9. a\n10. b\n│ q",
	"a\n  ```\n  # *x*\n\n  \ty\n  ```\nb":             "a\n\n  # *x*\n  \n      y\n\nb",
	"````md\n```\n````":                                "  ```",
	"| a | b |\n|--|--|\n| 한글 | `x\\|y` |\nafter":      "a     b\n한글  x|y\nafter",
	"| a |\n|--|\n| b | dropped by Markdown |":         "a\nb  dropped by Markdown",
	"| not a table\n| at all":                          "| not a table\n| at all",
	"| x\n| a |\n|--|\n| b |":                          "| x\n| a |\n|--|\n| b |",
	"```go\ns := `open\n\x1b]0;x\x07` // end\n```\nok": "  s := `open\n  ␛]0;x␇` // end\n\nok",
}

func TestRender(t *testing.T) {
	for text, want := range cases {
		if got := ansi.Strip(strings.Join(Render(text, 30), "\n")); got != want {
			t.Errorf("%q gives\n%s\nwant\n%s", text, got, want)
		}
	}
}

func TestCodeIsColouredAcrossLines(t *testing.T) {
	for language, code := range map[string]string{"py": "x = \"\"\"\nfor", "Go": "x := `\nfor", "js": "x = `\nfor"} {
		if lines := Render("```"+language+"\n"+code, 80); !strings.Contains(lines[1], "\x1b[32mfor") {
			t.Errorf("%s: %q is not coloured as a string", language, lines[1])
		}
	}
	for _, language := range strings.Fields("go python ts sh rust c cpp c# java json toml sql css kotlin ruby html") {
		if line := Render("```"+language+"\n<script>x</script> = \"a\" 1", 80)[0]; ansi.Strip(line) != `  <script>x</script> = "a" 1` || line == ansi.Strip(line) {
			t.Errorf("%s: %q", language, line)
		}
	}
}

// FuzzStream holds that pieces render as the whole does, that no letter is lost,
// and that nothing but styles reaches the terminal.
func FuzzStream(f *testing.F) {
	for text := range cases {
		f.Add(text, uint8(2))
	}
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		var s Stream
		var lines []string
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			lines = append(lines, s.Write(string(piece), 20)...)
			s.Pending(20)
		}
		if lines = append(lines, s.Close(20)...); !slices.Equal(lines, Render(text, 20)) {
			t.Errorf("in pieces: %q\nwhole: %q", lines, Render(text, 20))
		}
		shown := styles.ReplaceAllString(strings.Join(lines, "\n"), "")
		if terminal.Safe(shown) != shown {
			t.Errorf("not safe: %q", shown)
		}
		if !strings.Contains(text, "```") && !strings.Contains(text, "~~~") && letters(shown) != letters(text) {
			t.Errorf("%q became %q", text, shown)
		}
	})
}

func letters(text string) (n int) {
	for _, r := range text {
		if unicode.IsLetter(r) {
			n++
		}
	}
	return n
}

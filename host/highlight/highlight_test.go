package highlight

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"example.com/bulkhead/host/style"
)

func TestColours(t *testing.T) {
	for _, c := range []struct {
		language, code string
		want           map[string]style.Style
	}{
		{"Go", "return f(12, \"a\\\"b\") // if\n/* one\ntwo */ x := `raw\nstill`", map[string]style.Style{
			"return": style.Magenta, "f": style.Blue, "12": style.Cyan, `"a\"b"`: style.Green, "// if": style.Dim, "two */": style.Dim, "still`": style.Green,
		}},
		{"py", "'''doc\nif''' # 끝", map[string]style.Style{"if'''": style.Green, "# 끝": style.Dim}},
		{"sh", "echo don't $#; done", map[string]style.Style{"done": style.Magenta}},
		{"sql", "SELECT 1", map[string]style.Style{"SELECT": style.Magenta}},
	} {
		block, painted := New(c.language), ""
		for line := range strings.SplitSeq(c.code, "\n") {
			painted += block.Line(line)
		}
		for text, colour := range c.want {
			if !strings.Contains(painted, colour.Paint(text)) {
				t.Errorf("%s: %q is not painted %s in %q", c.language, text, colour, painted)
			}
		}
	}
}

func FuzzPaintingChangesNoText(f *testing.F) {
	f.Add("x = \"한\\", "*/ <a '\x1b[2J")
	f.Fuzz(func(t *testing.T, first, second string) {
		for i := range languages {
			block := &Block{language: &languages[i]}
			for _, line := range []string{first, second} {
				line = strings.ToValidUTF8(strings.ReplaceAll(line, "\n", ""), "")
				if got, want := ansi.Strip(block.Line(line)), ansi.Strip(style.Plain.Paint(line)); got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			}
		}
	})
}

package symbol

import (
	"strings"
	"testing"
)

func FuzzCSharp(f *testing.F) {
	f.Add("namespace N { class C<T> { (int, int) M() => 1; int P { get; } = 2; static C operator <=(C a) {} } }")
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Split(text, "\n")
		for symbols := inCSharp(text); len(symbols) > 0; symbols = append(symbols[1:], symbols[0].Members...) {
			if s := symbols[0]; !strings.Contains(lines[s.Line-1], s.Name) {
				t.Fatalf("%q is not on line %d", s.Name, s.Line)
			}
		}
	})
}

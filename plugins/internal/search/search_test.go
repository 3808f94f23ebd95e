package search

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func scan(t *testing.T, expression, content string) progress {
	t.Helper()
	p, err := Compile(expression, false)
	if err != nil {
		t.Fatal(err)
	}
	s := p.scanners.Get().(*scanner)
	s.keep = 1 << 20
	if err := s.scan(t.Context(), strings.NewReader(content)); err != nil {
		t.Fatal(err)
	}
	return s.progress
}

func agreesWithRegexp(t *testing.T, expression, content string) {
	t.Helper()
	oracle, err := regexp.Compile(expression)
	if err != nil {
		return
	}
	var got, want []int
	for i, line := range slices.Collect(strings.Lines(content)) {
		if oracle.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
			want = append(want, i+1)
		}
	}
	for _, line := range scan(t, expression, content).lines {
		got = append(got, line.Number)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q in %.200q: got lines %v, want %v", expression, content, got, want)
	}
}

func jumble(random *rand.Rand, n int, parts ...string) string {
	var b strings.Builder
	for range n {
		b.WriteString(parts[random.IntN(len(parts))])
	}
	return b.String()
}

func TestAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 1200 {
		expression := jumble(random, 1+random.IntN(6), "a", "ab", "Z", "é", "한", ".", "*", "+", "?", "|", "(a|Zb)", "(?i)", "^", "$",
			`\b`, `\B`, `\w`, `\s`, "[^a]", "{2}", " ", "(?s:.)", `\[`)
		agreesWithRegexp(t, expression, jumble(random, 60, "a", "A", "b", "z", "Z", "é", "É", "한", " ", "[", "@", "\n", "\r\n")+"\n")
	}
}

func TestPatternWithMoreStatesThanAreKept(t *testing.T) {
	agreesWithRegexp(t, "a[ab]{14}$", jumble(rand.New(rand.NewPCG(7, 8)), 2000, "a", "b", "ab", "bba", "aabab", "babbbaaab", "aaababbabbbba\n"))
}

func TestLinesAcrossBlocks(t *testing.T) {
	var content strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&content, "line %d\n", i)
	}
	content.WriteString(strings.Repeat("x", 3*blockSize) + " line 777 " + strings.Repeat("y", 500) + "\nline 777")
	agreesWithRegexp(t, `line \d*777`, content.String())
	got := scan(t, "777 y", content.String()).lines
	if len(got) != 1 || len(got[0].Text) > lineWidth || !strings.Contains(got[0].Text, "x line 777 y") {
		t.Errorf("got %v", got)
	}
}

func TestLinesLongerThanTheBuffer(t *testing.T) {
	long := "start " + strings.Repeat("한글x", 2*maxLine/7) + " end"
	for _, newline := range []string{"\n", "\r\n", "\r"} {
		content := strings.Join([]string{"a", long, "x end", long}, newline)
		for expression, want := range map[string][]int{"^start (한글x)+ end$": {2, 4}, "^[한글x]": {3}, "[한글x]$": nil} {
			var got []int
			for _, line := range scan(t, expression, content).lines {
				if got = append(got, line.Number); !strings.HasSuffix(line.Text, "x end") || !utf8.ValidString(line.Text) {
					t.Errorf("%s shows %q", expression, line.Text)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s with %q: got lines %v, want %v", expression, newline, got, want)
			}
		}
	}
}

func FuzzAgreesWithRegexp(f *testing.F) {
	f.Add(`(?i)\bfoo|ba[rz]+$`, "a Foo\r\nbarz\n")
	f.Add(`^é{2,}\d*.한`, "ééé1x한\n")
	f.Fuzz(func(t *testing.T, expression, content string) {
		if utf8.ValidString(content) && !strings.ContainsAny(content, "\x00\uFEFF\u212A\u017F") {
			agreesWithRegexp(t, expression, content+"\n")
		}
	})
}

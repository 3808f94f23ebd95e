package verify

import (
	"context"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/plugins/verify/internal/check"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/tree"
)

// slip is a mistake that an edit makes: what matches is replaced, on one line.
type slip struct {
	name, languages string
	match           *regexp.Regexp
	with            string
}

func slips() []slip {
	const braces = "Go JavaScript TypeScript TSX Java Kotlin Rust C# C/C++"
	return []slip{
		{"lost brace", braces + " CSS JSON", regexp.MustCompile(`(?m)^[ \t]*\}$`), ""},
		{"lost bracket", braces + " Python", regexp.MustCompile(`(?m)^([ \t]+[\w. ]+ = [\w.]+\([\w., ]*)\)(;?)$`), "$1$2"},
		{"lost quote", braces + " Python JSON YAML TOML", regexp.MustCompile(`(?m)^([ \t]*[\w." -]+ ?[=:] "[\w ]+)"([,;]?)$`), "$1$2"},
		{"lost value", braces + " Python TOML", regexp.MustCompile(`(?m)^([ \t]*[\w. ]+ =) [\w.]+(;?)\n([ \t]*(return|if|\}|\[))`), "$1$2\n$3"},
		{"lost semicolon", "Java Rust C# C/C++", regexp.MustCompile(`(?m)^([ \t]+[\w. ]+ = [\w.]+\([\w., ]*\));\n([ \t]+\w)`), "$1\n$2"},
		{"lost colon", "Python", regexp.MustCompile(`(?m)^( *def \w+\(.*\)):$`), "$1"},
		{"bad indent", "Python", regexp.MustCompile(`(?m)^( +self\.\w+ = \w+\n)( +self\.)`), "$1 $2"},
		{"lost fi", "shell", regexp.MustCompile(`(?m)^[ \t]*fi$`), ""},
		{"lost end tag", "HTML", regexp.MustCompile(`</div>`), ""},
	}
}

// TestCorpus checks the real code in the folder that BULKHEAD_CORPUS names. Each
// file that is called broken fails the test, for a person to judge. Then slips
// are seeded in the sound files; some land in comments, where they are harmless.
func TestCorpus(t *testing.T) {
	if os.Getenv("BULKHEAD_CORPUS") == "" {
		t.Skip("set BULKHEAD_CORPUS to a folder of real code")
	}
	dir, err := filepath.EvalSymlinks(os.Getenv("BULKHEAD_CORPUS"))
	if err != nil {
		t.Fatal(err)
	}
	call := &sdk.Call{Workspace: dir, Hidden: []string{"**/testdata"}}
	files, _, err := tree.Files(t.Context(), call, "")
	if err != nil {
		t.Fatal(err)
	}
	counts, all := tally{rows: map[string]map[string]int{}}, slips()
	source.Each(t.Context(), files, func(ctx context.Context, doc source.Document) (any, error) {
		findings, err := check.Document(ctx, call, doc)
		counts.add(string(doc.Language), verdict(findings, err))
		switch verdict(findings, err) {
		case "broken":
			t.Error(describe(doc.Path, findings))
		case "doubted":
			t.Log(describe(doc.Path, findings[:1]))
		default:
			for _, s := range all {
				if seeded, ok := s.seed(doc); ok {
					counts.add(string(doc.Language)+", "+s.name, verdict(check.Document(ctx, call, seeded)))
				}
			}
		}
		return nil, nil
	})
	for _, row := range slices.Sorted(maps.Keys(counts.rows)) {
		t.Logf("%-28s %v", row, counts.rows[row])
	}
}

// seed makes the slip in about one file in ten, always the same ones.
func (s slip) seed(doc source.Document) (source.Document, bool) {
	random := rand.New(rand.NewPCG(uint64(len(doc.Text)), uint64(len(doc.Path))))
	if random.IntN(10) > 0 || !slices.Contains(strings.Fields(s.languages), string(doc.Language)) {
		return doc, false
	}
	places := s.match.FindAllStringSubmatchIndex(doc.Text, -1)
	if len(places) == 0 {
		return doc, false
	}
	at := places[random.IntN(len(places))]
	doc.Text = doc.Text[:at[0]] + string(s.match.ExpandString(nil, s.with, doc.Text, at)) + doc.Text[at[1]:]
	return doc, true
}

func verdict(findings []check.Finding, err error) string {
	switch {
	case err != nil:
		return "unchecked"
	case slices.ContainsFunc(findings, check.Finding.Proven):
		return "broken"
	case len(findings) > 0:
		return "doubted"
	}
	return "sound"
}

type tally struct {
	sync.Mutex
	rows map[string]map[string]int
}

func (t *tally) add(row, column string) {
	t.Lock()
	defer t.Unlock()
	if t.rows[row] == nil {
		t.rows[row] = map[string]int{}
	}
	t.rows[row][column]++
}

package outline

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/plugins/internal/language"
	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/plugins/outline/internal/symbol"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/sdktest"
	"example.com/bulkhead/sdk/tree"
)

// corpus returns a call whose workspace is the folder that BULKHEAD_CORPUS names.
func corpus(t testing.TB) *sdktest.Kit {
	t.Helper()
	if os.Getenv("BULKHEAD_CORPUS") == "" {
		t.Skip("set BULKHEAD_CORPUS to a folder of real code")
	}
	dir, err := filepath.EvalSymlinks(os.Getenv("BULKHEAD_CORPUS"))
	if err != nil {
		t.Fatal(err)
	}
	kit := sdktest.New(t, Plugin(), nil)
	kit.Call.Workspace, kit.Call.Hidden = dir, []string{"**/testdata"}
	return kit
}

type tag struct {
	Name, Path, Kind string
	Line             int
}

// ctags returns the functions and types that Universal Ctags finds.
func ctags(t testing.TB, call *sdk.Call, files []tree.File) (tags []tag) {
	t.Helper()
	if version, _ := exec.Command("ctags", "--version").Output(); !bytes.Contains(version, []byte("Universal")) {
		t.Skip("needs Universal Ctags")
	}
	var names strings.Builder
	for _, file := range files {
		names.WriteString(file.Path + "\n")
	}
	command := exec.Command("ctags", strings.Fields(`--output-format=json --fields=NFKn --sort=no --extras=-{anonymous} -L - -f -
		--languages=Go,Python,TypeScript,Java,Rust,C,C++,C#,Kotlin,Sh --kinds-Go=fistan --kinds-Python=cfm --kinds-TypeScript=fcigmaG
		--kinds-Java=acigm --kinds-Rust=sitgfPM --kinds-C=fgstu --kinds-C++=cfgstu --kinds-C#=cgimst --kinds-Kotlin=cimoT --kinds-Sh=f`)...)
	command.Dir, command.Stdin = call.Workspace, strings.NewReader(names.String())
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(output) {
		var found tag
		if err := json.Unmarshal(line, &found); err != nil {
			t.Fatal(err)
		}
		if found.Name != "<lambda>" {
			tags = append(tags, found)
		}
	}
	return tags
}

// TestCorpus counts the functions and types of Universal Ctags that Outline has
// under the same name, on the same line or the next (C often wraps before the name).
func TestCorpus(t *testing.T) {
	call := corpus(t).Call
	files, _, err := tree.Files(t.Context(), call, "")
	if err != nil {
		t.Fatal(err)
	}
	found := map[string][]symbol.Symbol{}
	for _, outcome := range source.Each(t.Context(), files, func(ctx context.Context, doc source.Document) ([]symbol.Symbol, error) {
		if !doc.Language.IsCode() {
			return nil, nil
		}
		return symbol.Find(ctx, doc)
	}) {
		found[outcome.Path] = outcome.Value
	}
	total, agreed, inFolder := map[language.Language]int{}, map[language.Language]int{}, map[language.Language]int{}
	for _, theirs := range ctags(t, call, files) {
		lang := language.ByName(theirs.Path)
		total[lang]++
		if !holds(found[theirs.Path], theirs) {
			t.Logf("only in ctags: %s:%d %s %s", theirs.Path, theirs.Line, theirs.Kind, theirs.Name)
			continue
		}
		if agreed[lang]++; holds(symbol.Major(found[theirs.Path]), theirs) {
			inFolder[lang]++
		}
	}
	for _, lang := range slices.Sorted(maps.Keys(total)) {
		share := 100 * float64(agreed[lang]) / float64(total[lang])
		t.Logf("%s: %.1f%% of %d; %.1f%% in a folder's outline", lang, share, total[lang], 100*float64(inFolder[lang])/float64(total[lang]))
		if share < 95 && slices.Contains([]language.Language{language.Go, language.Python, language.TypeScript, language.Java, language.Rust}, lang) {
			t.Errorf("%s agrees on less than 95%%", lang)
		}
	}
}

func holds(symbols []symbol.Symbol, theirs tag) bool {
	return slices.ContainsFunc(symbols, func(s symbol.Symbol) bool {
		return bare(s.Name) == bare(theirs.Name) && (s.Line == theirs.Line || s.Line == theirs.Line+1) || holds(s.Members, theirs)
	})
}

// bare drops what the two spell differently: qualifiers, type arguments and an operator's sign.
func bare(name string) string {
	if strings.Contains(name, "operator") {
		return "operator"
	}
	name, _, _ = strings.Cut(name[strings.LastIndexAny(name, ":.")+1:], "<")
	return name
}

// BenchmarkCorpus times a call with the largest budget, a search of every file
// for a common name, and Universal Ctags on the same files.
func BenchmarkCorpus(b *testing.B) {
	kit := corpus(b)
	kit.Call.Budget = sdk.Budget{Window: 1 << 20, Bytes: 1 << 20}
	for name, args := range map[string]arguments{"folder": {}, "pattern": {Pattern: "parse"}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				kit.Run("Outline", args)
			}
		})
	}
	b.Run("ctags", func(b *testing.B) {
		for b.Loop() {
			files, _, _ := tree.Files(b.Context(), kit.Call, "")
			ctags(b, kit.Call, files)
		}
	})
}

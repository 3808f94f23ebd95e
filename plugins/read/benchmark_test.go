package read_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/bulkhead/plugins/read"
	"example.com/bulkhead/sdk/sdktest"
)

// project copies Go's own sources until there are 50,000 files.
func project(b *testing.B) *sdktest.Kit {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Skip("needs Go's sources:", err)
	}
	sources := os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))
	kit := sdktest.New(b, read.Plugin(), map[string]string{".ignore": "*.o\n/build/\nnode_modules\n"})
	for round, files := 0, 0; files < 50_000; round++ {
		err := fs.WalkDir(sources, ".", func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || files == 50_000 {
				return err
			}
			if content, err := fs.ReadFile(sources, path); err == nil {
				kit.SetFile(fmt.Sprintf("copy%d/%s", round, path), string(content))
				files++
			}
			return nil
		})
		if err != nil || files == 0 {
			b.Skip("needs Go's sources:", err)
		}
	}
	return kit
}

// BenchmarkGrepBesideRipgrep alternates the two, and reports the median of Grep's
// time divided by ripgrep's.
func BenchmarkGrepBesideRipgrep(b *testing.B) {
	if _, err := exec.LookPath("rg"); err != nil {
		b.Skip("needs ripgrep")
	}
	kit := project(b)
	for _, c := range []struct{ name, pattern, flag string }{
		{"literal", "ErrUnexpectedEOF", "-s"},
		{"common-literal", "return nil", "-s"},
		{"ignore-case", "deadline exceeded", "-i"},
		{"regexp", `func \(\w+ \*?\w+\) Close\(`, "-s"},
		{"alternatives", `TODO|FIXME|XXX`, "-s"},
		{"no-literal", `[A-Z]{6}[0-9]{3}`, "-s"},
	} {
		b.Run(c.name, func(b *testing.B) {
			var ratios []float64
			for b.Loop() {
				start := time.Now()
				if got := kit.Run("Grep", object{"pattern": c.pattern, "ignore_case": c.flag == "-i"}); !strings.HasPrefix(got.Text, "copy0/") {
					b.Fatal(got.Text)
				}
				ours := time.Since(start)
				b.StopTimer()
				if _, err := exec.Command("rg", "--no-config", "-n", c.flag, c.pattern, kit.Call.Workspace).Output(); err != nil {
					b.Fatal(err)
				}
				ratios = append(ratios, float64(ours)/float64(time.Since(start)-ours))
				b.StartTimer()
			}
			slices.Sort(ratios)
			b.ReportMetric(ratios[len(ratios)/2], "x-ripgrep")
		})
	}
}

// BenchmarkLargeFile reads the end of a 100 MB file, and searches it.
func BenchmarkLargeFile(b *testing.B) {
	for _, form := range []struct{ name, charset, newline string }{{"lines", "utf-8", "\n"}, {"one-line", "utf-8", " "}, {"cp949", "euc-kr", "\r\n"}} {
		line := sdktest.Encode(b, form.charset, "value = compute(alpha, beta) # 설정 파일을 읽는다"+form.newline)
		kit := sdktest.New(b, read.Plugin(), map[string]string{"a": strings.Repeat(line, 100e6/len(line)) + "needle"})
		for tool, args := range map[string]string{"Read": `{"file_path":"a","offset":-2}`, "Grep": `{"pattern":"NEEDLE","ignore_case":true}`} {
			b.Run(form.name+"/"+tool, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if got := kit.Run(tool, args); got.Failed {
						b.Fatal(got.Text)
					}
				}
			})
		}
	}
}

package outline

import (
	"cmp"
	"context"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"example.com/bulkhead/plugins/internal/language"
	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/sdk/tree"
)

const (
	// headSize is how far into a file imports are looked for.
	headSize = 8 << 10
	// sampleSize is how many files' imports are enough to tell which are most imported.
	sampleSize = 10_000
	// checkout is how much newer than the rest a file must be to count as changed:
	// a fresh clone gives every file a slightly different time.
	checkout = time.Minute
)

type candidate struct {
	tree.File
	// order is the place by path, which breaks ties.
	order, depth int
	modified     time.Time
	size         int64
	// imports are the words in the file's import lines.
	imports []string
	uses    float64
	// aside is set for tests, documents and data.
	aside bool
	taken bool
}

// rank orders files by taking in turn the most imported and the most recently changed.
func rank(ctx context.Context, files []tree.File) []tree.File {
	if len(files) < 2 {
		return files
	}
	used := make([]*candidate, len(files))
	stride := 1 + (len(files)-1)/sampleSize
	source.InParallel(len(files), func(i int) {
		used[i] = inspect(ctx, files[i], i%stride == 0)
		used[i].order = i
	})
	countUses(used)
	slices.SortFunc(used, byUse)
	recent := slices.Clone(used)
	slices.SortFunc(recent, func(a, b *candidate) int { return cmp.Or(b.modified.Compare(a.modified), byUse(a, b)) })
	usual := recent[len(recent)/2].modified.Add(checkout)

	ranked := make([]tree.File, 0, len(files))
	take := func(c *candidate) {
		if !c.taken {
			ranked, c.taken = append(ranked, c.File), true
		}
	}
	for i := range used {
		if recent[i].modified.After(usual) {
			take(recent[i])
		}
		take(used[i])
	}
	return ranked
}

func byUse(a, b *candidate) int {
	return cmp.Or(cmp.Compare(b.uses, a.uses), a.depth-b.depth, cmp.Compare(b.size, a.size), a.order-b.order)
}

func inspect(ctx context.Context, file tree.File, sampled bool) *candidate {
	isCode := language.ByName(file.Path).IsCode()
	c := &candidate{File: file, depth: strings.Count(file.Path, "/"), aside: !isCode || isTest(file.Path)}
	if ctx.Err() != nil {
		return c
	}
	if info, err := os.Stat(file.Abs); err == nil {
		c.modified, c.size = info.ModTime(), info.Size()
	}
	if isCode && sampled {
		head, _ := source.Head(file, headSize) // an unreadable file is listed when its turn comes
		c.imports = importedWords(string(head))
	}
	return c
}

func isTest(name string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("/._-", r) }), func(word string) bool {
		return word == "test" || word == "tests" || word == "spec" || word == "testdata" || strings.HasSuffix(word, "Test")
	})
}

// importedWords is the same for every language: a rough count is enough to rank by.
func importedWords(head string) (words []string) {
	for line := range strings.Lines(head) {
		line = strings.TrimSpace(line)
		first, _, _ := strings.Cut(strings.TrimPrefix(line, "pub "), " ")
		isGoImport := strings.HasPrefix(line, `"`) && strings.HasSuffix(line, `"`) && first == line
		if isGoImport || slices.Contains([]string{"import", "from", "use", "using", "#include", "source"}, first) ||
			strings.Contains(line, "require(") || strings.Contains(line, "} from ") {
			words = append(words, strings.FieldsFunc(line, func(r rune) bool {
				return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
			})...)
		}
	}
	slices.Sort(words)
	words = slices.Compact(words)
	for i, word := range words {
		words[i] = strings.Clone(word) // lets go of the head
	}
	return words
}

// countUses shares the imports of a name among the folders that have something of that name.
func countUses(candidates []*candidate) {
	imports, sharers, seen := map[string]float64{}, map[string]float64{}, map[[2]string]bool{}
	for _, c := range candidates {
		for _, word := range c.imports {
			imports[word]++
		}
	}
	for _, c := range candidates {
		if name := c.importName(); !c.aside && imports[name] > 0 {
			if place := [2]string{path.Dir(c.Path), name}; !seen[place] {
				seen[place] = true
				sharers[name]++
			}
		}
	}
	for _, c := range candidates {
		if c.uses = -1; !c.aside {
			name := c.importName()
			c.uses = imports[name] / max(sharers[name], 1)
		}
	}
}

// importName is the word by which other files import this one.
func (c *candidate) importName() string {
	stem, _, _ := strings.Cut(path.Base(c.Path), ".")
	if lang := language.ByName(c.Path); lang == language.Go || lang == language.CSharp || stem == "index" || stem == "__init__" || stem == "mod" {
		return path.Base(path.Dir(c.Path))
	}
	return stem
}

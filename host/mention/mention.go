// Package mention finds the source files that a request is about. A small model
// edits a file that it has not read as readily as one that it has, so it is handed them.
package mention

import (
	"context"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/tree"
)

const (
	// maxProject is how many files are looked through before that delays the request.
	maxProject = 3000
	// maxShared is how many files a word may point to and still mean something.
	maxShared = 2
	// leastWord keeps out "add", "run" and "fix", which many projects define.
	leastWord = 4

	// Data and prose are never among these: they are private more often than code is.
	code     = ".c .cc .cjs .cpp .cs .go .h .hpp .java .js .jsx .kt .lua .mjs .php .py .rb .rs .sh .swift .ts .tsx"
	settings = ".css .html .json .toml .yaml .yml"
)

var (
	pathPattern = compile(`[\w./-]*\w\.\w+`)
	wordPattern = compile(`\w+`)
	definition  = compile(`\b(?:class|def|enum|fn|fun|func(?: \([^)]*\))?|function|interface|struct|trait|type) +(\w+)`)
	prohibition = compile(`(?i)(?:n['’]t|\b(?:not|never|no|without|avoid))\s+(?:\w+\s+){0,2}(?:read|open|look|view|see|send|shar|access)|` +
		`\b(?:ignore|private|confidential)\b|(?:읽|열|보)지\s*(?:마|말|않)`)
)

func compile(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Files returns the paths of the files that a request names. If it names none, they are
// those that are called, or that define, one of its words. Each has at most maxBytes, and
// may be read under call's rules. A request that keeps anything from being read gets none.
func Files(ctx context.Context, call *sdk.Call, request string, maxBytes int) []string {
	if prohibition().MatchString(request) {
		return nil
	}
	names := slices.DeleteFunc(pathPattern().FindAllString(request, -1), func(name string) bool { return !isOneOf(name, code+" "+settings) })
	files, err := list(ctx, call)
	if err != nil {
		files = lookUp(call, names)
	}
	found := index{}
	for _, file := range files {
		switch {
		case strings.Contains("/"+file.Path, "/.") || !isShort(file, maxBytes):
		case len(names) > 0:
			found.add(file.Path, file.Path, "./"+file.Path, path.Base(file.Path))
		case isOneOf(file.Path, code):
			found.add(file.Path, wordsOf(file)...)
		}
	}
	if len(names) == 0 {
		names = slices.DeleteFunc(wordPattern().FindAllString(request, -1), func(word string) bool { return len(word) < leastWord })
	}
	return found.find(names)
}

// list returns the project's source files in order. It fails if there are too many files.
func list(ctx context.Context, call *sdk.Call) (files []tree.File, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var mu sync.Mutex
	visited := 0
	_, err = tree.Walk(ctx, call, "", func(file tree.File) {
		mu.Lock()
		defer mu.Unlock()
		if visited++; visited > maxProject {
			stop()
		} else if isOneOf(file.Path, code+" "+settings) {
			files = append(files, file)
		}
	})
	slices.SortFunc(files, func(a, b tree.File) int { return strings.Compare(a.Path, b.Path) })
	return files, err
}

// lookUp cannot tell what is ignored, so it leaves out settings, which may be for a reason.
func lookUp(call *sdk.Call, names []string) (files []tree.File) {
	for _, name := range names {
		if file, _, err := tree.Stat(call, name); err == nil && isOneOf(file.Path, code) {
			files = append(files, file)
		}
	}
	return files
}

func isOneOf(name, extensions string) bool {
	return path.Ext(name) != "" && strings.Contains(extensions+" ", strings.ToLower(path.Ext(name))+" ")
}

// isShort also leaves out links, whose names say nothing of what they lead to.
func isShort(file tree.File, maxBytes int) bool {
	info, err := os.Lstat(file.Abs)
	return err == nil && info.Mode().IsRegular() && info.Size() <= int64(maxBytes)
}

// wordsOf returns a file's name without its extension, and the names that it defines.
func wordsOf(file tree.File) []string {
	words := []string{strings.TrimSuffix(path.Base(file.Path), path.Ext(file.Path))}
	content, _ := os.ReadFile(file.Abs) // What cannot be read defines nothing.
	for _, match := range definition().FindAllSubmatch(content, -1) {
		words = append(words, string(match[1]))
	}
	return words
}

// index holds the files that each word points to.
type index map[string][]string

func (x index) add(file string, words ...string) {
	for _, word := range words {
		if files := x[word]; len(files) == 0 || files[len(files)-1] != file {
			x[word] = append(files, file)
		}
	}
}

func (x index) find(words []string) (files []string) {
	for _, word := range words {
		for _, file := range x[word] {
			if len(x[word]) <= maxShared && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files
}

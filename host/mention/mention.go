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

	"golang.org/x/text/unicode/norm"

	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
	"example.com/bulkhead/sdk/tree"
)

const (
	// maxProject is how many files are looked through before that delays the request.
	maxProject = 3000
	// maxShared is how many files a word may point to and still mean something.
	maxShared = 2
	// leastWord keeps out "add", "run" and "fix", which many projects define.
	leastWord = 4

	code = ".c .cc .cjs .cpp .cs .css .go .h .hpp .java .js .jsx .kt .lua .mjs .php .py .rb .rs .sh .swift .ts .tsx"
	// These are never handed over: they are private more often than code is.
	other = ".csv .html .ini .json .md .sql .toml .txt .xml .yaml .yml"
)

var (
	pathPattern = compile("[\"'`]([^\"'`\n]+\\.\\w+)[\"'`]|" + `([\pL\pM\pN_./\\-]+\.\w+)`)
	wordPattern = compile(`\w+`)
	definition  = compile(`\b(?:class|def|enum|fn|fun|func(?: \([^)]*\))?|function|interface|struct|trait|type) +(\w+)`)
	// The masker knows a secret only by its form. A file that so much as speaks of one is left to Read.
	secretTalk = compile(`(?i)secret|passw|passphrase|pwd|credential|token|private.?key|(?:api|access|auth|licen[cs]e).?key|_key\b|_pass\b`)
	secretPath = compile(`(?i)conf|setting|env|local|private|key|cred|auth|(?:^|/)\.`)
)

func compile(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Files returns the paths of the source files that a request names. If it names no file, they
// are those that are called, or that define, one of its words. Each has at most maxBytes, may
// be read under call's rules, and shows no sign of holding settings or secrets.
func Files(ctx context.Context, call *sdk.Call, request string, maxBytes int) []string {
	names := named(call, request)
	files, err := list(ctx, call)
	if err != nil {
		files = lookUp(call, names)
	}
	found := index{}
	for _, file := range files {
		if len(names) > 0 {
			name := norm.NFC.String(file.Path)
			found.add(file, name, path.Base(name))
		} else {
			found.add(file, wordsOf(file, maxBytes)...)
		}
	}
	if len(names) == 0 {
		names = slices.DeleteFunc(wordPattern().FindAllString(request, -1), func(word string) bool { return len(word) < leastWord })
	}
	var harmless []string
	for _, file := range found.find(names) {
		if source := sourceOf(file, maxBytes); source != "" && !secretPath().MatchString(file.Path) && !secretTalk().MatchString(file.Path+"\n"+source) {
			harmless = append(harmless, file.Path)
		}
	}
	return harmless
}

// named returns the names of files in a request, whether or not they exist.
func named(call *sdk.Call, request string) (names []string) {
	for _, match := range pathPattern().FindAllStringSubmatch(norm.NFC.String(request), -1) {
		if name := match[1] + match[2]; isOneOf(name, code+" "+other) {
			names = append(names, path.Clean(call.Relative(name)))
		}
	}
	return names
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
		} else if isOneOf(file.Path, code) {
			files = append(files, file)
		}
	})
	slices.SortFunc(files, func(a, b tree.File) int { return strings.Compare(a.Path, b.Path) })
	return files, err
}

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

// sourceOf returns nothing for a long file, or for a link, whose name says nothing of what it leads to.
func sourceOf(file tree.File, maxBytes int) string {
	if info, err := os.Lstat(file.Abs); err != nil || !info.Mode().IsRegular() || info.Size() > int64(maxBytes) {
		return ""
	}
	content, _ := os.ReadFile(file.Abs)
	source, _, _ := text.Decode(content)
	return source
}

// wordsOf returns a file's name without its extension, and the names that it defines.
func wordsOf(file tree.File, maxBytes int) []string {
	words := []string{strings.TrimSuffix(path.Base(file.Path), path.Ext(file.Path))}
	for _, match := range definition().FindAllStringSubmatch(sourceOf(file, maxBytes), -1) {
		words = append(words, match[1])
	}
	return words
}

// index holds the files that each word points to.
type index map[string][]tree.File

func (x index) add(file tree.File, words ...string) {
	for _, word := range words {
		if files := x[word]; len(files) == 0 || files[len(files)-1] != file {
			x[word] = append(files, file)
		}
	}
}

func (x index) find(words []string) (files []tree.File) {
	for _, word := range words {
		for _, file := range x[word] {
			if len(x[word]) <= maxShared && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files
}

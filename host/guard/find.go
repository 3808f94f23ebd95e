package guard

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func (j *judge) find(args []string) {
	for len(args) > 0 && oneOf(args[0], "-H -L -P") {
		args = args[1:]
	}
	var roots, tests []string
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && !oneOf(args[0], "( !") {
		roots, args = append(roots, args[0]), args[1:]
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	removes := false
	for len(args) > 0 {
		word := args[0]
		switch args = args[1:]; {
		case word == "-delete":
			removes = true
		case oneOf(word, "-exec -execdir -ok -okdir"):
			end := slices.IndexFunc(args, func(arg string) bool { return arg == ";" || arg == "+" })
			if end < 0 {
				end = len(args)
			}
			command := args[:end]
			removes = removes || len(command) > 0 && oneOf(filepath.Base(command[0]), "rm unlink shred") && slices.Contains(command, "{}")
			j.apart(func() { j.inner(substitute(command, "{}", unknown+"FILE")) })
			args = args[min(end+1, len(args)):]
		default:
			tests = append(tests, word)
		}
	}
	if removes {
		j.findAndRemove(roots, tests)
	}
}

func (j *judge) findAndRemove(roots, tests []string) {
	plain := strings.NewReplacer("-type f", "", "-depth", "", "-mindepth 1", "", "-print", "").Replace(strings.Join(tests, " "))
	if strings.TrimSpace(plain) == "" {
		j.remove(roots, true)
		return
	}
	j.concern(deletes)
	if slices.Contains(tests, "-empty") {
		return
	}
	for _, root := range roots {
		if abs := j.resolve(root); abs != "" {
			j.remove(j.matches(abs, root, tests), true)
		}
	}
}

// matches lists what find may pick below a folder, which the command calls root.
func (j *judge) matches(dir, root string, tests []string) (found []string) {
	maxLevel := -1
	if i := slices.Index(tests, "-maxdepth"); i >= 0 && i+1 < len(tests) {
		maxLevel, _ = strconv.Atoi(tests[i+1]) // find refuses any other word, and removes nothing.
	}
	seen := 0
	_ = filepath.WalkDir(dir, func(abs string, entry fs.DirEntry, err error) error {
		if seen++; err != nil || seen > budget/4 || !j.spend(len(tests)/16+seen%2) {
			return fs.SkipAll
		}
		rest := filepath.ToSlash(abs[len(dir):])
		e := evaluation{words: tests, path: strings.TrimSuffix(root, "/") + rest, dir: entry.IsDir()}
		picked := e.or()
		// A folder that only perhaps matches says less than its files do.
		removed := picked == yes && !e.pruned || picked == perhaps && !e.dir
		if removed && rest != "" {
			found = append(found, abs)
		}
		if e.dir && (removed && rest != "" || e.pruned || strings.Count(rest, "/") == maxLevel) {
			return fs.SkipDir
		}
		return nil
	})
	return found
}

// truth has a middle value for the tests that are not followed, such as -mtime.
type truth int

const (
	no truth = iota
	perhaps
	yes
)

// An evaluation applies find's expression to one file.
type evaluation struct {
	words  []string
	path   string
	dir    bool
	pruned bool
}

func (e *evaluation) peek(list string) bool { return len(e.words) > 0 && oneOf(e.words[0], list) }

func (e *evaluation) next() (word string) {
	if len(e.words) > 0 {
		word, e.words = e.words[0], e.words[1:]
	}
	return word
}

func (e *evaluation) or() truth {
	result := e.and()
	for e.peek("-o -or") {
		e.next()
		result = max(result, e.and())
	}
	return result
}

func (e *evaluation) and() truth {
	result := yes
	for len(e.words) > 0 && !e.peek("-o -or )") {
		// Only before -o does -prune keep a folder from the action.
		if e.peek("-prune") && len(e.words) > 1 && result == yes {
			e.pruned = true
		}
		result = min(result, e.test())
	}
	return result
}

func (e *evaluation) test() truth {
	is := func(holds bool) truth {
		if holds {
			return yes
		}
		return no
	}
	// In find's patterns a star also matches a slash.
	like := func(pattern, text string) truth {
		matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(text, "/", "\x00"))
		return is(matched)
	}
	switch word := e.next(); word {
	case "(":
		defer e.next()
		return e.or()
	case "!", "-not":
		return yes - e.test()
	case "-name":
		return like(e.next(), path.Base(e.path))
	case "-iname":
		return like(strings.ToLower(e.next()), strings.ToLower(path.Base(e.path)))
	case "-path", "-wholename":
		return like(e.next(), e.path)
	case "-type":
		kind := e.next()
		if kind == "l" {
			return no
		}
		return is(e.dir == (kind == "d"))
	case "-maxdepth", "-mindepth":
		e.next()
		return yes
	case "-a", "-and", "-prune", "-depth", "-print", "-print0", "-xdev":
		return yes
	}
	return perhaps
}

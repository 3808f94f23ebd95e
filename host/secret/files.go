package secret

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/bulkhead/host/stamp"
)

const (
	// The nearest folders come first, so these limits cost only the deepest.
	maxFolders = 20_000
	maxFile    = 1 << 20
	maxLearnt  = 16 << 20
	// telltaleLine is the length from which a line is unlikely to stand in other files too.
	telltaleLine = 20
	// A walk is good for walkShare times as long as it took, up to longestRest.
	walkShare   = 20
	longestRest = 500 * time.Millisecond
)

// A scanner remembers what it saw, so that a second look is one stat a folder.
type scanner struct {
	lock sync.Mutex
	// seen holds, for each set of hidden globs, the entries of folders that are worth a look.
	seen   map[string]*stamp.Cache[[]place]
	learnt int
	// walks holds the last of each workspace.
	walks map[string]walk
}

func newScanner() scanner {
	return scanner{seen: map[string]*stamp.Cache[[]place]{}, walks: map[string]walk{}}
}

type walk struct {
	files []place
	// stale is when new files should be looked for again.
	stale time.Time
}

// A place is a file or folder, relative to the workspace.
type place struct {
	rel         string
	dir, hidden bool
}

// LearnFiles learns the values of secret-like names in the workspace's .env
// files, and the values and lines of the files that match the hidden globs.
// The first call walks the workspace; later ones read only what has changed.
func (m *Masker) LearnFiles(workspace string, hidden []string) {
	s := &m.files
	s.lock.Lock()
	defer s.lock.Unlock()
	began := time.Now()
	files := m.visit(workspace, hidden, []place{{rel: ".", dir: true}})
	s.walks[workspace] = walk{files: files, stale: time.Now().Add(min(walkShare*time.Since(began), longestRest))}
}

// RefreshFiles is LearnFiles for when Bulkhead has changed no file since. It reads
// the files that it knows again if they changed, but in a large tree it looks for new
// ones less often than a fast model takes steps. Rules that hide files get no such rest.
func (m *Masker) RefreshFiles(workspace string, hidden []string) {
	s := &m.files
	s.lock.Lock()
	last := s.walks[workspace]
	resting := len(hidden) == 0 && time.Now().Before(last.stale)
	if resting {
		m.visit(workspace, nil, slices.Clone(last.files))
	}
	s.lock.Unlock()
	if !resting {
		m.LearnFiles(workspace, hidden)
	}
}

// visit learns from places and all below them, and returns the files among them.
func (m *Masker) visit(workspace string, hidden []string, queue []place) (files []place) {
	s, rules, folders := &m.files, strings.Join(hidden, "\x00"), 0
	if s.seen[rules] == nil {
		s.seen[rules] = &stamp.Cache[[]place]{}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		if !p.dir {
			files = append(files, p)
		} else if folders++; folders > maxFolders {
			continue
		}
		abs := filepath.Join(workspace, p.rel)
		queue = append(queue, s.seen[rules].Get(abs, func() []place {
			if p.dir {
				return worthALook(abs, p, hidden)
			}
			if !p.hidden || s.learnt < maxLearnt {
				s.learnt += m.learnFile(abs, p.hidden)
			}
			return nil
		})...)
	}
	return files
}

func worthALook(abs string, folder place, hidden []string) (places []place) {
	entries, _ := os.ReadDir(abs) // Tools cannot read it either.
	for _, entry := range entries {
		name := entry.Name()
		p := place{rel: path.Join(folder.rel, name), dir: entry.IsDir(), hidden: folder.hidden}
		p.hidden = p.hidden || slices.ContainsFunc(hidden, func(glob string) bool { return doublestar.MatchUnvalidated(glob, p.rel) })
		// A hidden link to a folder is followed; maxFolders ends a loop.
		if p.hidden && !folder.hidden && entry.Type() == fs.ModeSymlink {
			info, err := os.Stat(filepath.Join(abs, name))
			p.dir = err == nil && info.IsDir()
		}
		if p.hidden || p.dir && !oneOf(name, ".git node_modules .venv venv __pycache__ target") || !p.dir && isEnvFile(name) {
			places = append(places, p)
		}
	}
	return places
}

// isEnvFile leaves out the samples that projects commit.
func isEnvFile(name string) bool {
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	sample := slices.ContainsFunc(parts, func(part string) bool { return oneOf(part, "example sample template dist") })
	return !sample && (strings.HasPrefix(strings.ToLower(name), ".env") || strings.EqualFold(path.Ext(name), ".env"))
}

// readStart returns the first part of an ordinary text file.
func readStart(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(transform.NewReader(io.LimitReader(f, maxFile), unicode.BOMOverride(transform.Nop)))
	if slices.Contains(text, 0) {
		return ""
	}
	return string(text)
}

// learnFile returns how much it read.
func (m *Masker) learnFile(file string, hidden bool) int {
	text := readStart(file)
	env := isEnvFile(filepath.Base(file))
	// Any line may be the secret in a file as short as a saved password.
	short := strings.Count(text, "\n") <= 3
	for rest := text; rest != ""; {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		line = strings.TrimSpace(line)
		name, value, sign := splitPair(line)
		if quote := value[:min(1, len(value))]; env && oneOf(quote, `" '`) && strings.Count(value, quote) == 1 {
			more, _, _ := strings.Cut(rest[:min(len(rest), 4*maxValue)], quote)
			value += "\n" + more + quote
		}
		pair := name != "" && (env || secretName(name) || sign == '=' && count(name, isLower) == 0)
		switch {
		case pair:
			m.learnPair(name, unquote(value), hidden)
		case !hidden, strings.HasPrefix(line, "-----"):
		case env && strings.HasPrefix(line, "#"): // It was copied from the project's sample.
		case len(line) >= telltaleLine, short && len(line) >= anchor+2, random(line):
			m.learn("", line)
		}
		if value = unquote(value); hidden && random(value) {
			m.Learn(value)
		}
	}
	return len(text)
}

// splitPair reads NAME=value, name: value or "name": "value", also when commented out.
func splitPair(line string) (name, value string, sign byte) {
	line = strings.TrimPrefix(strings.TrimLeft(line, "# "), "export ")
	i := strings.IndexAny(line, "=:")
	if i < 0 {
		return "", "", 0
	}
	name = strings.Trim(line[:i], " \t\"'")
	if count(name, isToken)+strings.Count(name, ".") < len(name) {
		return "", "", 0
	}
	return name, strings.TrimSpace(line[i+1:]), line[i]
}

// unquote returns a value as it is written, without quotes or a comment.
func unquote(value string) string {
	if quote := value[:min(1, len(value))]; oneOf(quote, `" '`) {
		for i := 1; i < len(value); i++ {
			if value[i] == quote[0] && value[i-1] != '\\' {
				return value[1:i]
			}
		}
	}
	value, _, _ = strings.Cut(value, " #")
	return strings.TrimSpace(value)
}

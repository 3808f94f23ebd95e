package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/sdk/paths"
)

// maxAttachment is more text than any window holds, and the largest image that servers take.
const maxAttachment = 20 << 20

var errHidden = errors.New("a deny rule hides it from the model")

var mentionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^@(?:"([^"\n]+)"|(\S+))`) })

// Attach makes a request of the person's words and what they name as @path or
// @"a path": text files, images and folders that tools could read too. A word that
// names nothing, such as a decorator, is left alone. It also returns what it attached.
func (s *Session) Attach(ctx context.Context, words string) (input agent.Input, attached []string, err error) {
	input.Text = words
	for _, word := range mentions(words) {
		if name := s.mentioned(word); name != "" && !slices.Contains(attached, name) {
			attached = append(attached, name)
		}
	}
	var enclosures []Enclosure
	for _, name := range attached {
		enclosures = append(enclosures, Enclosure{Name: name, Path: name})
	}
	err = s.encloseAll(ctx, &input, enclosures, func(name string, err error) error { return fmt.Errorf("cannot attach %s: %w", name, err) })
	if err != nil {
		return input, nil, err
	}
	return input, attached, nil
}

// mentions returns what follows each @ that begins a word, once. A pattern that said so
// would be tried at every byte of a long paste.
func mentions(words string) (found []string) {
	seen := map[string]bool{}
	for at := 0; ; {
		next := strings.IndexByte(words[at:], '@')
		if next < 0 {
			return found
		}
		start := at + next
		if at = start + 1; start > 0 && !strings.ContainsAny(words[start-1:start], " \t\n\f\r(") {
			continue
		}
		if match := mentionPattern().FindStringSubmatch(words[start:]); match != nil {
			at = start + len(match[0])
			if word := match[1] + match[2]; !seen[word] {
				seen[word], found = true, append(found, word)
			}
		}
	}
}

// mentioned finds the path in a word, which may end in punctuation or a Korean particle.
func (s *Session) mentioned(word string) string {
	bare := strings.TrimRight(word, `.,;:!?)'"`)
	for _, name := range []string{word, bare, strings.TrimRightFunc(bare, func(r rune) bool { return '가' <= r && r <= '힣' })} {
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			name = filepath.Join(s.Dirs.Home, rest)
		}
		if abs, err := paths.Resolve(s.Root.Dir(), name); err == nil && name != "" {
			if _, err := os.Stat(abs); err == nil {
				return name
			}
		}
	}
	return ""
}

// locate applies the rules that tools read under. The root is the granted folder that holds name.
func (s *Session) locate(name string) (root *os.Root, rel string, err error) {
	abs, err := paths.Resolve(s.Root.Dir(), name)
	if err != nil {
		return nil, "", err
	}
	for _, dir := range s.gate.Pool.Readable {
		if rel, ok := paths.Within(dir, abs); ok {
			if dir == s.Root.Dir() && s.gate.Hides(rel) {
				return nil, "", errHidden
			}
			root, err = os.OpenRoot(dir)
			return root, rel, err
		}
	}
	return nil, "", errors.New("it is outside the workspace; copy it in, or start with --allow-read")
}

// contentOf returns a file's bytes, or the names in a folder.
func (s *Session) contentOf(name string) ([]byte, error) {
	root, rel, err := s.locate(name)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	switch info, err := root.Stat(rel); {
	case err != nil:
		return nil, err
	case info.IsDir():
		return []byte(strings.Join(s.entries(root.FS(), root.Name(), rel), "\n")), nil
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	case info.Size() > maxAttachment:
		return nil, fmt.Errorf("it is larger than %d MiB; name it without the @, and the model can search it", maxAttachment>>20)
	}
	file, err := root.Open(rel)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxAttachment))
}

// entries names what is in a folder below dir and not hidden. Folders end in a slash.
func (s *Session) entries(files fs.FS, dir, rel string) []string {
	all, _ := fs.ReadDir(files, rel)
	var names []string
	for _, entry := range all {
		if dir == s.Root.Dir() && s.gate.Hides(path.Join(rel, entry.Name())) {
			continue
		}
		if entry.IsDir() {
			names = append(names, entry.Name()+"/")
		} else {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Attachable names what could be attached from a folder. It is safe to call at any time.
func (s *Session) Attachable(dir string) []string {
	root, rel, err := s.locate(path.Clean(dir))
	if err != nil {
		return nil
	}
	defer root.Close()
	// A root would look at every entry, and these names reach only the person.
	return s.entries(os.DirFS(root.Name()), root.Name(), rel)
}

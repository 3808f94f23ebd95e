package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/prompt"
	"example.com/bulkhead/host/tokens"
	"example.com/bulkhead/sdk/paths"
	"example.com/bulkhead/sdk/text"
)

// maxAttachment is more text than any window holds, and the largest image that servers take.
const maxAttachment = 20 << 20

var mentionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[\s(])@(?:"([^"\n]+)"|(\S+))`) })

// Attach makes a request of the person's words and what they name as @path or
// @"a path": text files, images and folders that tools could read too. A word that
// names nothing, such as a decorator, is left alone. It also returns what it attached.
func (s *Session) Attach(ctx context.Context, words string) (input agent.Input, attached []string, err error) {
	input.Text = words
	for _, match := range mentionPattern().FindAllStringSubmatch(words, -1) {
		if name := s.mentioned(match[1] + match[2]); name != "" && !slices.Contains(attached, name) {
			attached = append(attached, name)
		}
	}
	if len(attached) == 0 {
		return input, nil, nil
	}
	connected, err := s.link(ctx, s.Server())
	if err != nil {
		return input, nil, err
	}
	s.Secrets.LearnFiles(s.Root.Dir(), s.gate.Rules.Hidden())
	info := connected.client.Info()
	for _, name := range attached {
		if err := s.attach(&input, name, info.Vision, prompt.ResultLimit(info.Window, len(attached))); err != nil {
			return input, nil, fmt.Errorf("cannot attach %s: %w", name, err)
		}
	}
	input.Attached = strings.TrimSpace(input.Attached)
	return input, attached, nil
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
				return nil, "", errors.New("a deny rule hides it from the model")
			}
			root, err = os.OpenRoot(dir)
			return root, rel, err
		}
	}
	return nil, "", errors.New("it is outside the workspace; copy it in, or start with --allow-read")
}

func (s *Session) attach(input *agent.Input, name string, vision bool, limit int) error {
	content, err := s.contentOf(name)
	if err != nil {
		return err
	}
	kind := http.DetectContentType(content)
	if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		if !vision {
			return errors.New("this model cannot see images")
		}
		input.Images = append(input.Images, model.Image{MediaType: kind, Data: content})
		return nil
	}
	decoded, _, err := text.Decode(content)
	if err != nil || kind == "application/pdf" {
		return errors.New("it is neither text nor an image; name it without the @, and the model can read it with a tool")
	}
	// Masking comes first, since half of a secret is not recognised.
	whole := s.Secrets.Mask(strings.ReplaceAll(decoded, "\r\n", "\n"))
	shown := tokens.Cut(whole, limit, tokens.Text)
	if shown != whole {
		s.emit(event.Event{Type: event.Notice, Text: name + " is too long for the window, so the model gets only its start and end."})
	}
	input.Attached += fmt.Sprintf("<attached path=%q>\n%s\n</attached>\n\n", name, strings.TrimRight(shown, "\n"))
	return nil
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
		return []byte(strings.Join(s.entries(root, rel), "\n")), nil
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

// entries names what is in a folder and not hidden. Folders end in a slash.
func (s *Session) entries(root *os.Root, rel string) []string {
	all, _ := fs.ReadDir(root.FS(), rel)
	var names []string
	for _, entry := range all {
		if root.Name() == s.Root.Dir() && s.gate.Hides(path.Join(rel, entry.Name())) {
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
	return s.entries(root, rel)
}

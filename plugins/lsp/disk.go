package lsp

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/plugins/lsp/internal/client"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/tree"
)

// maxIgnored bounds the search for generated code, in each ignored folder.
const maxIgnored = 2000

// project is the workspace as one call finds it.
type project struct {
	root  string
	files []tree.File
	// ignored are the files and folders that ignore files exclude.
	ignored []string
}

func survey(ctx context.Context, call *sdk.Call) (project, error) {
	files, skipped, err := tree.Files(ctx, call, "")
	return project{call.Workspace, files, skipped.Ignored}, err
}

// stamps holds, by path, something that changes when the file does.
type stamps map[string][2]int64

func (s stamps) add(path string) {
	if info, err := os.Stat(path); err == nil {
		s[path] = [2]int64{info.Size(), info.ModTime().UnixNano()}
	}
}

// sources stamps what a server reads. That takes in generated code, which is often ignored.
func (p project) sources(k kind) stamps {
	found := stamps{}
	add := func(path string) {
		if k.language(path) != "" || k.marks(filepath.Base(path)) || filepath.Base(path) == k.lockFile {
			found.add(path)
		}
	}
	for _, file := range p.files {
		add(file.Abs)
	}
	for _, ignored := range p.ignored {
		entries := 0
		_ = filepath.WalkDir(filepath.Join(p.root, ignored), func(path string, entry fs.DirEntry, err error) error {
			switch entries++; {
			case err != nil || entries > maxIgnored:
				return fs.SkipAll
			case !entry.IsDir():
				add(path)
			case strings.HasPrefix(entry.Name(), ".") || slices.Contains([]string{"node_modules", "site-packages", "target"}, entry.Name()):
				return fs.SkipDir
			}
			return nil
		})
	}
	return found
}

// libraries stamps the folders that packages are installed in.
func (p project) libraries(k kind) stamps {
	found := stamps{}
	for _, glob := range k.libraries {
		matches, _ := fs.Glob(os.DirFS(p.root), glob)
		for _, match := range matches {
			found.add(filepath.Join(p.root, match))
		}
	}
	return found
}

// catchUp waits for the handshake, then tells the server what has changed on disk,
// whoever changed it.
func (s *server) catchUp(ctx context.Context, p project) error {
	now, changes := p.sources(s.kind), map[string]client.Change{}
	if s.known == nil {
		s.known = now
	}
	if err := s.client.Started(ctx); err != nil {
		return err
	}
	for path, current := range now {
		if old, ok := s.known[path]; !ok {
			changes[path] = client.Created
		} else if old != current {
			changes[path] = client.Changed
		}
	}
	for path := range s.known {
		if _, ok := now[path]; !ok {
			changes[path] = client.Deleted
		}
	}
	s.client.Report(changes)
	s.known = now
	return nil
}

package trust

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/config"
)

const (
	// maxEntries stops the walk when a link leads to a whole disk.
	maxEntries  = 20_000
	maxFileSize = 2 << 30
	// largeFile is the size from which a checksum is worth remembering.
	largeFile = 64 << 10
	stampFile = "trust-stamps.json"
)

// covered lists what a project can make Bulkhead load.
var covered = [...]string{
	config.ProjectDir, config.MCPFile, ".agents/commands", ".agents/skills", ".claude/commands", ".claude/skills",
}

// list finds the covered files, following links. It reads none.
func list(workspace string) Status {
	var status Status
	entries := 0
	var visit func(name string, above []os.FileInfo)
	visit = func(name string, above []os.FileInfo) {
		if entries++; entries > maxEntries {
			status.Problem = fmt.Sprintf("it has over %d files to load, around %q; remove some", maxEntries, name)
			return
		}
		// What cannot be reached cannot be loaded, and counts as new once it can.
		info, err := os.Stat(filepath.Join(workspace, name))
		if err != nil || slices.ContainsFunc(above, func(dir os.FileInfo) bool { return os.SameFile(dir, info) }) {
			return
		}
		if !info.IsDir() {
			status.Files = append(status.Files, name)
			return
		}
		children, err := os.ReadDir(filepath.Join(workspace, name))
		if err != nil {
			status.Problem = err.Error()
		}
		for _, child := range children {
			// The Finder rewrites this whenever it shows the folder.
			if child.Name() != ".DS_Store" && status.Problem == "" {
				visit(name+"/"+child.Name(), append(above, info))
			}
		}
	}
	for _, name := range covered {
		visit(name, nil)
	}
	status.HasProject = len(status.Files) > 0 || status.Problem != ""
	return status
}

// hash fills in the checksums. That of a large file is remembered under its stamp.
func (s *Status) hash(dirs config.Dirs, workspace string) {
	cache := filepath.Join(dirs.Project(workspace), stampFile)
	known, _ := load(cache) // Without it, everything is hashed.
	stamps := map[string]string{}
	s.sums = map[string]string{}
	for _, name := range s.Files {
		if s.Problem != "" {
			return
		}
		file := filepath.Join(workspace, name)
		before := stamp(file)
		sum, remembered := known[before]
		if !remembered {
			var err error
			if sum, err = checksum(file); err != nil {
				s.Problem = err.Error()
				return
			}
		}
		if before != "" {
			stamps[before] = sum
		}
		// JSON would change such a name, which would then never match.
		if name != strings.ToValidUTF8(name, "") {
			name = fmt.Sprintf("%q", name)
		}
		s.sums[name] = sum
	}
	if !maps.Equal(stamps, known) {
		_ = save(cache, stamps) // Failing only costs time at the next start.
	}
}

func checksum(file string) (string, error) {
	info, err := os.Stat(file)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return "", fmt.Errorf("%q is not an ordinary file of at most 2 GB; remove it", file)
	}
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, io.LimitReader(f, info.Size())); err != nil {
		return "", err
	}
	// The execute bit can turn a file into a plugin.
	return fmt.Sprintf("%x %t", sum.Sum(nil), info.Mode()&0o100 != 0), nil
}

package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/bulkhead/config"
)

const (
	typedVersion = 1
	keptTyped    = 200
	maxTyped     = 16 << 10
)

// typedFile is the input history of one workspace.
type typedFile struct {
	Version int      `json:"version"`
	Lines   []string `json:"lines"`
}

func (p *Project) typedPath() string { return filepath.Join(p.StateDir, "typed.json") }

// Typed returns what the person has entered in this workspace, the latest last.
func (p *Project) Typed() ([]string, error) {
	var saved typedFile
	raw, err := os.ReadFile(p.typedPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		err = json.Unmarshal(raw, &saved)
	}
	if err == nil && saved.Version > typedVersion {
		err = errors.New("a newer Bulkhead wrote it")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the input history in %s: %w; mend or remove it", p.typedPath(), err)
	}
	return saved.Lines, nil
}

// SaveTyped adds lines, masked, to the input history. It leaves out long pastes.
func (p *Project) SaveTyped(lines ...string) error {
	all, err := p.Typed()
	if err != nil {
		return err
	}
	for _, line := range lines {
		if len(line) <= maxTyped {
			line = p.Secrets.Mask(line)
			all = append(slices.DeleteFunc(all, func(old string) bool { return old == line }), line)
		}
	}
	raw, err := json.Marshal(typedFile{typedVersion, all[max(len(all)-keptTyped, 0):]})
	if err != nil {
		return err
	}
	return config.WritePrivate(p.typedPath(), raw)
}

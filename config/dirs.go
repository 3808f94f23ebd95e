package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// Dirs are Bulkhead's own folders. They follow XDG on every system, and whoever
// creates one makes it readable by its owner only.
type Dirs struct {
	Home string
	// Config holds config.toml.
	Config string
	// Data holds installed plugins and bundles.
	Data string
	// State holds conversations, undo history, trust, notes and logs.
	State string
	// Cache holds what can be made again.
	Cache string
}

// FindDirs reads the folders from the environment. It creates none.
func FindDirs() (Dirs, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Dirs{}, fmt.Errorf("cannot find the home folder; set HOME: %w", err)
	}
	under := func(variable, fallback string) string {
		base := os.Getenv(variable)
		if !filepath.IsAbs(base) {
			base = filepath.Join(home, filepath.FromSlash(fallback))
		}
		return filepath.Join(base, "bulkhead")
	}
	return Dirs{
		Home:   home,
		Config: under("XDG_CONFIG_HOME", ".config"),
		Data:   under("XDG_DATA_HOME", ".local/share"),
		State:  under("XDG_STATE_HOME", ".local/state"),
		Cache:  under("XDG_CACHE_HOME", ".cache"),
	}, nil
}

// Project is the folder for the state of one workspace, given as an absolute
// path with symbolic links resolved.
func (d Dirs) Project(workspace string) string {
	sum := sha256.Sum256([]byte(workspace))
	return filepath.Join(d.State, "projects", fmt.Sprintf("%.40s-%x", filepath.Base(workspace), sum[:8]))
}

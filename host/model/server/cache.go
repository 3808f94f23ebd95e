package server

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/bulkhead/config"
)

// cacheLife is short enough to notice a provider's changes, and saves all but a day's first start the probes.
const cacheLife = 24 * time.Hour

// cache is the file that keeps a remote model's facts; empty for none. A local
// server is asked every time, since it is quick to ask and often restarted.
type cache string

func (l *link) cache(dir string) cache {
	if dir == "" || l.local || l.settings.Model == "" {
		return ""
	}
	// The format's version is part of the name, so no other version reads the file.
	name := fmt.Sprintf("v1-%x.json", sha256.Sum256([]byte(l.String()+"\n"+l.settings.Model)))
	return cache(filepath.Join(dir, "models", name))
}

func (c cache) load() (f facts, found bool) {
	info, err := os.Stat(string(c))
	if err != nil || time.Since(info.ModTime()) > cacheLife {
		return f, false
	}
	data, err := os.ReadFile(string(c))
	found = err == nil && json.Unmarshal(data, &f) == nil
	return f, found
}

// save keeps only a hosted service's facts. Other servers' windows change whenever they are started.
func (c cache) save(f facts) error {
	if c == "" || f.Window == 0 || selfHosted(f.Server) {
		return nil
	}
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return config.WritePrivate(string(c), data)
}

// selfHosted reports whether the server is one that people run themselves.
func selfHosted(server string) bool {
	return server == LlamaCpp || server == ollama || server == lmStudio || server == vLLM
}

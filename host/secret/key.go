package secret

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"example.com/bulkhead/config"
)

// keyFile has the version of the masks in its name.
const keyFile = "mask-1.key"

func randomKey() []byte { return []byte(rand.Text()) }

// storedKey reads the key, or makes it. If it cannot be stored, secrets are
// masked all the same, and an old mask is refused instead of restored.
func storedKey(dir string) []byte {
	file, key := filepath.Join(dir, keyFile), randomKey()
	if stored, err := os.ReadFile(file); err == nil && len(stored) == len(key) {
		return stored
	}
	// Of two processes that start together, only the first can make the link.
	draft := file + "." + rand.Text()
	defer os.Remove(draft)
	if config.WritePrivate(draft, key) != nil || os.Link(draft, file) == nil {
		return key
	}
	if stored, err := os.ReadFile(file); err == nil && len(stored) == len(key) {
		return stored
	}
	_ = os.Rename(draft, file) // The file is damaged, or the system has no links.
	return key
}

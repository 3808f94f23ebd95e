package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/toolbox"
)

const ledgerFormat = 1

// ledger is what the user has consented to. It lies in the state folder, which
// neither plugins nor commands can reach.
type ledger struct {
	Format   int       `json:"format"`
	Consents []consent `json:"consents"`

	unreadable error
}

// consent holds for a name and a checksum, wherever the file is.
type consent struct {
	Name        string   `json:"name"`
	SHA256      string   `json:"sha256"`
	Permissions []string `json:"permissions,omitempty"`
	Secrets     []string `json:"secrets,omitempty"`
	// Unconfined is set if the user agreed to run it with no jail.
	Unconfined bool `json:"unconfined,omitempty"`
	// Path, from the data folder, is the file whose removal ends the consent.
	Path string `json:"path"`
}

// lacks lists what a plugin wants beyond the consent.
func (c consent) lacks(p *toolbox.Plugin) []string {
	beyond := func(wanted, given []string) []string {
		return slices.DeleteFunc(slices.Clone(wanted), func(want string) bool { return slices.Contains(given, want) })
	}
	return append(beyond(p.Declaration.GetPermissions(), c.Permissions), beyond(p.Declaration.GetSecrets(), c.Secrets)...)
}

// find returns the latest consent to a file.
func (l *ledger) find(name, sum string) (consent, bool) {
	for _, c := range slices.Backward(l.Consents) {
		if c.Name == name && c.SHA256 == sum {
			return c, true
		}
	}
	return consent{}, false
}

func (s Shelf) ledgerFile() string { return filepath.Join(s.Dirs.State, "plugins.json") }

func (s Shelf) relative(path string) string {
	return filepath.ToSlash(strings.TrimPrefix(path, s.Dirs.Data+string(filepath.Separator)))
}

func (s Shelf) ledger() *ledger {
	l, file := new(ledger), s.ledgerFile()
	raw, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return &ledger{Format: ledgerFormat}
	} else if err == nil {
		err = json.Unmarshal(raw, l)
	}
	if l.Format > ledgerFormat {
		return &ledger{unreadable: fmt.Errorf("%s was written by a newer Bulkhead; upgrade this one", file)}
	} else if err != nil {
		return &ledger{unreadable: fmt.Errorf("cannot read %s (%w); delete it and install your plugins again", file, err)}
	}
	return l
}

// change has act replace or remove the file or folder at target, and leaves the
// given consents in place of those for what was there. While act runs both hold, so
// that neither a running Bulkhead nor a crash meets a file without its consent.
func (s Shelf) change(ctx context.Context, target string, given []consent, act func() error) error {
	if err := os.MkdirAll(s.Dirs.State, 0o700); err != nil {
		return err
	}
	lock := flock.New(s.ledgerFile() + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	l := s.ledger()
	if l.unreadable != nil {
		return l.unreadable
	}
	if err := s.save(slices.Concat(l.Consents, given)); err != nil {
		return err
	}
	if err := act(); err != nil {
		return errors.Join(err, s.save(l.Consents))
	}
	others := slices.DeleteFunc(l.Consents, func(c consent) bool { return strings.HasPrefix(c.Path+"/", s.relative(target)+"/") })
	return s.save(append(others, given...))
}

func (s Shelf) save(consents []consent) error {
	raw, err := json.Marshal(ledger{Format: ledgerFormat, Consents: consents})
	if err != nil {
		return err
	}
	return config.WritePrivate(s.ledgerFile(), raw)
}

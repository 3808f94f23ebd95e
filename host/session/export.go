package session

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/terminal"
)

// Export saves the conversation as Markdown in a new file, and returns its name.
// An empty name is made from the conversation's ID.
func (s *Session) Export(name string) (string, error) {
	transcript, err := s.Log().Transcript()
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(transcript) == 0 {
		return "", errors.New("there is nothing to export yet")
	} else if err != nil {
		return "", err
	}
	name = cmp.Or(name, "conversation-"+s.Log().ID()+".md")
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Root.Dir(), name)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s exists already; give another name", name)
	} else if err != nil {
		return "", err
	}
	_, err = file.WriteString(terminal.Safe(s.Secrets.Mask(history.Markdown(transcript))))
	return name, errors.Join(err, file.Close())
}

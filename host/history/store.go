package history

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	extension     = ".jsonl"
	lockExtension = ".lock"
)

// Store is the folder that holds one workspace's conversations.
type Store struct {
	Dir string
}

// Summary is a conversation in a listing.
type Summary struct {
	ID      string    `json:"id"`
	Updated time.Time `json:"updated"`
	Title   string    `json:"title"`
	// Workspace is empty if the header is damaged.
	Workspace string `json:"-"`
	// Parent and Worker are set for a worker's conversation.
	Parent string `json:"parent,omitempty"`
	Worker string `json:"worker,omitempty"`
}

// New starts a conversation. Nothing is saved before its first turn.
func (s Store) New(header Header) *Log {
	header.Version = version
	log := s.log(strings.ToLower(rand.Text()[:10]))
	log.header = header
	return log
}

// Path is the file of a conversation.
func (s Store) Path(id string) string {
	return filepath.Join(s.Dir, id+extension)
}

func (s Store) log(id string) *Log {
	return &Log{id: id, path: s.Path(id), state: newState()}
}

// CheckID refuses a blank ID, as from an unset variable: every ID begins with that.
func CheckID(id string) error {
	if strings.TrimSpace(id) == "" {
		return errors.New("the ID of the conversation is empty; `bulkhead history` lists them")
	}
	return nil
}

// Open loads the conversation whose ID is, or alone begins with, id.
func (s Store) Open(id string) (*Log, error) {
	ids, err := s.ids()
	if err = cmp.Or(CheckID(id), err); err != nil {
		return nil, err
	}
	prefix := strings.ToLower(strings.TrimSpace(id))
	ids = slices.DeleteFunc(ids, func(known string) bool { return !strings.HasPrefix(known, prefix) })
	if len(ids) == 0 {
		return nil, fmt.Errorf("this folder has no conversation %q; `bulkhead history` lists them", id)
	}
	if len(ids) > 1 {
		return nil, fmt.Errorf("%d conversations begin with %q; give more of the ID", len(ids), id)
	}
	log := s.log(ids[0])
	return log, log.load()
}

// Latest loads the conversation with the person that changed last.
func (s Store) Latest() (*Log, error) {
	all, err := s.WithPerson()
	if err != nil || len(all) == 0 {
		return nil, cmp.Or(err, errors.New("this folder has no conversation to continue; start one without --continue"))
	}
	return s.Open(all[0].ID)
}

// WithPerson is List without the workers' conversations.
func (s Store) WithPerson() ([]Summary, error) {
	all, err := s.List()
	return slices.DeleteFunc(all, func(one Summary) bool { return one.Parent != "" }), err
}

// List returns all conversations, the latest first. It reads one line of each.
func (s Store) List() ([]Summary, error) {
	ids, err := s.ids()
	summaries := make([]Summary, 0, len(ids))
	for _, id := range ids {
		summary := Summary{ID: id}
		if err := summary.read(s.Path(id)); errors.Is(err, io.EOF) {
			// Its first turn has saved nothing yet, or was killed before it could.
			continue
		} else if err != nil {
			summary.Title = fmt.Sprintf("(unreadable: %v)", err)
		}
		summaries = append(summaries, summary)
	}
	slices.SortFunc(summaries, func(a, b Summary) int { return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.ID, b.ID)) })
	return summaries, err
}

func (s *Summary) read(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	s.Updated = info.ModTime()
	line, err := bufio.NewReader(file).ReadBytes('\n')
	if err != nil {
		return err
	}
	r, err := decode(line)
	if h := r.Header; h != nil {
		s.Title, s.Workspace, s.Parent, s.Worker = h.Title, h.Workspace, h.Parent, h.Worker
	}
	return err
}

func (s Store) ids() ([]string, error) {
	entries, err := os.ReadDir(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), extension); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

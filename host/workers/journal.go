package workers

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// version is the format of journals; see docs/formats.md.
const version = 1

// abandoned is the summary of a worker whose process is gone.
const abandoned = "Bulkhead ended while it was working."

// line is one entry of a journal. The last with each name counts.
type line struct {
	Version int `json:"version"`
	Record
}

// Journal is the file in which one conversation's workers are saved.
type Journal string

// JournalOf names a conversation's journal in a project's state folder.
func JournalOf(stateDir, conversation string) Journal {
	return Journal(filepath.Join(stateDir, "workers", conversation+".jsonl"))
}

func (j Journal) append(r Record) error {
	raw, err := json.Marshal(line{version, r})
	if err != nil {
		return err
	}
	file, err := os.OpenFile(string(j), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// A line that a crash cut short must not swallow this one.
	_, err = file.Write(append([]byte("\n"), raw...))
	return errors.Join(err, file.Close())
}

// claim shows to Read, in any process, that the active workers are really alive.
func (j Journal) claim(ctx context.Context) (release func() error, err error) {
	if err := os.MkdirAll(filepath.Dir(string(j)), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(string(j) + ".lock")
	_, err = lock.TryLockContext(ctx, time.Millisecond)
	return lock.Close, err
}

func (j Journal) claimed() bool {
	lock := flock.New(string(j) + ".lock")
	defer lock.Close()
	free, _ := lock.TryRLock()
	return !free
}

// Read returns the workers as a tree: each is followed by its descendants.
func (j Journal) Read() ([]Record, error) {
	records, err := j.read()
	return below(records, ""), err
}

// Follow records that a turn's merges have been undone or, with redo, put back.
func (j Journal) Follow(turn int, redo bool) error {
	records, err := j.read()
	for _, r := range records {
		switch {
		case r.MergedIn != turn || turn == 0:
			continue
		case redo:
			r.State, r.Summary = Merged, MergedSummary
		default:
			r.unmerge()
		}
		err = errors.Join(err, j.append(r))
	}
	return err
}

func (j Journal) read() ([]Record, error) {
	content, err := os.ReadFile(string(j))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var records []Record
	index, alive := map[string]int{}, j.claimed()
	for raw := range bytes.Lines(content) {
		var l line
		if json.Unmarshal(raw, &l) != nil || l.Name == "" {
			continue
		}
		if l.Version > version {
			return nil, fmt.Errorf("a newer Bulkhead wrote %s; upgrade to open it", j)
		}
		if l.State.Active() && !alive {
			l.State, l.Summary = Stopped, abandoned
		}
		if i, known := index[l.Name]; known {
			records[i] = l.Record
		} else {
			index[l.Name], records = len(records), append(records, l.Record)
		}
	}
	return records, nil
}

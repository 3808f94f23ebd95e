package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Log is one conversation. It is written only between Begin and End, or by
// Rewind and Restore, each under a lock that keeps other Bulkheads out. In
// between, another may change the file; the next Begin reads that.
type Log struct {
	id, path string
	header   Header

	mu    sync.Mutex
	state State
	// turn is the highest turn ever begun, so rewound numbers are not used again.
	turn int
	// size is how much of the file state reflects.
	size       int64
	restorable int
	file       *os.File
	lock       *flock.Flock
}

// ID names the conversation for --resume.
func (l *Log) ID() string { return l.id }

// State returns the conversation as it stands. Its slices and maps are shared:
// change none, and read them only on the goroutine that adds entries.
func (l *Log) State() State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

// Begin opens a turn and returns its number.
func (l *Log) Begin(title string) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.acquire(); err != nil {
		return 0, err
	}
	if l.size == 0 {
		l.header.Title = fmt.Sprintf("%.200s", title)
	}
	l.turn++
	l.restorable = 0
	return l.turn, nil
}

// Append saves a record of the open turn.
func (l *Log) Append(r Record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size == 0 {
		if err := l.write(Record{Header: &l.header}); err != nil {
			return err
		}
	}
	r.Turn = l.turn
	if err := l.write(r); err != nil {
		return err
	}
	l.state.apply(r)
	return nil
}

// End closes the turn.
func (l *Log) End(end End) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size == 0 {
		// A turn that never got going leaves nothing for --continue to find.
		return errors.Join(l.release(), os.Remove(l.path), os.Remove(l.path+lockExtension))
	}
	r := Record{Turn: l.turn, End: &end}
	l.state.apply(r)
	return errors.Join(l.write(r), l.release())
}

// Rewind takes back each of the turns, in the order given, and all later ones.
func (l *Log) Rewind(turns ...int) error {
	return l.amend(func() error {
		for _, turn := range turns {
			if err := l.write(Record{Rewind: turn}); err != nil {
				return err
			}
		}
		return nil
	})
}

// Restore cancels the last n rewinds, but none that the conversation has gone on from.
func (l *Log) Restore(n int) (restored int, err error) {
	err = l.amend(func() error {
		for ; restored < min(n, l.restorable); restored++ {
			if err := l.write(Record{Restore: true}); err != nil {
				return err
			}
		}
		return nil
	})
	return restored, err
}

// Compact saves a compaction made between turns.
func (l *Log) Compact(c Compaction) error {
	return l.amend(func() error { return l.write(Record{Turn: l.turn, Compaction: &c}) })
}

// amend changes the conversation between turns.
func (l *Log) amend(change func() error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size == 0 {
		return errors.New("the conversation is empty")
	}
	if err := l.acquire(); err != nil {
		return err
	}
	return errors.Join(change(), l.load(), l.release())
}

// Knows reports whether the model has seen all of this content of a file. It
// also returns the hash of the content that the model last saw any of.
func (l *Log) Knows(path string, hash []byte) (known bool, lastSeen []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	k := l.state.files[path]
	if k == nil {
		return false, nil
	}
	return k.whole && bytes.Equal(k.hash, hash), k.hash
}

// InWindow reports whether the window still holds these very lines.
func (l *Log) InWindow(seen Seen) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	k := l.state.files[seen.Path]
	return k != nil && seen.Last > 0 && bytes.Equal(k.hash, seen.Hash) && covers(k.inWindow, span{seen.First, seen.Last})
}

// Stored returns the data last stored under a key.
func (l *Log) Stored(key string) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state.stored[key]
}

func (l *Log) acquire() (err error) {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return fmt.Errorf("cannot save the conversation: %w", err)
	}
	lock := flock.New(l.path + lockExtension)
	if held, err := lock.TryLock(); err != nil {
		return fmt.Errorf("cannot lock the conversation: %w", err)
	} else if !held {
		return fmt.Errorf("conversation %s is in the middle of a turn; wait for it to end, or start a new one", l.id)
	}
	l.lock = lock
	defer func() {
		if err != nil {
			err = errors.Join(err, l.release())
		}
	}()
	if l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
		return fmt.Errorf("cannot save the conversation: %w", err)
	}
	if info, err := l.file.Stat(); err != nil || info.Size() == l.size {
		return err
	}
	if err := l.load(); err != nil {
		return err
	}
	// What lies past the last whole line is a write that a crash cut short.
	return l.file.Truncate(l.size)
}

func (l *Log) release() error {
	var err error
	if l.file != nil {
		err = l.file.Close()
	}
	err = errors.Join(err, l.lock.Close())
	l.file, l.lock = nil, nil
	return err
}

func (l *Log) write(r Record) error {
	if l.file == nil {
		return errors.New("the turn has ended")
	}
	r.Time = time.Now().UTC().Truncate(time.Second)
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r); err != nil {
		return err
	}
	if _, err := l.file.WriteAt(line.Bytes(), l.size); err != nil {
		return fmt.Errorf("cannot save the conversation: %w", err)
	}
	l.size += int64(line.Len())
	return nil
}

func (l *Log) load() error {
	loaded, err := replay(l.path)
	if err != nil {
		return err
	}
	l.state = newState()
	for _, r := range loaded.records {
		l.state.apply(r)
	}
	l.header, l.turn, l.size, l.restorable = loaded.header, loaded.turn, loaded.size, len(loaded.rewound)
	if l.size == 0 {
		l.header.Version = version
	}
	return nil
}

// Transcript returns every entry that has not been rewound, compacted or not.
func (l *Log) Transcript() ([]Record, error) {
	loaded, err := replay(l.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var entries []Record
	for _, r := range loaded.records {
		if r.Entry != nil {
			entries = append(entries, r)
		}
	}
	return entries, err
}

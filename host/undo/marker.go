package undo

import (
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// heartbeat is how often a marker's time is renewed. After a crash that time
// tells the turn's changes from those that the user has made since.
const heartbeat = time.Second

// A marker shows that this process is working on a turn.
type marker struct {
	lock *flock.Flock
	done chan struct{}
}

var errBusy = errors.New("a turn is still running in this workspace; let it finish or stop it, then try again")

// mark needs the journal's lock. It fails with errBusy if the turn is taken.
func mark(base string) (*marker, error) {
	m := &marker{lock: flock.New(base + markerSuffix), done: make(chan struct{})}
	if locked, err := m.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, errBusy
	}
	return m, nil
}

func (m *marker) beat() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			_ = os.Chtimes(m.lock.Path(), now, now) // A missed beat errs on the user's side.
		case <-m.done:
			return
		}
	}
}

// release leaves the marker for recovery to find if the journal has an
// announcement without an answer.
func (m *marker) release(j *journal) {
	close(m.done)
	m.lock.Close()
	if j == nil || j.settled() {
		_ = os.Remove(m.lock.Path()) // If it stays, recovery finds nothing to do.
	}
}

// Package audit keeps the record of every effect and decision, as one file of
// JSON lines a month.
package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const (
	format = 1
	// maxText bounds a field, as a command can hold a whole file.
	maxText = 8 << 10
)

// Entry is one effect or decision.
type Entry struct {
	Time         time.Time `json:"time"`
	Conversation string    `json:"conversation,omitempty"`
	Turn         int       `json:"turn,omitempty"`
	Worker       string    `json:"worker,omitempty"`
	Workspace    string    `json:"workspace,omitempty"`
	Plugin       string    `json:"plugin,omitempty"`
	Tool         string    `json:"tool,omitempty"`
	// Effect is what was asked for, such as write or run, and Target its object.
	Effect string `json:"effect"`
	Target string `json:"target,omitempty"`
	// Decision says whether it could go ahead, and Reason why.
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	// Outcome is how it went.
	Outcome string `json:"outcome,omitempty"`
}

type line struct {
	Format int `json:"format"`
	Entry
}

// Log appends entries. Any number of goroutines and processes may share a folder.
type Log struct {
	dir  string
	lock sync.Mutex
}

// Open returns the log in dir. It touches nothing until the first entry, and
// holds no file open between entries.
func Open(dir string) *Log {
	return &Log{dir: dir}
}

// Record appends an entry, dated now if it has no time. Mask its secrets first: long
// text is cut, and half a key no longer looks like one.
func (l *Log) Record(e Entry) error {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	for _, text := range []*string{&e.Target, &e.Reason, &e.Outcome} {
		if over := len(*text) - maxText; over > 0 {
			*text = fmt.Sprintf("%s[%d bytes left out]%s",
				strings.ToValidUTF8((*text)[:maxText/2], ""), over, strings.ToValidUTF8((*text)[over+maxText/2:], ""))
		}
	}
	text, err := json.Marshal(line{format, e})
	if err == nil {
		err = l.append(fileName(e.Time), append(text, '\n'))
	}
	if err != nil {
		return fmt.Errorf("cannot write the audit log: %w", err)
	}
	return nil
}

func fileName(t time.Time) string { return t.UTC().Format("audit-2006-01.jsonl") }

func (l *Log) append(name string, text []byte) error {
	l.lock.Lock()
	defer l.lock.Unlock()
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(l.dir, name), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if torn(file) {
		text = append([]byte{'\n'}, text...)
	}
	// One write in append mode is not mixed with another process's.
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

// torn reports whether a crash or a full disk left the last line unfinished.
func torn(file *os.File) bool {
	info, err := file.Stat()
	if err != nil {
		return true
	}
	last := []byte{'\n'}
	_, _ = file.ReadAt(last, info.Size()-1) // An empty file has no last byte.
	return last[0] != '\n'
}

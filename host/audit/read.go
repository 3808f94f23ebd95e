package audit

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Filter picks entries. A zero field picks all.
type Filter struct {
	Workspace string
	// Conversation may be the start of an ID.
	Conversation string
	Tool         string
	Effect       string
	Decision     string
	Since        time.Time
	// Limit keeps only that many of the newest.
	Limit int
}

func (f Filter) picks(e Entry) bool {
	is := func(want, got string) bool { return want == "" || strings.EqualFold(want, got) }
	return (f.Workspace == "" || f.Workspace == e.Workspace) && strings.HasPrefix(e.Conversation, f.Conversation) &&
		is(f.Tool, e.Tool) && is(f.Effect, e.Effect) && is(f.Decision, e.Decision) && !e.Time.Before(f.Since)
}

// Read returns the entries of the log in dir that pass the filter, oldest
// first. It passes over lines that were left unfinished.
func Read(dir string, filter Filter) ([]Entry, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []Entry
	for _, file := range slices.Backward(files) {
		if ours, _ := filepath.Match("audit-*.jsonl", file.Name()); !ours {
			continue
		}
		older, err := readFile(filepath.Join(dir, file.Name()), filter)
		if err != nil {
			return nil, err
		}
		if entries = append(older, entries...); filter.Limit > 0 && len(entries) >= filter.Limit {
			return entries[len(entries)-filter.Limit:], nil
		}
	}
	return entries, nil
}

func readFile(name string, filter Filter) ([]Entry, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var entries []Entry
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 1<<24)
	for lines.Scan() {
		var l line
		err := json.Unmarshal(lines.Bytes(), &l)
		if l.Format > format {
			return nil, fmt.Errorf("%s is from a newer Bulkhead; upgrade to read it", name)
		}
		if err != nil || !filter.picks(l.Entry) {
			continue
		}
		if entries = append(entries, l.Entry); filter.Limit > 0 && len(entries) > filter.Limit {
			entries = entries[1:]
		}
	}
	return entries, lines.Err()
}

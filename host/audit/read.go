package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Filter picks entries. A zero field picks all.
type Filter struct {
	// Conversation may be the start of an ID.
	Conversation string
	Tool         string
	Effect       string
	Decision     string
	Since        time.Time
	// Limit keeps only that many of the newest.
	Limit int
}

// picks judges a line without decoding it, which takes ten times as long.
func (f Filter) picks(text []byte) bool {
	field := func(name string) gjson.Result { return gjson.GetBytes(text, name) }
	is := func(name, want string) bool { return want == "" || strings.EqualFold(want, field(name).Str) }
	return (f.Since.IsZero() || !field("time").Time().Before(f.Since)) &&
		(f.Conversation == "" || strings.HasPrefix(field("conversation").Str, f.Conversation)) &&
		is("tool", f.Tool) && is("effect", f.Effect) && is("decision", f.Decision)
}

// Read yields the entries of the log in dir that pass the filter, oldest first, and ends
// at the first error. It passes over lines that were left unfinished.
func Read(dir string, filter Filter) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		names, err := months(dir, filter.Since)
		if err == nil && filter.Limit > 0 {
			err = readNewest(names, filter, func(e Entry) bool { return yield(e, nil) })
		} else if err == nil {
			err = scan(names, forwards, filter, func(e Entry) bool { return yield(e, nil) })
		}
		if err != nil {
			yield(Entry{}, err)
		}
	}
}

// months lists the log's files from that of since on.
func months(dir string, since time.Time) (names []string, err error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if ours, _ := filepath.Match("audit-*.jsonl", file.Name()); ours && file.Name() >= fileName(since) {
			names = append(names, filepath.Join(dir, file.Name()))
		}
	}
	return names, err
}

// readNewest reads from the end, and so no more of the log than it must.
func readNewest(names []string, filter Filter, each func(Entry) bool) error {
	var newest []Entry
	slices.Reverse(names)
	err := scan(names, backwards, filter, func(e Entry) bool {
		newest = append(newest, e)
		return len(newest) < filter.Limit
	})
	for _, e := range slices.Backward(newest) {
		if err != nil || !each(e) {
			break
		}
	}
	return err
}

// A direction passes a file's lines to each, until that returns false.
type direction func(file *os.File, each func([]byte) bool) error

func scan(names []string, lines direction, filter Filter, each func(Entry) bool) error {
	for _, name := range names {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		more, newer := true, false
		err = lines(file, func(text []byte) bool {
			var l line
			if newer = gjson.GetBytes(text, "format").Int() > format; !newer && filter.picks(text) && json.Unmarshal(text, &l) == nil {
				more = each(l.Entry)
			}
			return more && !newer
		})
		if file.Close(); newer {
			return fmt.Errorf("%s is from a newer Bulkhead; upgrade to read it", name)
		}
		if err != nil || !more {
			return err
		}
	}
	return nil
}

const block = 256 << 10

func forwards(file *os.File, each func([]byte) bool) error {
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, block), 1<<24)
	for lines.Scan() && each(lines.Bytes()) {
		continue
	}
	return lines.Err()
}

func backwards(file *os.File, each func([]byte) bool) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	buffer := make([]byte, block)
	for end := info.Size(); end > 0; {
		start := max(0, end-int64(len(buffer)))
		text := buffer[:end-start]
		if _, err := file.ReadAt(text, start); err != nil {
			return err
		}
		for i := bytes.LastIndexByte(text, '\n'); i >= 0; i = bytes.LastIndexByte(text, '\n') {
			if !each(text[i+1:]) {
				return nil
			}
			text = text[:i]
		}
		if start == 0 {
			each(text)
			return nil
		}
		// The first line may have begun earlier, so it is read again.
		if end = start + int64(len(text)); len(text) == len(buffer) {
			buffer = make([]byte, 2*len(buffer))
		}
	}
	return nil
}

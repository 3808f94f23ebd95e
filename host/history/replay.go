package history

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// loaded is a file with its rewinds applied.
type loaded struct {
	header  Header
	records []Record
	// rewound holds what each rewind took, for Restore.
	rewound [][]Record
	turn    int
	// size ends at the last whole line.
	size int64
}

func replay(path string) (loaded, error) {
	var l loaded
	file, err := os.Open(path)
	if err != nil {
		return l, err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(file, 64<<10)
	for number := 1; ; number++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return l, nil
		} else if err != nil {
			return l, err
		}
		r, err := decode(line)
		if err != nil {
			return l, fmt.Errorf("%s, line %d: %w", path, number, err)
		}
		l.size += int64(len(line))
		l.add(r)
	}
}

func decode(line []byte) (Record, error) {
	var r Record
	if err := json.Unmarshal(line, &r); err != nil {
		return r, fmt.Errorf("the line is damaged (%w); mend or remove it, or start a new conversation", err)
	}
	if r.Header != nil && r.Header.Version > version {
		return r, fmt.Errorf("a newer Bulkhead saved this conversation (format %d); upgrade to open it", r.Header.Version)
	}
	return r, nil
}

func (l *loaded) add(r Record) {
	switch {
	case r.Header != nil:
		l.header = *r.Header
	case r.Rewind > 0:
		cut := slices.IndexFunc(l.records, func(old Record) bool { return old.Turn >= r.Rewind })
		if cut < 0 {
			cut = len(l.records)
		}
		l.rewound = append(l.rewound, slices.Clone(l.records[cut:]))
		l.records = l.records[:cut]
	case r.Restore:
		if last := len(l.rewound) - 1; last >= 0 {
			l.records, l.rewound = append(l.records, l.rewound[last]...), l.rewound[:last]
		}
	default:
		if r.Turn > l.turn || r.Compaction != nil {
			l.rewound = nil
		}
		l.turn = max(l.turn, r.Turn)
		l.records = append(l.records, r)
	}
}

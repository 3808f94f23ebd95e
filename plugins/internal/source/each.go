package source

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"example.com/bulkhead/sdk/tree"
)

const (
	// FileTime is the most that one file may take.
	FileTime = 10 * time.Second
	// CallTime is the most that all the files of a call may take.
	CallTime = 60 * time.Second

	maxWorkers = 8
	// large files are parsed one at a time, as a tree is tens of times the size of its text.
	large = 512 << 10
)

var (
	errSlow      = fmt.Errorf("parsing took over %v", FileTime)
	errOutOfTime = errors.New("out of time; name fewer files")
	errCrashed   = errors.New("the parser failed")

	largeTurn sync.Mutex
)

// Outcome is what became of a file.
type Outcome[T any] struct {
	Path  string
	Value T
	// Err is the reason that there is no value.
	Err error
}

// Parser makes something of a document.
type Parser[T any] func(context.Context, Document) (T, error)

// Each loads and parses files side by side, and returns the outcomes in order.
// Files that are left when ctx ends get that as their reason.
func Each[T any](ctx context.Context, files []tree.File, parse Parser[T]) []Outcome[T] {
	outcomes := make([]Outcome[T], len(files))
	InParallel(len(files), func(i int) {
		outcome := &outcomes[i]
		outcome.Path, outcome.Err = files[i].Path, errOutOfTime
		if ctx.Err() != nil {
			return
		}
		var doc Document
		if doc, outcome.Err = Load(files[i]); outcome.Err == nil {
			outcome.Value, outcome.Err = Guard(ctx, doc, parse)
		}
	})
	return outcomes
}

// InParallel calls work for each number from 0 up to n.
func InParallel(n int, work func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
}

// Guard parses one document, and turns a panic or an overrun into a reason. A
// parser that ignores its context is left to finish on its own.
func Guard[T any](ctx context.Context, doc Document, parse Parser[T]) (value T, err error) {
	if len(doc.Text) > large {
		largeTurn.Lock()
		defer largeTurn.Unlock()
	}
	limited, cancel := context.WithTimeout(ctx, FileTime)
	defer cancel()
	done := make(chan Outcome[T], 1)
	go func() {
		outcome := Outcome[T]{Err: errCrashed}
		defer func() {
			_ = recover() // the outcome already says so
			done <- outcome
		}()
		outcome.Value, outcome.Err = parse(limited, doc)
	}()
	select {
	case outcome := <-done:
		if limited.Err() == nil {
			return outcome.Value, outcome.Err
		}
	case <-limited.Done():
	}
	if ctx.Err() != nil {
		return value, errOutOfTime
	}
	return value, errSlow
}

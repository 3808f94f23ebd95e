// Package logfile is the diagnostic log: opened only when written to, and bounded,
// since plugins write to it too.
package logfile

import (
	"os"
	"path/filepath"
	"sync"
)

// maxSize is where the file is set aside as NAME.old and begun again.
const maxSize = 4 << 20

// File is an io.Writer that never fails: a log is no reason to stop work.
type File struct {
	Path string

	mu   sync.Mutex
	file *os.File
	size int64
}

func (f *File) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		f.open()
	}
	if f.size > maxSize {
		f.file.Close()
		_ = os.Rename(f.Path, f.Path+".old")
		f.open()
	}
	n, _ := f.file.Write(line)
	f.size += int64(n)
	return len(line), nil
}

// open may leave file nil, whose methods just fail.
func (f *File) open() {
	_ = os.MkdirAll(filepath.Dir(f.Path), 0o700)
	f.file, _ = os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	f.size = 0
	if info, err := f.file.Stat(); err == nil {
		f.size = info.Size()
	}
}

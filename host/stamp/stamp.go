// Package stamp remembers what was read from files and folders, so that a second
// look at one that has not changed is a single stat.
package stamp

import "time"

// settled is how old a change must be before a further one is sure to show in a
// file's times, on the coarsest file systems.
const settled = 2 * time.Second

type stamp struct {
	inode         uint64
	size, changed int64
}

// Cache holds a value for each path. The zero value is ready for use, by one
// goroutine at a time.
type Cache[T any] struct {
	entries map[string]entry[T]
	// now stands in for the clock in tests.
	now func() time.Time
}

type entry[T any] struct {
	stamp
	value T
}

// Get returns what read gave for path, and calls it again if path may have changed
// since. For a path that leads nowhere it returns the zero value.
func (c *Cache[T]) Get(path string, read func() T) (value T) {
	current, err := of(path)
	if err != nil {
		delete(c.entries, path)
		return value
	}
	if old, ok := c.entries[path]; ok && old.stamp == current {
		return old.value
	}
	if c.entries == nil {
		c.entries = map[string]entry[T]{}
	}
	if c.now == nil {
		c.now = time.Now
	}
	old := c.now().Sub(time.Unix(0, current.changed)).Abs() > settled
	if value = read(); old {
		c.entries[path] = entry[T]{current, value}
	}
	return value
}

package sdktest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"example.com/bulkhead/sdk"
)

// Host changes files for real, in the kit's workspace, and keeps stored data in
// memory. Like the real one, it refuses effects that the plugin did not declare.
// It runs no command and reaches no network: those effects fail until a test
// embeds Host in a struct of its own and overrides them.
type Host struct {
	absent

	call        *sdk.Call
	permissions []sdk.Permission

	mu      sync.Mutex
	changed []string
	views   []sdk.View
	stored  map[sdk.Key][]byte
}

// with runs an effect if the plugin declared its permission.
func (h *Host) with(needed sdk.Permission, effect func() error) error {
	if !slices.Contains(h.permissions, needed) {
		return fmt.Errorf("the plugin did not declare the %s permission", needed)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return effect()
}

// change is with for an effect on one path, which it records.
func (h *Host) change(name string, effect func(abs string) error) error {
	return h.with(sdk.Write, func() error {
		abs, err := h.call.Resolve(name)
		if err != nil {
			return err
		}
		if err := effect(abs); err != nil {
			return err
		}
		if rel := h.call.Relative(abs); !slices.Contains(h.changed, rel) {
			h.changed = append(h.changed, rel)
		}
		return nil
	})
}

// Write checks f.Expect, but not whether the old content was shown.
func (h *Host) Write(f sdk.File) error {
	return h.change(f.Path, func(abs string) error {
		var current []byte
		if old, err := os.ReadFile(abs); err == nil {
			current = sdk.Hash(old)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !bytes.Equal(current, f.Expect) {
			return fmt.Errorf("%s is not what the write expected to replace", f.Path)
		}
		return put(abs, f.Content)
	})
}

// Remove deletes a file.
func (h *Host) Remove(path string) error { return h.change(path, os.Remove) }

// Rename moves a file.
func (h *Host) Rename(from, to string) error {
	source, err := h.call.Resolve(from)
	if err != nil {
		return err
	}
	return h.change(to, func(target string) error { return os.Rename(source, target) })
}

// Shown reports whether the same lines of the same content were shown before.
func (h *Host) Shown(v sdk.View) (repeated bool, err error) {
	err = h.with(sdk.Read, func() error {
		repeated = slices.ContainsFunc(h.views, func(old sdk.View) bool {
			return old.Path == v.Path && bytes.Equal(old.Hash, v.Hash) && old.First <= v.First && v.Last <= old.Last
		})
		h.views = append(h.views, v)
		return nil
	})
	return repeated, err
}

// Changed lists the files changed through this host.
func (h *Host) Changed() (changed []string, err error) {
	err = h.with(sdk.Read, func() error {
		changed = slices.Clone(h.changed)
		return nil
	})
	return changed, err
}

// Load returns what Save stored.
func (h *Host) Load(key sdk.Key) (data []byte, err error) {
	err = h.with(sdk.Store, func() error {
		data = h.stored[key]
		return nil
	})
	return data, err
}

// Save stores data in memory.
func (h *Host) Save(key sdk.Key, data []byte) error {
	return h.with(sdk.Store, func() error {
		if h.stored == nil {
			h.stored = map[sdk.Key][]byte{}
		}
		h.stored[key] = slices.Clone(data)
		return nil
	})
}

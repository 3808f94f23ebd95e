package tree

import (
	"context"
	"slices"
	"sync"

	"example.com/bulkhead/host/undo/blob"
)

// Audit looks for the writes that raise no notification: through a memory map, or
// through a hard link that was made elsewhere. It returns the saved folders that
// may differ from a snapshot, for [Doubts]. It changes nothing and takes no lock,
// so it can run beside snapshots. Once ctx ends, it returns only a part.
func (s *Scanner) Audit(ctx context.Context, snapshot blob.ID) (doubtful []string) {
	var (
		crew  = newCrew()
		group sync.WaitGroup
		mu    sync.Mutex
		visit func(rel string, id blob.ID)
	)
	visit = func(rel string, id blob.ID) {
		if ctx.Err() != nil {
			return
		}
		entries, err := s.list(id)
		if err != nil || !s.agrees(rel, entries) {
			mu.Lock()
			doubtful = append(doubtful, rel)
			mu.Unlock()
		}
		for _, e := range entries {
			if e.Kind == Folder && !e.bulk {
				crew.do(&group, func() { visit(join(rel, e.name), e.ID) })
			}
		}
	}
	visit(".", snapshot)
	group.Wait()
	return doubtful
}

// agrees reports whether a folder surely holds what its listing says.
func (s *Scanner) agrees(rel string, entries []entry) bool {
	d, err := openDir(s.root, rel)
	if err != nil {
		return false
	}
	defer d.Close()
	if names, err := d.Readdirnames(-1); err != nil || len(names) != len(entries) {
		return false
	}
	return !slices.ContainsFunc(entries, func(e entry) bool {
		if e.Kind != File {
			return false
		}
		m, err := d.stat(e.name)
		return err != nil || !s.holds(e, m)
	})
}

// holds reports whether the store has the file as it is now, going by its times.
func (s *Scanner) holds(e entry, now meta) bool {
	return e.IsSavedFile() && e.stamp == now.stamp() && !e.fresh && s.blobs.Has(e.ID)
}

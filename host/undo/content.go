package undo

import (
	"context"

	"example.com/bulkhead/host/undo/blob"
)

// Content returns the saved content that has this SHA-256 and at most limit bytes, or else nil.
func (s *Store) Content(ctx context.Context, hash []byte, limit int64) (content []byte) {
	var id blob.ID
	copy(id[:], hash)
	s.mu.Lock()
	defer s.mu.Unlock()
	// Content that cannot be read is as good as missing.
	_ = s.reading(ctx, func() (err error) {
		if size, saved := s.blobs.Len(id); saved && size <= limit {
			content, err = s.blobs.Get(id)
		}
		return err
	})
	return content
}

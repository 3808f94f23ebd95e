package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"example.com/bulkhead/host/history"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/protocol"
	"example.com/bulkhead/sdk/text"
)

// Bounds on diffs, and on the copies that let a stale write say what changed.
const (
	maxDiffed   = 256 << 10
	maxContents = 4 << 20
)

// show notes what a result shows of a file.
func (c *call) show(s *protocol.Shown) *protocol.Reply {
	rel, err := c.Root.Resolve(s.GetPath())
	if err != nil {
		// A file outside the workspace cannot be written, so it needs no record.
		return nil
	}
	seen := history.Seen{Path: rel, Hash: s.GetHash(), First: int(s.GetFirst()), Last: int(s.GetLast()), Total: int(s.GetTotal())}
	if c.Log.InWindow(seen) {
		return &protocol.Reply{Kind: &protocol.Reply_Repeated{Repeated: &protocol.Repeated{Repeated: true}}}
	}
	if info, err := c.Root.OS().Stat(rel); err == nil && info.Size() <= maxDiffed {
		if content, err := c.Root.ReadFile(rel); err == nil {
			c.contents.keep(sdk.Hash(content), content)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seen = append(c.seen, seen)
	return nil
}

// unseen explains why a file may not be overwritten yet.
func (c *call) unseen(ctx context.Context, rel string, current, lastSeen []byte) error {
	if lastSeen == nil {
		return fmt.Errorf("%s exists and you have not read it; read it first, or edit a part of it", rel)
	}
	if bytes.Equal(lastSeen, sdk.Hash(current)) {
		return fmt.Errorf("you have read only part of %s; read the rest first, or edit a part of it", rel)
	}
	message := rel + " has changed since you read it; read it again, or edit a part of it"
	before := c.contents.find(lastSeen)
	if before == nil {
		// It was read before a restart, or long ago.
		before = c.Undo.Content(ctx, lastSeen, maxDiffed)
	}
	if before != nil {
		return fmt.Errorf("%s. What changed:\n%s", message, difference(rel, before, current))
	}
	return errors.New(message)
}

// difference is a unified diff for people and models to read.
func difference(rel string, before, after []byte) string {
	// Cutting off what is the same keeps a small edit of a huge file cheap.
	skipped := 0
	if len(before)+len(after) > 2*maxDiffed {
		before, after, skipped = differingPart(before, after)
	}
	if len(before)+len(after) > 2*maxDiffed {
		return fmt.Sprintf("(%d bytes replace %d; too much to show)\n", len(after), len(before))
	}
	old, _, oldErr := text.Decode(before)
	changed, _, newErr := text.Decode(after)
	if oldErr != nil || newErr != nil {
		return fmt.Sprintf("(binary: %d bytes replace %d)\n", len(after), len(before))
	}
	if skipped > 0 {
		rel = fmt.Sprintf("%s (lines count from %d)", rel, skipped+1)
	}
	return strings.ReplaceAll(udiff.Unified("a/"+rel, "b/"+rel, old, changed), "\r\n", "\n")
}

// differingPart drops the whole lines that both begin or end with, and counts the first.
func differingPart(a, b []byte) (_, _ []byte, skipped int) {
	start, end := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	start = bytes.LastIndexByte(a[:start], '\n') + 1
	for start+end < min(len(a), len(b)) && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	end -= bytes.IndexByte(a[len(a)-end:], '\n') + 1
	return a[start : len(a)-end], b[start : len(b)-end], bytes.Count(a[:start], []byte("\n"))
}

// contents holds the small files that models saw lately, by hash.
type contents struct {
	mu     sync.Mutex
	byHash map[string][]byte
	size   int
}

func (c *contents) keep(sum, content []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(content) > maxDiffed || c.byHash[string(sum)] != nil {
		return
	}
	if c.size += len(content); c.size > maxContents || c.byHash == nil {
		c.byHash, c.size = map[string][]byte{}, len(content)
	}
	c.byHash[string(sum)] = content
}

func (c *contents) find(sum []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byHash[string(sum)]
}

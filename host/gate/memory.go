package gate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/sdk/protocol"
)

// maxStored bounds one value of a plugin's private data.
const maxStored = 1 << 20

// storePath is where a value kept for the project lies. The folder's name carries
// the version of its layout.
func (c *call) storePath(key string) string {
	return filepath.Join(c.StateDir, "plugins-v1", c.plugin.Name, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

func (c *call) load(request *protocol.Load) (*protocol.Reply, error) {
	if !request.GetProject() {
		return &protocol.Reply{Payload: c.Log.Stored(c.plugin.Name + "/" + request.GetKey())}, nil
	}
	data, err := os.ReadFile(c.storePath(request.GetKey()))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return &protocol.Reply{Payload: data}, err
}

func (c *call) save(request *protocol.Save, data []byte) error {
	if len(data)+len(request.GetKey()) > maxStored {
		return fmt.Errorf("a stored value may take at most %d MiB", maxStored>>20)
	}
	if request.GetProject() {
		return config.WritePrivate(c.storePath(request.GetKey()), data)
	}
	return c.Log.Append(history.Record{Stored: &history.Stored{Key: c.plugin.Name + "/" + request.GetKey(), Data: data}})
}

func (c *call) remember(ctx context.Context, a *action, request *protocol.Remember) error {
	note := c.Secrets.Mask(request.GetText())
	if c.Approval() == config.ApprovalStrict {
		if _, err := c.approve(ctx, a, petition{what: "remembering: " + note, key: "remember"}); err != nil {
			return err
		}
	}
	if err := c.Memory.Remember(note); err != nil {
		return err
	}
	c.Emit(event.Event{Type: event.Notice, Text: "Remembered for this project: " + note})
	return nil
}

func (c *call) recall(ctx context.Context, request *protocol.Recall) (*protocol.Reply, error) {
	c.mu.Lock()
	c.echoes = true
	c.mu.Unlock()
	found, err := c.Memory.Recall(ctx, request.GetQuery(), int(request.GetLimit()), c.Log)
	return &protocol.Reply{Kind: &protocol.Reply_Memories{Memories: found}}, err
}

func (c *call) skill(request *protocol.LoadSkill) (*protocol.Reply, error) {
	instructions, err := c.Memory.Skill(request.GetName())
	return &protocol.Reply{Payload: []byte(instructions)}, err
}

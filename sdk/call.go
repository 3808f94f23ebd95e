package sdk

import (
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/bulkhead/sdk/paths"
)

// Call is one use of a tool: whom it belongs to, what it may spend, and the
// [Host] that acts for it. Its effects end when the tool's function returns.
type Call struct {
	Host

	Conversation string
	Turn         int
	// Worker is empty for the agent that the person talks to.
	Worker string

	// Workspace is absolute, with symbolic links resolved.
	Workspace string
	// Readable lists folders outside the workspace that the user opened up.
	Readable []string
	// Hidden lists globs that the user's rules hide; see [Call.Hides].
	Hidden []string

	Budget Budget

	// SettingsJSON is the plugin's table in the settings; see [Call.Settings].
	SettingsJSON []byte
	Secrets      map[string]string

	// Listed names the tools that [Plugin.Discover] need not find again.
	Listed []string
}

// Budget says how much a result may hold.
type Budget struct {
	// Window is the model's context window, in tokens.
	Window int
	// Bytes is the most text that the host passes on uncut. A tool that stays
	// below it can say itself what it left out and how to get it.
	Bytes int
	// Vision is set when the model can see images.
	Vision bool
}

// Scale returns perK for each 1,024 tokens of window, kept within least and most.
func (b Budget) Scale(perK, least, most int) int {
	return min(max(perK*b.Window/1024, least), most)
}

// Settings decodes the plugin's table in the settings into v, as JSON.
func (c *Call) Settings(v any) error {
	if len(c.SettingsJSON) == 0 {
		return nil
	}
	if err := json.Unmarshal(c.SettingsJSON, v); err != nil {
		return fmt.Errorf("the plugin's settings are wrong: %w", err)
	}
	return nil
}

// Resolve turns a path from the model into an absolute one with symbolic links
// resolved. The file need not exist. It fails, with a message for the model, if
// the path is hidden or leads out of what the plugin may read.
func (c *Call) Resolve(name string) (string, error) {
	abs, err := paths.Resolve(c.Workspace, name)
	if err != nil {
		return "", err
	}
	if c.Hides(c.Relative(abs)) {
		return "", fmt.Errorf("%s is hidden by the user's rules; work without it", name)
	}
	for _, dir := range append([]string{c.Workspace}, c.Readable...) {
		if _, ok := paths.Within(dir, abs); ok {
			return abs, nil
		}
	}
	return "", fmt.Errorf("%s is outside the workspace; use a path relative to %s", name, c.Workspace)
}

// Relative is how to show an absolute path: from the workspace if it is inside,
// and with forward slashes.
func (c *Call) Relative(abs string) string {
	if rel, ok := paths.Within(c.Workspace, abs); ok {
		return rel
	}
	return filepath.ToSlash(abs)
}

// Hides reports whether the user's rules hide a path, or a folder above it. The
// path is as [Call.Relative] gives it.
func (c *Call) Hides(name string) bool {
	for _, glob := range c.Hidden {
		for p := name; p != "." && p != "/"; p = path.Dir(p) {
			if doublestar.MatchUnvalidated(glob, p) {
				return true
			}
		}
	}
	return false
}

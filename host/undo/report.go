package undo

// Kind says what happened to a path.
type Kind string

// The kinds of change.
const (
	Created  Kind = "created"
	Modified Kind = "modified"
	Deleted  Kind = "deleted"
)

// Change is one changed path, relative to the workspace. A git folder, or a
// dependency folder, counts as one path.
type Change struct {
	Path string `json:"path"`
	Kind Kind   `json:"kind"`
}

// Report says what a command or a turn changed.
type Report struct {
	Changes []Change `json:"changes,omitempty"`
	// Lost are the paths whose earlier content undo cannot bring back.
	Lost []string `json:"lost,omitempty"`
}

// TurnInfo identifies a turn.
type TurnInfo struct {
	Conversation string `json:"conversation"`
	Turn         int    `json:"turn"`
	Prompt       string `json:"prompt"`
}

// CommandInfo describes a command that is about to run.
type CommandInfo struct {
	Line string
	// Names are the workspace paths that the line mentions.
	Names []string
}

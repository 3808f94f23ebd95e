// Package history saves conversations as they go, each in an append-only file of
// JSON lines. Nothing is ever taken out of a file: a compaction or a rewind is
// one more record, so the originals stay retrievable.
package history

import (
	"time"

	"example.com/bulkhead/host/model"
)

// version is the format of conversation files; see docs/formats.md.
const version = 1

// Record is one line of a file. Besides Turn and Time, one field is set.
type Record struct {
	Turn int       `json:"turn,omitempty"`
	Time time.Time `json:"time,omitzero"`

	Header     *Header     `json:"header,omitempty"`
	Prefix     *Prefix     `json:"prefix,omitempty"`
	Entry      *Entry      `json:"entry,omitempty"`
	Seen       *Seen       `json:"seen,omitempty"`
	Stored     *Stored     `json:"stored,omitempty"`
	Compaction *Compaction `json:"compaction,omitempty"`
	End        *End        `json:"end,omitempty"`

	// Rewind takes back this turn and all later ones.
	Rewind int `json:"rewind,omitempty"`
	// Restore cancels the last rewind, unless a turn has begun since.
	Restore bool `json:"restore,omitempty"`
}

// Header is the first record.
type Header struct {
	Version   int    `json:"version"`
	Workspace string `json:"workspace"`
	// Title is the start of the first request.
	Title string `json:"title"`
	// Parent and Worker are set for a worker's conversation.
	Parent string `json:"parent,omitempty"`
	Worker string `json:"worker,omitempty"`
}

// Prefix is the part of the prompt that stays the same from step to step. It is
// saved so that a resumed conversation finds the server's cache intact.
type Prefix struct {
	// Key changes when the prefix has to be built again.
	Key    string       `json:"key"`
	System string       `json:"system"`
	Tools  []model.Tool `json:"tools"`
	// Window is what the prefix was fitted to. Assumed is set if that was learnt from
	// a refusal: it is the window that the server or the settings had given.
	Window  int `json:"window,omitempty"`
	Assumed int `json:"assumed,omitempty"`
	// Notes are the notes that System already holds.
	Notes map[string]string `json:"notes,omitempty"`
}

// Entry is a message, with what compaction needs to know about it.
type Entry struct {
	model.Message
	// Said is the part of a user message that the person wrote.
	Said string `json:"said,omitempty"`
	// Notes are the standing instructions in the text, by topic. One is sent
	// again only when it changes.
	Notes map[string]string `json:"notes,omitempty"`

	// Label names a result's call in a few words, Pin keeps the result through
	// compaction, and Files are the paths that the call changed.
	Label string   `json:"label,omitempty"`
	Pin   string   `json:"pin,omitempty"`
	Files []string `json:"files,omitempty"`
	// Echo marks a result that only repeats saved messages, so that no search finds
	// it again. Scan expects it to be the last field.
	Echo bool `json:"echo,omitempty"`
}

// Seen says that the model knows lines of a file with this content.
type Seen struct {
	Path string `json:"path"`
	Hash []byte `json:"hash"`
	// First and Last count from 1. All three are zero if the model wrote the
	// content, or was handed all of it, rather than read it.
	First int `json:"first,omitempty"`
	Last  int `json:"last,omitempty"`
	Total int `json:"total,omitempty"`
}

// Stored is a plugin's private data. It is rewound with the conversation.
type Stored struct {
	Key  string `json:"key"`
	Data []byte `json:"data"`
}

// Compaction replaces the messages in the window.
type Compaction struct {
	Messages []model.Message `json:"messages"`
	// Summary is the model's own, if it wrote one. Later compactions keep it.
	Summary string `json:"summary,omitempty"`
}

// done is the reason of a turn that finished its work.
const done = "done"

// End closes a turn.
type End struct {
	Reason string      `json:"reason"`
	Steps  int         `json:"steps"`
	Usage  model.Usage `json:"usage"`
}

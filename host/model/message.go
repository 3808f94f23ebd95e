// Package model talks to model servers. Every API sits behind [Client].
package model

import "encoding/json"

// Role says who a message is from.
type Role string

// The roles. The system text is not a message: see [Request].
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Result    Role = "tool"
)

// Message is one entry of a conversation. Conversations are stored with these
// JSON names, so the names never change.
type Message struct {
	Role   Role    `json:"role"`
	Text   string  `json:"text,omitempty"`
	Images []Image `json:"images,omitempty"`

	// Reasoning, Replay and Calls belong to the assistant.
	Reasoning string `json:"reasoning,omitempty"`
	// Replay is what a server wants back unchanged, such as signed thinking.
	// Only the client that wrote it understands it.
	Replay json.RawMessage `json:"replay,omitempty"`
	Calls  []Call          `json:"calls,omitempty"`

	// CallID, Tool and Failed belong to results.
	CallID string `json:"call_id,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// Call is the model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is whatever the model wrote. Once repaired it is a JSON object,
	// and only then may it be sent back to a server.
	Arguments string `json:"arguments"`
}

// Image is a picture in a user's message or a result.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Tool is a tool as the model is told of it.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"parameters"`
}

package model

import (
	"context"
	"fmt"
	"time"
)

// Client is one model on one server. It is safe for concurrent use.
type Client interface {
	// Stream sends a request, retrying what is worth retrying, and passes each
	// piece of the reply to emit, on the calling goroutine. Every call in the
	// reply has an ID. With an error it still returns what had arrived.
	//
	// The same messages always encode to the same bytes, and more messages only
	// add to them, so that the server's prompt cache holds.
	Stream(ctx context.Context, request Request, emit func(Delta)) (Reply, error)

	// Info says what is known of the model as it is being served.
	Info() Info
}

// Info describes a served model.
type Info struct {
	// URL is where requests go, without credentials.
	URL   string
	Model string
	// Server names the software, such as "llama.cpp", when it is known.
	Server string
	// Window is the context window in force, in tokens.
	Window int
	// WindowGuessed is set when neither the user nor the server gave the window.
	WindowGuessed bool
	// Slots is how many requests the server works on at once; at least 1.
	Slots  int
	Vision bool
	// Local is set for a server on this machine or a private network.
	Local bool
	// PromptedTools is set when tools are described in the prompt, so that calls are expected as text.
	PromptedTools bool
}

// Request is everything that the model reads in one step.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
	// Room is how many tokens of the window are left for the reply. The client
	// caps the output at the lesser of this and the user's max_output.
	Room int
	// Effort is how hard to reason; empty leaves it to the server.
	Effort string
}

// Delta is a piece of a reply on its way. One field is set.
type Delta struct {
	Text      string
	Reasoning string
	// Tool is the name of a call that begins; Arguments is more of its arguments.
	Tool      string
	Arguments string
	// Retry says why the request is being sent again. Earlier pieces are void.
	Retry string
}

// Reply is the model's answer to one request.
type Reply struct {
	Message
	// Cut is set when the output limit or the window ended the reply.
	Cut   bool
	Usage Usage
	// Warning is for the user: the server seems to have read only part of the prompt.
	Warning string
}

// Usage counts tokens as the server did; zero where it did not say.
type Usage struct {
	// Input includes Cached.
	Input  int `json:"input"`
	Cached int `json:"cached"`
	Output int `json:"output"`
	// Writing is the time from the first piece of output to the last.
	Writing time.Duration `json:"-"`
}

// Add sums two counts.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Cached + v.Cached, u.Output + v.Output, u.Writing + v.Writing}
}

// OverflowError means that a request did not fit the window. If the server
// named its window, [Client.Info] gives that from then on.
type OverflowError struct {
	// Prompt and Window are in tokens; zero where the server did not say.
	Prompt, Window int
	// Detail is the server's own message.
	Detail string
}

func (e *OverflowError) Error() string {
	return fmt.Sprintf("the request does not fit the model's context window: %s", e.Detail)
}

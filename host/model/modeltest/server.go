// Package modeltest is a scripted OpenAI-compatible model server for tests.
package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Model is the one model that the server lists. It answers to any name.
const Model = "mock"

// Server plays its script, one reply a request, and then says "Done.".
type Server struct {
	// URL ends in /v1.
	URL string

	mu       sync.Mutex
	script   []Reply
	handler  func(Request) Reply
	requests []Request
	window   int
	hidden   bool
	slots    int
}

// New starts a server that stops when the test ends.
func New(t testing.TB, replies ...Reply) *Server {
	s := &Server{script: slices.Clone(replies)}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", s.chat)
	routes.HandleFunc("GET /props", s.props)
	routes.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, marshal(object{"data": []object{{"id": Model}}}))
	})
	listener := httptest.NewServer(routes)
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	s.URL = listener.URL + "/v1"
	return s
}

// Add extends the script.
func (s *Server) Add(replies ...Reply) *Server {
	return s.set(func() { s.script = append(s.script, replies...) })
}

// Handle computes the replies that come after the script. The function may
// block, and concurrent requests call it concurrently.
func (s *Server) Handle(handler func(Request) Reply) *Server {
	return s.set(func() { s.handler = handler })
}

// Window makes the server report a window and reject larger requests, as llama.cpp does.
func (s *Server) Window(tokens int) *Server {
	return s.set(func() { s.window, s.hidden = tokens, false })
}

// HiddenWindow is a [Server.Window] that only a rejection reveals.
func (s *Server) HiddenWindow(tokens int) *Server {
	return s.set(func() { s.window, s.hidden = tokens, true })
}

// Slots makes the server report how many requests it takes at once. It enforces nothing.
func (s *Server) Slots(n int) *Server {
	return s.set(func() { s.slots = n })
}

// Requests returns the chat requests so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) set(change func()) *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	return s
}

func (s *Server) props(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	settings := object{}
	if !s.hidden {
		settings["n_ctx"] = s.window
	}
	fmt.Fprint(w, marshal(object{"default_generation_settings": settings, "total_slots": s.slots, "modalities": object{"vision": true}}))
}

func (s *Server) chat(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request := decode(r.Header, string(body))
	answer, window := s.receive(&request)
	if request.Rejected {
		fail(w, http.StatusBadRequest, object{
			"type": "exceed_context_size_error", "n_prompt_tokens": request.Tokens, "n_ctx": window,
			"message": fmt.Sprintf("request (%d tokens) exceeds the available context size (%d tokens), try increasing it", request.Tokens, window),
		})
		return
	}
	reply := answer(request)
	if reply.Status != 0 {
		w.Header().Set("Retry-After", cmp.Or(reply.RetryAfter, "0"))
		fail(w, reply.Status, object{"message": reply.Text})
		return
	}
	reply.stream(w, request, r.Context().Done())
}

// receive records a request and says who answers it.
func (s *Server) receive(request *Request) (answer func(Request) Reply, window int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	request.Number = len(s.requests) + 1
	request.Rejected = s.window > 0 && request.Tokens >= s.window
	s.requests = append(s.requests, *request)
	reply := Say("Done.")
	if len(s.script) > 0 && !request.Rejected {
		reply, s.script = s.script[0], s.script[1:]
	} else if s.handler != nil {
		return s.handler, s.window
	}
	return func(Request) Reply { return reply }, s.window
}

func fail(w http.ResponseWriter, status int, detail object) {
	detail["code"] = status
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, marshal(object{"error": detail}))
}

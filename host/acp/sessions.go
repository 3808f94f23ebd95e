package acp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	wire "github.com/coder/acp-go-sdk"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/session"
)

func (s *server) NewSession(ctx context.Context, r wire.NewSessionRequest) (response wire.NewSessionResponse, _ error) {
	t, err := s.open(ctx, "", r.Cwd, r.McpServers)
	if err != nil {
		return response, err
	}
	return wire.NewSessionResponse{SessionId: t.id, Modes: t.modes(), ConfigOptions: t.dials()}, nil
}

func (s *server) ResumeSession(ctx context.Context, r wire.ResumeSessionRequest) (response wire.ResumeSessionResponse, _ error) {
	t, err := s.reopen(ctx, r.SessionId, r.Cwd, r.McpServers)
	if err != nil {
		return response, err
	}
	return wire.ResumeSessionResponse{Modes: t.modes(), ConfigOptions: t.dials()}, nil
}

func (s *server) LoadSession(ctx context.Context, r wire.LoadSessionRequest) (response wire.LoadSessionResponse, _ error) {
	t, err := s.reopen(ctx, r.SessionId, r.Cwd, r.McpServers)
	if err != nil {
		return response, err
	}
	return wire.LoadSessionResponse{Modes: t.modes(), ConfigOptions: t.dials()}, failure(codeFailed, t.replay())
}

// reopen first ends the conversation's turn, if it is open, so that all of it is saved.
func (s *server) reopen(ctx context.Context, id wire.SessionId, cwd string, servers []wire.McpServer) (*thread, error) {
	if id == "" {
		return nil, unknown(id)
	}
	if old := s.take(id); old != nil {
		if err := old.close(); err != nil {
			return nil, failure(codeFailed, err)
		}
	}
	return s.open(ctx, id, cwd, servers)
}

// open starts a thread: a new conversation if id is empty.
func (s *server) open(ctx context.Context, id wire.SessionId, cwd string, servers []wire.McpServer) (*thread, error) {
	if err := checkFolder(cwd); err != nil {
		return nil, err
	}
	t := newThread(s, cwd)
	options := session.Options{Workspace: cwd, Flags: s.Flags, Resume: string(id), Services: t.services(servers)}
	var err error
	if t.chat, _, err = chat.Open(ctx, chat.Options{Session: options, Version: s.Version}, t); err != nil {
		return nil, failure(codeFailed, err)
	}
	if t.id = wire.SessionId(t.chat.Log().ID()); id != "" && id != t.id {
		return nil, failure(codeNotFound, errors.Join(fmt.Errorf("%q is only the start of a session's ID", id), t.close()))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.threads == nil || s.threads[t.id] != nil {
		return nil, failure(codeFailed, errors.Join(errors.New("the session was closed or opened again meanwhile"), t.close()))
	}
	s.threads[t.id] = t
	// Editors drop updates for a session that they do not know yet. A request's
	// context ends once its response is written.
	context.AfterFunc(ctx, t.greet)
	return t, nil
}

func checkFolder(cwd string) error {
	if !filepath.IsAbs(cwd) {
		return failure(codeInvalid, fmt.Errorf("cwd must be an absolute path, not %q", cwd))
	}
	return nil
}

// services words the editor's MCP servers as the settings do, with nothing granted.
func (t *thread) services(servers []wire.McpServer) map[string]config.Service {
	services := map[string]config.Service{}
	for _, server := range servers {
		switch values := map[string]string{}; {
		case server.Stdio != nil:
			for _, variable := range server.Stdio.Env {
				values[variable.Name] = variable.Value
			}
			services[server.Stdio.Name] = config.Service{Command: server.Stdio.Command, Args: server.Stdio.Args, Env: values}
		case server.Http != nil:
			for _, header := range server.Http.Headers {
				values[header.Name] = header.Value
			}
			services[server.Http.Name] = config.Service{URL: server.Http.Url, Headers: values}
		default:
			t.remark("One of the editor's MCP servers is left out, as it uses neither stdio nor HTTP.")
		}
	}
	return services
}

func unknown(id wire.SessionId) error {
	return failure(codeNotFound, fmt.Errorf("there is no open session %q; start or load one first", id))
}

func (s *server) find(id wire.SessionId) (*thread, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.threads[id]; t != nil {
		return t, nil
	}
	return nil, unknown(id)
}

func (s *server) take(id wire.SessionId) *thread {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.threads, id)
	return s.threads[id]
}

func (s *server) CloseSession(_ context.Context, r wire.CloseSessionRequest) (response wire.CloseSessionResponse, _ error) {
	if t := s.take(r.SessionId); t != nil {
		return response, failure(codeFailed, t.close())
	}
	return response, unknown(r.SessionId)
}

func (s *server) closeAll() (err error) {
	s.mu.Lock()
	threads := s.threads
	s.threads = nil
	s.mu.Unlock()
	for _, t := range threads {
		t.stop()
	}
	for _, t := range threads {
		err = errors.Join(err, t.close())
	}
	return err
}

// ListSessions lists the saved conversations of one folder or of all, the latest first.
func (s *server) ListSessions(_ context.Context, r wire.ListSessionsRequest) (response wire.ListSessionsResponse, _ error) {
	var cwd string
	if r.Cwd != nil {
		cwd = *r.Cwd
		if err := checkFolder(cwd); err != nil {
			return response, err
		}
	}
	saved, err := session.Conversations(cwd)
	for _, c := range saved {
		response.Sessions = append(response.Sessions, wire.SessionInfo{
			SessionId: wire.SessionId(c.ID), Cwd: c.Workspace, Title: &c.Title, UpdatedAt: new(c.Updated.UTC().Format(time.RFC3339)),
		})
	}
	return response, failure(codeFailed, err)
}

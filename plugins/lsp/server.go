package lsp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"time"

	"example.com/bulkhead/plugins/lsp/internal/client"
	"example.com/bulkhead/sdk"
)

// servers holds one server of each kind, running or not.
type servers []*server

type server struct {
	kind
	relay sdk.Relay
	// turn is held by the one call that may use the fields below.
	turn chan struct{}

	name   string
	client *client.Client
	// known is the files as the server last heard of them, and installed the
	// libraries as they were when it started.
	known, installed stamps
	checks           checks
}

func newServers() (all servers) {
	for _, k := range kinds() {
		all = append(all, &server{kind: k, name: k.commands[0][0], turn: make(chan struct{}, 1)})
	}
	return all
}

// covering returns the server for a file, or nil.
func (all servers) covering(file string) *server {
	for _, s := range all {
		if s.language(file) != "" {
			return s
		}
	}
	return nil
}

// take lends a call to the server, and waits for its turn until limited ends.
func (s *server) take(ctx, limited context.Context, call *sdk.Call) (release func(), err error) {
	withdraw := s.relay.Lend(ctx, call)
	select {
	case s.turn <- struct{}{}:
	case <-limited.Done():
		withdraw()
		return nil, limited.Err()
	}
	return func() {
		if s.client != nil {
			s.client.CloseAll()
		}
		<-s.turn
		withdraw()
	}, nil
}

var errAbsent = errors.New("is not on PATH")

// start runs the server unless it is running, and knows the packages now installed.
func (s *server) start(call *sdk.Call, p project) error {
	installed := p.libraries(s.kind)
	if s.client != nil && s.client.Err() == nil && maps.Equal(installed, s.installed) {
		return nil
	}
	s.stop()
	for _, argv := range s.commands {
		pipe, err := call.Spawn(sdk.Program{Argv: argv})
		if err == nil {
			s.name, s.known, s.installed = argv[0], nil, installed
			s.client = client.Start(s.relay.Open(pipe), call.Workspace, s.options, s.announces)
			return nil
		}
		if !strings.Contains(err.Error(), exec.ErrNotFound.Error()) {
			return fmt.Errorf("%s did not start: %w", argv[0], err)
		}
	}
	return fmt.Errorf("%s %w", s.name, errAbsent)
}

func (s *server) stop() {
	if s.client != nil {
		s.client.Close()
		s.client = nil
	}
}

// explain words a failure. A server that has said nothing for too long is stopped.
func (s *server) explain(err error, silent bool, waited time.Duration) error {
	switch state := s.client.State(); {
	case s.client.Err() != nil:
		return fmt.Errorf("%s ended: %w\nIt starts again when it is next needed", s.name, s.client.Err())
	case !errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s: %w", s.name, err)
	case state.Busy != "":
		return fmt.Errorf("%s is still indexing (%s)", s.name, state.Busy)
	case silent:
		s.stop()
		return fmt.Errorf("%s did not answer within %s and was stopped. It starts again when it is next needed", s.name, waited)
	}
	return fmt.Errorf("%s is still at work", s.name)
}

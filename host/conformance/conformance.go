// Package conformance checks that a plugin, in whatever language, keeps to the
// protocol. The plugin runs jailed in an empty workspace, and every effect is refused.
package conformance

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"google.golang.org/protobuf/proto"

	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/sdk/protocol"
)

// Outcome is how one check went.
type Outcome struct {
	Check  string `json:"check"`
	Passed bool   `json:"passed"`
	// Problem says what to mend.
	Problem string `json:"problem,omitempty"`
}

type check struct {
	name string
	run  func(context.Context) error
}

type suite struct {
	plugin    *toolbox.Plugin
	pool      *toolbox.Pool
	workspace string
	// asking is a call that is known to ask for an effect, if there is one.
	asking *protocol.Invocation
}

// Run checks a plugin that has been described, and reports each outcome as it
// comes. silence is how long the plugin may take to answer.
func Run(ctx context.Context, launcher *toolbox.Launcher, plugin *toolbox.Plugin, silence time.Duration, report func(Outcome)) error {
	dir, err := os.MkdirTemp("", "bulkhead-conformance")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	s := &suite{plugin: plugin, workspace: dir, pool: &toolbox.Pool{Launcher: launcher, Readable: []string{dir}, Silence: silence}}
	defer s.pool.Keep(nil)
	run := func(checks []check) {
		for _, c := range checks {
			switch err := c.run(ctx); {
			case ctx.Err() != nil:
				return
			case err != nil:
				report(Outcome{Check: c.name, Problem: err.Error()})
			default:
				report(Outcome{Check: c.name, Passed: true})
			}
		}
	}
	run([]check{{"declares the same at every start", s.steady}, {"has a consistent declaration", s.consistent}})
	run(s.calls())
	if s.asking != nil {
		run([]check{{"answers while another call waits, and outlives a cancelled one", s.overlaps}})
	}
	return context.Cause(ctx)
}

func (s *suite) steady(ctx context.Context) error {
	again, err := s.pool.Launcher.Describe(ctx, s.plugin)
	if err == nil && !proto.Equal(again, s.plugin.Declaration) {
		return errors.New("two starts gave different declarations; it is cached, so it may depend on nothing but the file")
	}
	return err
}

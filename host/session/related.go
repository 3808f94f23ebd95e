package session

import (
	"context"
	"math"
	"strings"

	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/mention"
	"example.com/bulkhead/host/tokens"
	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/sdk"
)

// maxRelated is how many files a small model can keep apart.
const maxRelated = 3

func mayRead(tool toolbox.Tool) bool { return tool.Plugin.May("read") }

// related attaches, whole or not at all, the files that a request is about and that
// the model has not seen as they are.
func (s *Session) related(ctx context.Context, request string, room int) (input agent.Input) {
	const mostBytesPerToken = 5
	var names []string
	for _, name := range mention.Files(ctx, &sdk.Call{Workspace: s.Root.Dir(), Hidden: s.gate.Rules.Hidden()}, request, room*mostBytesPerToken) {
		if len(names) == maxRelated {
			break
		}
		more := input
		content, err := s.contentOf(name)
		if known, _ := s.Log().Knows(name, sdk.Hash(content)); err != nil || known || s.gate.GitIgnores(ctx, name) {
			continue
		}
		if s.enclose(&more, Enclosure{Name: name, Path: name, Content: content}, false, math.MaxInt) == nil && tokens.Text(more.Attached) <= room {
			input, names = more, append(names, name)
		}
	}
	if len(names) > 0 {
		s.emit(event.Event{Type: event.Notice, Text: s.Secrets.Mask("Attached " + strings.Join(names, ", ") + ".")})
	}
	return input
}

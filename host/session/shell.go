package session

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/gate"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/prompt"
	"example.com/bulkhead/host/tokens"
)

const maxShellOutput = 100_000

// Shell runs the person's own command between turns, and returns its output. It is a
// turn without the model: undo takes it back, and the model reads it with the next request.
func (s *Session) Shell(ctx context.Context, command string) (output string, err error) {
	log, request := s.Log(), s.Secrets.Mask("!"+command)
	if state := log.State(); len(state.Unanswered()) > 0 {
		return "", errors.New("this conversation broke off in the middle of a call; send a request first, or use /clear")
	}
	number, err := log.Begin(request)
	if err != nil {
		return "", err
	}
	turn := s.gate.Begin(gate.Scope{
		Conversation: log.ID(), Turn: number, Request: request, Log: log, Emit: s.emit,
		ReadOnly: func() bool { return s.Mode().ReadOnly() },
	})
	job, notes, err := turn.Own(ctx, "!", command, maxShellOutput)
	reason := event.Failed
	if err == nil {
		reason, output = event.Done, strings.TrimRight(job.GetOutput(), "\n")
		if job.GetExitCode() != 0 || job.GetState() != "exited" {
			output += fmt.Sprintf("\n[%s, status %d]", job.GetState(), job.GetExitCode())
		}
		output = strings.Trim(output+"\n"+notes, "\n")
		err = log.Append(history.Record{Entry: s.shellEntry(request, output)})
	}
	return output, errors.Join(err, turn.End(), log.End(history.End{Reason: string(reason)}))
}

func (s *Session) shellEntry(request, output string) *history.Entry {
	text := fmt.Sprintf("I ran `%s` myself. Its output:\n%s", request[1:], tokens.Cut(output, prompt.ResultLimit(s.window(), 1), tokens.Text))
	return &history.Entry{Message: model.Message{Role: model.User, Text: text}, Said: request}
}

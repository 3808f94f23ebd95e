package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	wire "github.com/coder/acp-go-sdk"

	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/event"
)

// thread is one of the editor's sessions, and the chat.Screen of its conversation.
type thread struct {
	*server
	id   wire.SessionId
	chat *chat.Chat
	// cwd is the workspace as the editor spells it, which may be through a link.
	cwd string

	life context.Context
	stop context.CancelFunc
	// turn is held while a prompt is worked on.
	turn  sync.Mutex
	greet func()

	// showing guards the rest, and keeps updates in order.
	showing sync.Mutex
	// Until the editor knows the session, remarks are held.
	known bool
	held  []string
	// midText is set while the last thing shown is the model's text.
	midText bool
	pieces  pieces
	cards   map[cardKey]*card
	// drafts are the calls that the model is still writing, in order.
	drafts []wire.ToolCallId
	// planPin is the pin of the result that is shown as the plan.
	planPin string
	outcome event.Outcome
}

func newThread(s *server, cwd string) *thread {
	t := &thread{server: s, cwd: cwd, cards: map[cardKey]*card{}}
	t.life, t.stop = context.WithCancel(context.Background())
	t.greet = sync.OnceFunc(func() {
		t.showing.Lock()
		defer t.showing.Unlock()
		t.known = true
		t.offerCommands()
		for _, text := range t.held {
			t.remark(text)
		}
	})
	return t
}

// close interrupts the turn, waits for it and ends the session's processes.
func (t *thread) close() error {
	t.stop()
	t.turn.Lock()
	defer t.turn.Unlock()
	return t.chat.Close()
}

func (t *thread) update(update wire.SessionUpdate) {
	// An editor that has gone away must not cost the turn its work.
	_ = t.editor.SessionUpdate(context.Background(), wire.SessionNotification{SessionId: t.id, Update: update})
}

func (t *thread) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(t.cwd, path)
}

// Prompt runs a turn or a command. The library interrupts the session's earlier prompt.
func (s *server) Prompt(ctx context.Context, r wire.PromptRequest) (response wire.PromptResponse, _ error) {
	t, err := s.find(r.SessionId)
	if err != nil {
		return response, err
	}
	t.greet()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.life, cancel)()
	t.turn.Lock()
	defer t.turn.Unlock()
	if cmp.Or(ctx.Err(), t.life.Err()) == nil {
		err = t.work(ctx, r.Prompt)
	}

	t.showing.Lock()
	defer t.showing.Unlock()
	outcome := t.outcome
	t.outcome, t.midText = event.Outcome{}, false
	switch {
	// The protocol demands this reason after a cancel, whatever else went wrong.
	case cmp.Or(ctx.Err(), t.life.Err()) != nil:
		response.StopReason = wire.StopReasonCancelled
	case err != nil:
		return response, failure(codeInvalid, errors.New(t.chat.Secrets.Mask(err.Error())))
	case outcome.Reason == event.Failed:
		return response, failure(codeFailed, errors.New(outcome.Problem))
	default:
		t.remark(outcome.Problem)
		response.StopReason = stopReason(outcome)
	}
	return response, nil
}

func (t *thread) work(ctx context.Context, blocks []wire.ContentBlock) error {
	words, enclosed, err := t.read(blocks)
	if err != nil {
		return err
	}
	if isBuiltIn(words) {
		return t.chat.Do(ctx, words)
	}
	if strings.HasPrefix(words, "/") && !t.chat.IsRequest(words) {
		if expanded, _ := t.chat.Library().Expand(words); expanded == words {
			word, _ := chat.FirstWord(words)
			return fmt.Errorf("there is no %s in an editor; type / to see the commands", word)
		}
	}
	input, _, err := t.chat.Attach(ctx, words)
	if err == nil {
		err = t.chat.Enclose(ctx, &input, enclosed)
	}
	if err == nil {
		t.chat.Turn(ctx, input)
	}
	return err
}

// stopReason never says refusal, by which the protocol means that the turn is forgotten.
func stopReason(outcome event.Outcome) wire.StopReason {
	switch {
	case chat.AtStepLimit(outcome):
		return wire.StopReasonMaxTurnRequests
	case outcome.Reason == event.Limit:
		return wire.StopReasonMaxTokens
	}
	return wire.StopReasonEndTurn
}

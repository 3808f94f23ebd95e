package session

import (
	"context"

	"example.com/bulkhead/host/agent"
)

// Shares estimates what fills the window. Call it between turns.
func (s *Session) Shares(ctx context.Context) ([]agent.Share, error) {
	setup, err := s.idle(ctx)
	if err != nil {
		return nil, err
	}
	return s.agent.Shares(setup), nil
}

// Compact shortens the conversation between turns, with a summary by the model if asked.
func (s *Session) Compact(ctx context.Context, summarise bool) error {
	setup, err := s.idle(ctx)
	if err != nil {
		return err
	}
	return s.agent.Compact(ctx, setup, summarise)
}

// Warm has a local server read the prompt while the person types. It must have
// returned before a turn begins.
func (s *Session) Warm(ctx context.Context) error {
	setup, err := s.idle(ctx)
	if err != nil || !setup.Model.Info().Local {
		return err
	}
	return s.agent.Warm(ctx, setup)
}

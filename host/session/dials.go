package session

import (
	"context"
	"fmt"
	"sync"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/grade"
	"example.com/bulkhead/host/model"
)

// dials are the settings that a person can change while Bulkhead runs. All that
// reads or sets them is safe to call at any time.
type dials struct {
	mu     sync.Mutex
	values dialValues
}

type dialValues struct {
	mode     config.Mode
	approval config.Approval
	server   config.Server
}

func (d *dials) get() dialValues {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.values
}

func (d *dials) set(change func(*dialValues)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change(&d.values)
}

// Mode is the work mode.
func (s *Session) Mode() config.Mode { return s.dials.get().mode }

// SetMode takes effect at the next effect; the model is told at the next step.
func (s *Session) SetMode(mode config.Mode) {
	s.dials.set(func(v *dialValues) { v.mode = mode })
}

// Approval is how much the gate asks.
func (s *Session) Approval() config.Approval { return s.dials.get().approval }

// SetApproval fails below the administrator's lowest level.
func (s *Session) SetApproval(level config.Approval) error {
	if policy := s.Config.Policy; !level.AtLeast(policy.Approval) {
		return fmt.Errorf("%s demands at least %s", policy.File, policy.Approval)
	}
	s.dials.set(func(v *dialValues) { v.approval = level })
	return nil
}

// Server returns the settings of the model in use.
func (s *Session) Server() config.Server { return s.dials.get().server }

// SetServer connects with these settings and, if that works, uses them from the
// next turn on, in the same conversation. Change a copy of Server to set the
// model, window, output limit, effort or grade.
func (s *Session) SetServer(ctx context.Context, settings config.Server) error {
	connected, err := s.link(ctx, settings)
	if err != nil {
		return err
	}
	if settings.Grade != s.Server().Grade {
		connected.judge.Choose(grade.Grade(settings.Grade))
	}
	s.dials.set(func(v *dialValues) { v.server = settings })
	return nil
}

// ModelStatus describes the model in use.
type ModelStatus struct {
	model.Info
	Grade        grade.Grade
	GradeGuessed bool
}

// Model describes the model, once a turn or SetServer has reached it.
func (s *Session) Model() (status ModelStatus, connected bool) {
	found := s.links.find(s.Server())
	if found == nil {
		return status, false
	}
	status.Info = found.client.Info()
	status.Grade, status.GradeGuessed = found.judge.Grade()
	return status, true
}

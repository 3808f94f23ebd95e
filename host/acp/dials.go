package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	wire "github.com/coder/acp-go-sdk"

	"example.com/bulkhead/config"
)

// The settings that an editor can change, by their keys.
const (
	modeKey     = "mode"
	approvalKey = "approval"
)

// modes is for the editors that do not know the newer form, dials.
func (t *thread) modes() *wire.SessionModeState {
	state := &wire.SessionModeState{CurrentModeId: wire.SessionModeId(t.chat.Mode())}
	for _, mode := range config.Modes {
		state.AvailableModes = append(state.AvailableModes, wire.SessionMode{Id: wire.SessionModeId(mode), Name: modeName(mode)})
	}
	return state
}

func modeName(mode config.Mode) string {
	if mode.ReadOnly() {
		return string(mode) + " (read-only)"
	}
	return string(mode)
}

func (t *thread) dials() []wire.SessionConfigOption {
	var modes, approvals wire.SessionConfigSelectOptionsUngrouped
	for _, mode := range config.Modes {
		modes = append(modes, wire.SessionConfigSelectOption{Value: wire.SessionConfigValueId(mode), Name: modeName(mode)})
	}
	for _, level := range config.Approvals {
		if level.AtLeast(t.chat.Config.Policy.Approval) {
			approvals = append(approvals, wire.SessionConfigSelectOption{Value: wire.SessionConfigValueId(level), Name: "approval: " + string(level)})
		}
	}
	return []wire.SessionConfigOption{
		{Select: &wire.SessionConfigOptionSelect{
			Id: modeKey, Name: "Work mode", Category: new(wire.SessionConfigOptionCategoryMode),
			CurrentValue: wire.SessionConfigValueId(t.chat.Mode()), Options: wire.SessionConfigSelectOptions{Ungrouped: &modes},
		}},
		{Select: &wire.SessionConfigOptionSelect{
			Id: approvalKey, Name: "Approval",
			CurrentValue: wire.SessionConfigValueId(t.chat.Approval()), Options: wire.SessionConfigSelectOptions{Ungrouped: &approvals},
		}},
	}
}

// turnDial works during a turn too.
func (s *server) turnDial(id wire.SessionId, key, value string) (*thread, error) {
	t, err := s.find(id)
	switch {
	case err != nil:
		return nil, err
	case key != modeKey && key != approvalKey:
		err = fmt.Errorf("there is no option %q; set %s or %s", key, modeKey, approvalKey)
	case !slices.Contains(config.Choices(key), value):
		err = fmt.Errorf("%s cannot be %q; use one of %s", key, value, strings.Join(config.Choices(key), ", "))
	case key == approvalKey:
		err = t.chat.SetApproval(config.Approval(value))
	default:
		t.chat.SetMode(config.Mode(value))
		t.update(wire.SessionUpdate{CurrentModeUpdate: &wire.SessionCurrentModeUpdate{CurrentModeId: wire.SessionModeId(value)}})
	}
	return t, failure(codeInvalid, err)
}

func (s *server) SetSessionMode(_ context.Context, r wire.SetSessionModeRequest) (response wire.SetSessionModeResponse, _ error) {
	t, err := s.turnDial(r.SessionId, modeKey, string(r.ModeId))
	if err == nil {
		t.update(wire.SessionUpdate{ConfigOptionUpdate: &wire.SessionConfigOptionUpdate{ConfigOptions: t.dials()}})
	}
	return response, err
}

func (s *server) SetSessionConfigOption(_ context.Context, r wire.SetSessionConfigOptionRequest) (response wire.SetSessionConfigOptionResponse, _ error) {
	if r.ValueId == nil {
		return response, failure(codeInvalid, errors.New("no option is a switch; give one of its values"))
	}
	t, err := s.turnDial(r.ValueId.SessionId, string(r.ValueId.ConfigId), string(r.ValueId.Value))
	if err == nil {
		response.ConfigOptions = t.dials()
	}
	return response, err
}

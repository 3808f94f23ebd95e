package config

import "slices"

// Mode is the kind of work that the agent does.
type Mode string

// The work modes.
const (
	ModeAuto        Mode = "auto"
	ModeCode        Mode = "code"
	ModeDebug       Mode = "debug"
	ModeOrchestrate Mode = "orchestrate"
	ModePlan        Mode = "plan"
	ModeArchitect   Mode = "architect"
	ModeAsk         Mode = "ask"
)

// Modes lists the work modes in the order that people cycle through them.
var Modes = []Mode{ModeAuto, ModeCode, ModeDebug, ModeOrchestrate, ModePlan, ModeArchitect, ModeAsk}

// ReadOnly reports whether the mode forbids every change.
func (m Mode) ReadOnly() bool {
	return m == ModePlan || m == ModeArchitect || m == ModeAsk
}

// Approval says how much Bulkhead asks.
type Approval string

// The approval levels.
const (
	ApprovalAuto    Approval = "auto"
	ApprovalConfirm Approval = "confirm"
	ApprovalStrict  Approval = "strict"
)

// Approvals lists the levels from loose to strict.
var Approvals = []Approval{ApprovalAuto, ApprovalConfirm, ApprovalStrict}

// AtLeast reports whether a asks whenever b does.
func (a Approval) AtLeast(b Approval) bool {
	return slices.Index(Approvals, a) >= slices.Index(Approvals, b)
}

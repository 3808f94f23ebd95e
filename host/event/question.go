package event

import "context"

// Asker puts a question to the person and waits. It gets one question at a
// time, and returns ctx's error as soon as ctx ends. Where nobody can answer,
// as in `run`, there is no Asker.
type Asker func(context.Context, Question) (Answer, error)

// Question is a request for approval or, without Choices, an open question.
type Question struct {
	// Worker and Call say who asks. Call is nil when the host itself does.
	Worker string
	Call   *Call

	// Text is one sentence: what would happen and why that needs a person.
	Text string
	// Command or Diff, when set, is exactly what would be run or written.
	Command string
	Diff    string

	// Choices are the ways to approve. No is always possible too.
	Choices []Choice
	// Options are suggested answers to an open question.
	Options []string
}

// Choice is an answer to a request for approval.
type Choice string

// The choices.
const (
	No   Choice = "no"
	Once Choice = "once"
	// Always covers the same request until Bulkhead exits.
	Always Choice = "always"
	// ForProject saves a grant for this project.
	ForProject Choice = "project"
	// Outside runs the command shown without the sandbox, once.
	Outside Choice = "outside"
)

// Answer is what the person said.
type Answer struct {
	Choice Choice
	// Text answers an open question, or gives the reason for No.
	Text string
}

package tokens

import (
	"cmp"
	"math"

	"example.com/bulkhead/host/model"
)

// A correction outside these bounds is the server's mistake, not the tokenizer's.
const (
	leastScale = 0.5
	mostScale  = 4
)

// leastSample is the smallest addition to a prompt worth calibrating on.
const leastSample = 50

// Meter sizes one conversation's prompts. It takes the server's count of the
// last prompt as it is, and estimates only what was added. The zero value is ready.
type Meter struct {
	narrow, wide float64

	// The last prompt had this many messages, and the server counted so many tokens.
	messages, counted int
}

func (m *Meter) factors() (narrow, wide float64) {
	return cmp.Or(m.narrow, 1), cmp.Or(m.wide, 1)
}

func (m *Meter) scale(c count) int {
	narrow, wide := m.factors()
	return int(math.Ceil(c.narrow*narrow + c.wide*wide))
}

// Text estimates a piece of text.
func (m *Meter) Text(text string) int { return m.scale(measure(text)) }

// Messages estimates messages.
func (m *Meter) Messages(messages ...model.Message) int { return m.scale(measureMessages(messages)) }

// Fixed estimates the system text and the tools.
func (m *Meter) Fixed(system string, tools []model.Tool) int {
	return m.scale(measure(system).plus(measureTools(tools)))
}

// Prompt estimates a request that extends the last one observed.
func (m *Meter) Prompt(r model.Request) int {
	base, added := m.split(r)
	return base + m.scale(added)
}

// split divides a request into what the server has counted and what it has not.
func (m *Meter) split(r model.Request) (counted int, added count) {
	if m.counted > 0 && m.messages <= len(r.Messages) {
		return m.counted, measureMessages(r.Messages[m.messages:])
	}
	return 0, measure(r.System).plus(measureTools(r.Tools)).plus(measureMessages(r.Messages))
}

// Observe learns from the server's count of a request. Zero means no count.
func (m *Meter) Observe(r model.Request, counted int) {
	if counted <= 0 {
		return
	}
	base, added := m.split(r)
	m.messages, m.counted = len(r.Messages), counted
	actual := float64(counted - base)
	if actual <= 0 || added.narrow+added.wide < leastSample {
		return
	}
	// The script that dominates the sample takes the blame for the error.
	narrow, wide := m.factors()
	if added.wide > added.narrow/3 {
		m.wide = correct(wide, (actual-added.narrow*narrow)/added.wide)
	} else {
		m.narrow = correct(narrow, (actual-added.wide*wide)/added.narrow)
	}
}

// correct follows a rise at once and a fall slowly, since an estimate that is too
// low costs a rejected request.
func correct(old, observed float64) float64 {
	return min(max(observed, (3*old+observed)/4, leastScale), mostScale)
}

// Reset forgets the last prompt, for when the next will not extend it.
func (m *Meter) Reset() { m.messages, m.counted = 0, 0 }

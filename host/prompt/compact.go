package prompt

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/tokens"
)

const digestHeading = "[Earlier messages were compacted to fit the window. Read files again before you rely on them.]"

// ErrNoRoom means that compaction would free too little for the turn to go on.
var ErrNoRoom = errors.New("the request and the fixed prompt leave too little of the window to work in")

// Compact returns messages that stand for the whole conversation in well under
// room tokens, without a model call: a digest, then the latest exchanges. What the
// person said in this turn, the pinned results and the notes are kept verbatim.
func Compact(state history.State, turn, room int, meter *tokens.Meter) ([]model.Message, error) {
	tail := latest(state.Messages, room/8, meter)
	d := digest{state: state, turn: turn, meter: meter, tail: tail}
	spare := room - meter.Text(d.write(0))
	for _, m := range tail {
		if m.Role == model.User {
			spare -= meter.Messages(m)
		}
	}
	if spare < room/5 {
		return nil, ErrNoRoom
	}
	shrink(tail, spare*3/5, meter)
	return append([]model.Message{{Role: model.User, Text: d.write(spare)}}, tail...), nil
}

// latest returns what the model has not answered yet, and as many whole exchanges
// before that as fit in room. A call is never parted from its result.
func latest(messages []model.Message, room int, meter *tokens.Meter) []model.Message {
	start := len(messages)
	for start > 0 && messages[start-1].Role == model.User && !strings.HasPrefix(messages[start-1].Text, digestHeading) {
		start--
	}
	for i, kept := start-1, false; i >= 0 && (messages[i].Role == model.Result || len(messages[i].Calls) > 0); i-- {
		if messages[i].Role == model.Result {
			continue
		}
		if kept && meter.Messages(messages[i:]...) > room {
			break
		}
		start, kept = i, true
	}
	tail := slices.Clone(messages[start:])
	for i := range tail {
		// Signed reasoning is bound to the history that is about to go.
		tail[i].Replay = nil
	}
	return tail
}

// shrink cuts the longest parts of the exchanges until they fit in room.
func shrink(tail []model.Message, room int, meter *tokens.Meter) {
	size := func() (n int) {
		for _, m := range tail {
			if m.Role != model.User {
				n += meter.Messages(m)
			}
		}
		return n
	}
	for share := room; size() > room && share > 8; share = share * 2 / 3 {
		for i := range tail {
			m := &tail[i]
			if m.Role == model.User {
				continue
			}
			m.Images, m.Calls = nil, slices.Clone(m.Calls)
			m.Text, m.Reasoning = tokens.Cut(m.Text, share, meter.Text), tokens.Cut(m.Reasoning, share/4, meter.Text)
			for j, call := range m.Calls {
				m.Calls[j].Arguments = dropLongArguments(call.Arguments, share, meter)
			}
		}
	}
}

// dropLongArguments leaves out whole values: a model would copy a marked gap into
// its next write.
func dropLongArguments(arguments string, limit int, meter *tokens.Meter) string {
	var values map[string]json.RawMessage
	if meter.Text(arguments) <= limit || json.Unmarshal([]byte(arguments), &values) != nil {
		return arguments
	}
	share := limit / max(len(values), 1)
	maps.DeleteFunc(values, func(_ string, value json.RawMessage) bool { return meter.Text(string(value)) > share })
	shorter, _ := json.Marshal(values)
	return string(shorter)
}

type digest struct {
	state history.State
	turn  int
	meter *tokens.Meter
	tail  []model.Message
}

// write words the digest. Its optional parts take at most 2/5 of spare tokens.
func (d digest) write(spare int) string {
	var earlier, current []string
	for _, r := range d.state.Requests {
		inTail := func(m model.Message) bool { return m.Role == model.User && strings.Contains(m.Text, r.Text) }
		switch {
		case r.Turn != d.turn && r.Answer != "":
			earlier = append(earlier, fmt.Sprintf("User: %s\nYou answered: %.160s", r.Text, r.Answer))
		case r.Turn != d.turn:
			earlier = append(earlier, "User: "+r.Text)
		case !slices.ContainsFunc(d.tail, inTail):
			current = append(current, r.Text)
		}
	}
	_, notes := Notes(d.state.Notes).Since(d.state.Prefix.Notes)
	parts := []string{digestHeading}
	add := func(heading, body string) {
		if body != "" {
			parts = append(parts, heading+body)
		}
	}
	add("Earlier turns:\n", d.last(earlier, "\n", spare/5))
	if spare > 0 {
		add("Summary:\n", tokens.Cut(d.state.Summary, spare/10, d.meter.Text))
	}
	add("Files changed: ", d.last(d.state.Files, ", ", spare/16))
	add("Latest steps: ", d.last(d.state.Steps, "; ", min(spare/28, 1000)))
	for _, pin := range slices.Sorted(maps.Keys(d.state.Pins)) {
		add(pin+":\n", d.state.Pins[pin])
	}
	add("", notes)
	add("The user's request, which you are working on:\n", strings.Join(current, "\n\n"))
	return strings.Join(parts, "\n\n")
}

// last joins the latest items that fit in room, and counts the others.
func (d digest) last(items []string, separator string, room int) string {
	var kept []string
	for _, item := range slices.Backward(items) {
		if size := d.meter.Text(item + separator); size <= room {
			kept, room = append(kept, item), room-size
		}
	}
	if left := len(items) - len(kept); left > 0 {
		kept = append(kept, fmt.Sprintf("(%d left out)", left))
	}
	slices.Reverse(kept)
	return strings.Join(kept, separator)
}

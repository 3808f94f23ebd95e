package prompt

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/tokens"
)

// ErrNoRoom means that compaction would free too little for the turn to go on.
var ErrNoRoom = errors.New("the request and the fixed prompt leave too little of the window to work in")

// Compact returns messages that stand for the whole conversation in well under
// room tokens, without a model call: a digest, then the latest exchanges. What the
// person said in this turn, the pinned results and the notes are kept verbatim.
func Compact(state history.State, turn, room int, meter *tokens.Meter) ([]model.Message, error) {
	exchanges, unanswered := latest(state, turn, room/8, meter)
	d := newDigest(state, turn, unanswered, meter)
	spare := room - meter.Messages(d.write("", 0)) - meter.Messages(unanswered...)
	if spare < room/5 {
		return nil, ErrNoRoom
	}
	// "Go on" means nothing without the request before it, so that comes first.
	owed := d.last(d.unfinished, "\n\n", spare-room/5)
	spare = max(spare-meter.Text(owed), 0)
	return slices.Concat([]model.Message{d.write(owed, spare*2/5)}, shrink(exchanges, spare*3/5, meter), unanswered), nil
}

// latest returns the messages of this turn that the model has not answered yet, and
// as many whole exchanges before them as fit in room. A call is never parted from
// its result.
func latest(state history.State, turn, room int, meter *tokens.Meter) (exchanges, unanswered []model.Message) {
	messages, end := state.Messages, len(state.Messages)
	// What an earlier turn left unanswered may be the very thing that did not fit.
	if first := slices.IndexFunc(state.Requests, func(r history.Request) bool { return r.Turn == turn }); first >= 0 {
		for end > 0 && messages[end-1].Role == model.User && !strings.HasPrefix(messages[end-1].Text, digestHeading) {
			if end--; messages[end].Text == state.Requests[first].Message.Text {
				break
			}
		}
	}
	start := end
	for i, kept := start-1, false; i >= 0 && (messages[i].Role == model.Result || len(messages[i].Calls) > 0); i-- {
		if messages[i].Role == model.Result {
			continue
		}
		if kept && meter.Messages(messages[i:]...) > room {
			break
		}
		start, kept = i, true
	}
	exchanges = slices.Clone(messages[start:end])
	for i := range exchanges {
		// Signed reasoning is bound to the history that is about to go.
		exchanges[i].Replay = nil
	}
	return exchanges, messages[end:]
}

// shrink cuts the longest parts of the exchanges until they fit in room. It returns
// none if they hold too many calls for that.
func shrink(exchanges []model.Message, room int, meter *tokens.Meter) []model.Message {
	shorter := exchanges
	for share := room; meter.Messages(shorter...) > room; share = share * 2 / 3 {
		if share <= 8 {
			return nil
		}
		// Each try starts from the originals, so that what is cut is counted once.
		shorter = slices.Clone(exchanges)
		for i := range shorter {
			m := &shorter[i]
			m.Text, m.Reasoning = tokens.Cut(m.Text, share, meter.Text), tokens.Cut(m.Reasoning, share/4, meter.Text)
			if len(m.Images) > 0 {
				m.Text, m.Images = m.Text+"\n"+imagesLeftOut, nil
			}
			m.Calls = slices.Clone(m.Calls)
			for j, call := range m.Calls {
				m.Calls[j].Arguments = dropLongArguments(call.Arguments, share, meter)
			}
		}
	}
	return shorter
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

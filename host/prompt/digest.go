package prompt

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/tokens"
)

const (
	digestHeading = "[Earlier messages were compacted to fit the window. Read files again before you rely on them.]"
	imagesLeftOut = "[Images left out to fit the window.]"
)

// digest is the message that stands for all that compaction takes out.
type digest struct {
	state history.State
	meter *tokens.Meter

	finished            []history.Request
	unfinished, current []string
	// attached and images came with the requests that are not finished.
	attached []string
	images   []model.Image
}

// newDigest leaves out the requests that stay in the window as they are.
func newDigest(state history.State, turn int, staying []model.Message, meter *tokens.Meter) digest {
	d := digest{state: state, meter: meter}
	for _, r := range state.Requests {
		switch {
		case r.Turn <= state.Finished:
			d.finished = append(d.finished, r)
			continue
		case r.Turn != turn:
			d.unfinished = append(d.unfinished, r.Text)
		case slices.ContainsFunc(staying, func(m model.Message) bool { return m.Text == r.Message.Text }):
			continue
		default:
			d.current = append(d.current, r.Text)
		}
		if _, attached, ok := strings.Cut("\n\n"+r.Message.Text, "\n\n"+r.Text+"\n\n"); ok {
			d.attached = append(d.attached, attached)
		}
		d.images = append(d.images, r.Message.Images...)
	}
	return d
}

// write words the digest. Its optional parts share room, in order of importance.
func (d digest) write(unfinished string, room int) model.Message {
	take := func(text string) string {
		room = max(room-d.meter.Text(text), 0)
		return text
	}
	cut := func(text string, limit int) string { return take(tokens.Cut(text, limit, d.meter.Text)) }

	message := model.Message{Role: model.User}
	files := take(d.last(d.state.Files, ", ", room/6))
	steps := take(d.last(d.state.Steps, "; ", min(room/10, 1000)))
	summary := cut(d.state.Summary, room/3)
	attached := cut(strings.Join(d.attached, "\n\n"), room*2/3)
	if size := d.meter.Messages(model.Message{Images: d.images}); size <= room*2/3 {
		message.Images, room = d.images, room-size
	} else if len(d.images) > 0 {
		attached = strings.TrimSpace(attached + "\n" + imagesLeftOut)
	}
	// The last answer is often the plan that the person has just agreed to.
	var earlier []string
	var previous string
	for i, r := range d.finished {
		if i < len(d.finished)-1 {
			earlier = append(earlier, exchange(r.Text, fmt.Sprintf("%.160s", r.Answer)))
		} else {
			previous = "\n" + exchange(cut(r.Text, room/2), cut(r.Answer, room*3/4))
		}
	}

	parts := []string{digestHeading}
	add := func(heading, body string) {
		if body != "" {
			parts = append(parts, heading+body)
		}
	}
	add("Earlier turns:\n", strings.TrimSpace(d.last(earlier, "\n", room/2)+previous))
	add("Summary:\n", summary)
	add("Files changed: ", files)
	add("Latest steps: ", steps)
	for _, pin := range slices.Sorted(maps.Keys(d.state.Pins)) {
		add(pin+":\n", d.state.Pins[pin])
	}
	_, notes := Notes(d.state.Notes).Since(d.state.Prefix.Notes)
	add("", notes)
	add("What came with the user's words:\n", attached)
	add("The user said before, in turns that did not finish:\n", unfinished)
	add("The user's request, which you are working on:\n", strings.Join(d.current, "\n\n"))
	message.Text = strings.Join(parts, "\n\n")
	return message
}

func exchange(request, answer string) string {
	if answer == "" {
		return "User: " + request
	}
	return "User: " + request + "\nYou answered: " + answer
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

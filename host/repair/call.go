package repair

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/repair/markup"
	"example.com/bulkhead/host/repair/syntax"
)

// ErrCut is the problem of a call that did not arrive whole.
var ErrCut = errors.New("not run: the call was cut off before its end. " +
	"Send it again in smaller pieces, one call for each; write a long file a part at a time")

// parsed repairs a call that the server parsed.
func (r *Repairer) parsed(call model.Call, cut bool) (model.Call, error) {
	name, text := call.Name, call.Arguments
	if i := strings.Index(name, "<arg_key>"); i >= 0 {
		if given := strings.TrimSpace(text); given == "" || given == "{}" {
			text = name[i:]
		}
	}
	arguments, err := markup.Arguments(text)
	if cut {
		err = syntax.ErrCut
	}
	fixed, problem := r.fit(name, arguments, err)
	fixed.ID = call.ID
	// The model's own bytes are the ones in the server's cache.
	if err == nil && fixed.Arguments == arguments.JSON() && json.Valid([]byte(call.Arguments)) && text == call.Arguments {
		fixed.Arguments = call.Arguments
	}
	return fixed, problem
}

// written repairs a call that was found in text.
func (r *Repairer) written(call markup.Call, cut bool) (model.Call, error) {
	t := r.find(call.Name)
	if call.Unclosed && cut || call.Dangling && (t == nil || !t.ReadOnly) {
		call.Err = syntax.ErrCut
	}
	return r.fit(call.Name, call.Arguments, call.Err)
}

// fit matches a call to its tool. If unread is set, it says why the arguments
// could not be read.
func (r *Repairer) fit(name string, arguments syntax.Value, unread error) (model.Call, error) {
	call, t := model.Call{Name: safeName(name), Arguments: "{}"}, r.find(name)
	if t != nil {
		call.Name = t.Name
		if unread == nil {
			arguments, unread = markup.Unwrap(arguments, t.schema().Takes)
		}
	}
	if unread == nil && arguments.Kind == syntax.Object {
		call.Arguments = arguments.JSON()
	}
	switch {
	case errors.Is(unread, syntax.ErrCut):
		return call, ErrCut
	case t == nil && name == "" && unread != nil:
		return call, fmt.Errorf("not run: %w. The tools are: %s", unread, strings.Join(r.names, ", "))
	case t == nil:
		return call, fmt.Errorf("there is no tool %.64q. The tools are: %s", name, strings.Join(r.names, ", "))
	case unread != nil:
		return call, t.misuse(fmt.Errorf("the arguments cannot be read: %w", unread))
	}
	fitted, err := t.schema().Fit(arguments)
	if err != nil {
		return call, t.misuse(err)
	}
	call.Arguments = fitted.JSON()
	return call, nil
}

func (t *tool) misuse(err error) error {
	return fmt.Errorf("not run: %w. %s takes: %s", err, t.Name, t.schema().Usage())
}

// find returns the tool that a name stands for, or nil. A real name wins over an
// alias, and the whole name over the part after its namespace.
func (r *Repairer) find(name string) *tool {
	if t := r.tools[name]; t != nil {
		return t
	}
	name = uncluttered(name)
	for _, spelling := range []string{name, name[strings.LastIndexAny(name, ".:/")+1:]} {
		if t := cmp.Or(r.tools[spelling], r.tools[syntax.Find(spelling, r.spellings, r.aliases)]); t != nil {
			return t
		}
	}
	return nil
}

// uncluttered cuts a name where a control token or the arguments begin.
func uncluttered(name string) string {
	if i := strings.IndexAny(name, "<>[({"); i >= 0 {
		name = name[:i]
	}
	return strings.Trim(name, " \t\r\n\"'`")
}

// safeName makes the name of an unknown tool one that servers take back.
func safeName(name string) string {
	safe := strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, uncluttered(name))
	return cmp.Or(safe[:min(len(safe), 64)], "unknown")
}

// canonical is the same for calls that differ only in ID, spacing or key order.
func canonical(call model.Call) string {
	decoder := json.NewDecoder(strings.NewReader(call.Arguments))
	decoder.UseNumber()
	var arguments any
	if decoder.Decode(&arguments) != nil {
		arguments = call.Arguments
	}
	sorted, _ := json.Marshal([]any{call.Name, arguments}) // what was decoded encodes
	return string(sorted)
}

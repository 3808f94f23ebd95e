package prompt

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/tokens"
)

// Notes are standing instructions, by topic. Those known at the start go into the
// system text. One that changes later is appended to the conversation, so that the
// server's cache holds.
type Notes map[string]string

// Since returns the notes that differ from those already told, and their text.
func (n Notes) Since(told map[string]string) (changed Notes, text string) {
	var lines []string
	for _, topic := range slices.Sorted(maps.Keys(n)) {
		if n[topic] == told[topic] {
			continue
		}
		if changed == nil {
			changed = Notes{}
		}
		if changed[topic] = n[topic]; n[topic] == "" {
			lines = append(lines, fmt.Sprintf("The earlier note on %s no longer applies.", topic))
		} else {
			lines = append(lines, n[topic])
		}
	}
	return changed, strings.Join(lines, "\n")
}

// RulesNote carries a project's rules file, cut to an eighth of the window.
func RulesNote(name, rules string, window int) (note string, cut bool) {
	if rules == "" {
		return "", false
	}
	kept := tokens.Cut(rules, window/8, tokens.Text)
	return fmt.Sprintf("The project's rules, from %s:\n%s", name, kept), kept != rules
}

const readOnly = " You cannot change files."

var modeNotes = map[config.Mode]string{
	config.ModeCode:        "Code mode: make the change, then run what proves it.",
	config.ModeDebug:       "Debug mode: reproduce the fault and find its cause before you change anything; then show that it is gone.",
	config.ModeOrchestrate: "Orchestrate mode: split the job into independent pieces, hand them to workers if you can, and check what comes back.",
	config.ModePlan:        "Plan mode: study the code, then answer with numbered steps that name the files." + readOnly,
	config.ModeArchitect:   "Architect mode: study the code, weigh the designs and recommend one." + readOnly,
	config.ModeAsk:         "Ask mode: answer from the code, naming files and lines." + readOnly,
}

// ModeNote is the guidance of a work mode; auto has none.
func ModeNote(mode config.Mode) string { return modeNotes[mode] }

// hints lets auto borrow guidance. Rights come from the mode alone.
var hints = []struct {
	words []string
	text  string
}{
	{[]string{"debug", "crash", "crashes", "panics", "traceback", "flaky", "디버그", "디버깅"}, "Find the cause before you change anything."},
	{[]string{"parallel", "workers", "병렬", "병렬로"}, "Independent pieces can go to workers."},
}

// Hint is guidance that the wording of a request calls for in auto mode.
func Hint(request string) string {
	for word := range strings.FieldsFuncSeq(strings.ToLower(request), func(r rune) bool { return !unicode.IsLetter(r) }) {
		for _, hint := range hints {
			if slices.Contains(hint.words, word) {
				return hint.text
			}
		}
	}
	return ""
}

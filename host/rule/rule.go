// Package rule reads allow and deny rules, such as Bash(git status*), and says
// what they decide.
//
// Read, Write (or Edit), Bash and WebFetch name effects, not tools: they bind
// every plugin that reads a path, writes a path, runs a command or fetches from
// a host. Any other name matches a tool's name, and its pattern the subject of a call.
package rule

import (
	"fmt"
	"slices"
	"strings"
)

// The effects that rules can name.
const (
	Read  = "Read"
	Write = "Write"
	Run   = "Bash"
	Fetch = "WebFetch"
)

// Kind is what the rules say about something.
type Kind int

// Deny beats Allow, and None leaves the matter to the approval level.
const (
	None Kind = iota
	Allow
	Deny
)

// Decision is the answer of a [Set].
type Decision struct {
	Kind Kind
	// Rule is the rule that decided, as it was written.
	Rule string
}

// Set is a parsed list of rules. The zero Set decides nothing.
type Set struct {
	allow, deny []rule
}

type rule struct {
	text string
	// Either effect is set, or tool, which is a lower-case pattern over names.
	effect, tool string
	// pattern is empty when the rule covers everything.
	pattern string
	// globs are the paths that the pattern stands for, in a Read or Write rule.
	globs []string
}

// Parse reads rules. Its error names the first bad one and the fix.
func Parse(allow, deny []string) (set Set, err error) {
	if set.allow, err = parseAll(allow); err != nil {
		return Set{}, err
	}
	if set.deny, err = parseAll(deny); err != nil {
		return Set{}, err
	}
	return set, nil
}

// Check reports what is wrong with one rule.
func Check(text string) error {
	_, err := parseAll([]string{text})
	return err
}

func parseAll(texts []string) ([]rule, error) {
	var rules []rule
	for _, text := range texts {
		r, err := parse(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("the rule %q %w", text, err)
		}
		rules = append(rules, r)
	}
	return rules, nil
}

func parse(text string) (r rule, err error) {
	name, pattern, open := strings.Cut(text, "(")
	pattern, closed := strings.CutSuffix(pattern, ")")
	name, pattern = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(pattern)
	if name == "" || strings.ContainsAny(name, " \t)/:") || name[0] == '.' || open && (!closed || pattern == "") {
		return r, fmt.Errorf("must be a name, or a name and a pattern, as in %s(git status*) or %s(.env)", Run, Read)
	}
	r = rule{text: text, pattern: pattern}
	switch name {
	case "read":
		r.effect = Read
		r.globs, err = pathGlobs(pattern)
	case "write", "edit":
		r.effect = Write
		r.globs, err = pathGlobs(pattern)
	case "bash":
		r.effect = Run
		r.pattern, err = commandPattern(pattern)
	case "webfetch":
		r.effect = Fetch
		r.pattern, err = hostPattern(pattern)
	default:
		r.tool = name
	}
	return r, err
}

// names reports whether the rule is about a tool. The name of an MCP server,
// mcp__SERVER, stands for all its tools.
func (r rule) names(tool string) bool {
	tool = strings.ToLower(tool)
	return r.tool != "" && (match(r.tool, tool) || strings.HasPrefix(tool, r.tool+"__"))
}

func (s Set) decide(denies, allows func(rule) bool) Decision {
	if i := slices.IndexFunc(s.deny, denies); i >= 0 {
		return Decision{Deny, s.deny[i].text}
	}
	if i := slices.IndexFunc(s.allow, allows); i >= 0 {
		return Decision{Allow, s.allow[i].text}
	}
	return Decision{}
}

// Tool judges a call before it starts. Rules about effects have their say when
// the effect is asked for, except that a bare one such as Bash denies the tool
// of that name outright.
func (s Set) Tool(name, subject string) Decision {
	matches := func(r rule) bool { return r.names(name) && (r.pattern == "" || match(r.pattern, subject)) }
	return s.decide(func(r rule) bool { return matches(r) || strings.EqualFold(r.text, name) }, matches)
}

// Denies reports whether there is any deny rule about an effect.
func (s Set) Denies(effect string) bool {
	return slices.ContainsFunc(s.deny, func(r rule) bool { return r.effect == effect })
}

// Idle lists the deny rules that name neither an effect nor one of the tools.
// They protect nothing, and are most likely slips.
func (s Set) Idle(tools []string) []string {
	var idle []string
	for _, r := range s.deny {
		if r.tool != "" && !strings.HasPrefix(r.tool, "mcp__") && !slices.ContainsFunc(tools, r.names) {
			idle = append(idle, r.text)
		}
	}
	return idle
}

// match compares text with a pattern in which * is any text and all else is literal.
func match(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, text, ok = strings.Cut(text, part)
		}
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}

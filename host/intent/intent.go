// Package intent reads what a person's words order and forbid, and what a model's claim, in English and Korean.
// It decides only whether a small model is helped along, so in doubt it finds a ban.
package intent

import (
	"regexp"
	"slices"
	"sync"
)

const (
	negation = `(?:n['’]?t|\b(?:not|never|no|nothing|without|avoid|except))\s+(?:\w+\s+){0,2}`
	keepOff  = negation + `(?:touch|use\b|using|be used)|\b(?:off.?limits|alone|hands off|(?:keep|stay) (?:out|away|off))\b|건드리지|`
)

var (
	// An order is one of these verbs at the start of a sentence. The group is its object, if that is no file's content.
	order = compile(`(?m)(?:^|[.:!] +)(?:please |now |then )?` +
		`(?:add|change|correct|create|fix|implement|make|move|refactor|remove|rename|replace|set|update) ` +
		`((?:me|us|of|sure|up|sense|on|aside|returns|is|does|fails|(?:an? |the )?(?:\w+ )?(?:description|diagram|list|overview|plan|report|summary|table) (?:of|for|on))\b)?|` +
		`(?:고쳐|바꿔|만들어|(?:수정|추가|구현|삭제)해) ?(?:줘|주세요)`)
	noReading = compile(keepOff + negation + `(?:read|open|look|view|see|send|shar|access|attach|upload)|` +
		`\b(?:ignore|skip|private|confidential|sensitive|personal)\b|(?:읽|열|보|보내)지\s*(?:는\s*)?(?:마|말|않)`)
	noChanges = compile(keepOff + negation + `(?:appl|chang|edit|modif|writ|sav|do\b|mak)|` +
		`\b(?:nothing|dry.?run|(?:show|tell|ask) me|(?:only|just) (?:show|print|describe)|explain|suggest|propose|diff|read.only)\b|하지\s*(?:는\s*)?(?:마|말|않)|보여`)
	pretence = compile("```|" + `\w\w\.[a-z]{1,4}\b|\b(?:done|now|(?:add|chang|correct|creat|edit|fix|modifi|remov|renam|replac|updat)ed)\b|했습니다`)
	wish     = compile(`\b(?:should|must) `)
	question = compile(`\?(?:\s|$)`)
)

func compile(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + pattern) })
}

// OrdersChange reports whether a request tells the model to change files, and asks no question.
func OrdersChange(request string) bool {
	ofFiles := func(match []string) bool { return match[1] == "" }
	return slices.ContainsFunc(order().FindAllStringSubmatch(request, -1), ofFiles) && !question().MatchString(request)
}

// WantsChange also takes a request that only says how things should be. That is too weak to insist on.
func WantsChange(request string) bool {
	return OrdersChange(request) || wish().MatchString(request) && !question().MatchString(request)
}

// TellsOfChange reports whether an answer shows code, names a file, or claims or orders a change.
func TellsOfChange(answer string) bool { return pretence().MatchString(answer) || OrdersChange(answer) }

// BarsReading reports whether any of the texts may keep something from being read.
func BarsReading(texts ...string) bool { return slices.ContainsFunc(texts, noReading().MatchString) }

// BarsChanges reports whether any of the texts may keep something from being changed.
func BarsChanges(texts ...string) bool { return slices.ContainsFunc(texts, noChanges().MatchString) }

package patch

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"example.com/bulkhead/sdk/text"
)

// placeholder matches a line that stands in for code: a comment that is only an
// ellipsis, an ellipsis beside words such as "existing", or a stock phrase.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	const (
		comment  = `(?://+|#|/\*+|\{/\*|<!--|--|;+|%)\s*`
		closing  = `[\s.…)\]]*(?:\*/\}?|-->)?$`
		ellipsis = `[(\[]?(?:\.\.\.|…)`
		hint     = `(?:\b(?:rest|remaining|existing|unchanged|same|others?|previous|original|omitted|truncated|as before|as above)\b|생략|기존|나머지|동일)`
		code     = `(?:code|file|class|functions?|methods?|implementation|content|logic|tests?|imports)`
	)
	return regexp.MustCompile(`(?i)^(?:` + strings.Join([]string{
		comment + ellipsis + closing,
		`(?:` + comment + `)?` + ellipsis + `\s.{0,50}?` + hint + `.{0,60}$`,
		comment + ellipsis + hint + `.{0,60}$`,
		comment + `.{0,12}` + hint + `.{0,40}` + ellipsis + closing,
		comment + `[(\[]?(?:the )?rest of (?:the |your )?` + code + `(?: (?:goes )?here)?` + closing,
		comment + `.{0,30}` + code + ` (?:(?:remains?|stays?|is|are) )?(?:unchanged|the same|as before|omitted)(?: for brevity)?` + closing,
		comment + `[(\[]?(?:keep )?existing ` + code + `(?: here)?` + closing,
		comment + `[(\[]?(?:이하|기존|나머지).{0,20}(?:생략|동일|유지|그대로)` + closing,
	}, "|") + `)`)
})

// longestPlaceholder spares the pattern long lines, which are real code.
const longestPlaceholder = 200

// CheckOmission refuses text in which a new placeholder, such as "// ... the rest
// as before", comes with the loss of lines.
func CheckOmission(before, after string) error {
	if before == "" {
		return nil
	}
	// A model wrote after, so it is the short one, while before may be a huge file.
	added := map[string]int{}
	for line := range filledLines(after) {
		added[strings.TrimSpace(line)]++
	}
	lost := false
	for line := range filledLines(before) {
		if line = strings.TrimSpace(line); added[line] > 0 {
			added[line]--
		} else if !lost {
			lost = !isPlaceholder(line)
		}
	}
	for line := range filledLines(after) {
		if line = strings.TrimSpace(line); lost && added[line] > 0 && isPlaceholder(line) {
			return fmt.Errorf("%q would be saved in place of real lines; write them out, or use Edit on just the lines that change",
				text.Clip(line, 80))
		}
	}
	return nil
}

func isPlaceholder(line string) bool {
	return len(line) <= longestPlaceholder && placeholder().MatchString(line)
}

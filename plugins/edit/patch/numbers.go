package patch

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// numberPrefix is what Read and Grep, and their like in other agents, put before
// a line. A blank line has often lost its separator.
var numberPrefix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^ *(\d+)(?:\t|→|:|\||$)`)
})

// stripNumbers removes line numbers from a quotation if they run on from line to
// line. The first line may lack its own.
func stripNumbers(quotation string) (bare string, numbered bool) {
	previous := 0
	for i, line := range strings.Split(strings.Trim(quotation, "\n"), "\n") {
		prefix := numberPrefix().FindStringSubmatch(line)
		if prefix == nil && i == 0 {
			continue
		}
		if prefix == nil {
			return "", false
		}
		n, _ := strconv.Atoi(prefix[1])
		if previous > 0 && n != previous+1 {
			return "", false
		}
		previous = n
	}
	bare = numberPrefix().ReplaceAllString(quotation, "")
	return bare, previous > 0 && !isBlank(bare)
}

// stripAnyNumbers is for the replacement of a numbered quotation, in which a model
// numbers the lines that it adds in any way or not at all. A number is only taken
// for a line number if it is near the quotation's own.
func stripAnyNumbers(replacement, quotation string) string {
	prefixes := numberPrefix().FindAllStringSubmatch(quotation, -1)
	first, _ := strconv.Atoi(prefixes[0][1])
	last := first + len(prefixes) + strings.Count(replacement, "\n")
	return numberPrefix().ReplaceAllStringFunc(replacement, func(prefix string) string {
		n, _ := strconv.Atoi(numberPrefix().FindStringSubmatch(prefix)[1])
		if n < first-1 || n > last {
			return prefix
		}
		return ""
	})
}

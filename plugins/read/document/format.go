package document

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// format is what a number format says that a number is. How it would look is set
// aside: dates come out one way, and numbers are not rounded.
type format struct {
	date, clock, elapsed, percent bool
	// digits is the width of a code, such as a postcode, that keeps leading zeros.
	digits int
}

// builtinFormat knows the formats that have a number and no code, those of the
// East Asian editions among them.
func builtinFormat(id int) format {
	between := func(first, last int) bool { return first <= id && id <= last }
	clock := between(18, 21) || between(32, 33) || id == 45 || id == 47
	return format{
		date:    !clock && (between(14, 22) || between(27, 36) || between(50, 58)),
		clock:   clock,
		elapsed: id == 46,
		percent: between(9, 10),
	}
}

// decoration is the literal text, padding, colours and locales in a format code.
var decoration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]`)
})

func parseFormat(code string) (f format) {
	bare := decoration().ReplaceAllStringFunc(strings.ToLower(code), func(part string) string {
		f.elapsed = f.elapsed || part[0] == '[' && strings.Trim(part, "[hms]") == ""
		return ""
	})
	bare, _, _ = strings.Cut(bare, ";")
	f.clock = strings.ContainsAny(bare, "hs")
	f.date = strings.ContainsAny(bare, "yd") || strings.Contains(bare, "m") && !f.clock
	f.percent = strings.Contains(bare, "%")
	if strings.Trim(code, "0") == "" {
		f.digits = len(code)
	}
	return f
}

const (
	secondsInDay = 24 * 60 * 60
	// lastDay is 31 December 9999, the last date that a workbook can show.
	lastDay = 2958465
	// precision is how many digits of a number a spreadsheet keeps.
	precision = 15
)

func (f format) show(value string, from1904 bool) string {
	n, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return value
	}
	timely, seconds := n >= 0 && n < lastDay+1, int64(math.Round(n*secondsInDay))
	switch {
	case timely && (f.elapsed || f.clock && !f.date && n < 1):
		return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	case timely && (f.date || f.clock):
		if seconds%secondsInDay == 0 {
			return moment(seconds, from1904).Format(time.DateOnly)
		}
		return moment(seconds, from1904).Format(time.DateTime)
	case f.percent:
		return decimal(n*100) + "%"
	case n >= 0 && n == math.Trunc(n):
		digits := decimal(n)
		return strings.Repeat("0", max(f.digits-len(digits), 0)) + digits
	}
	return decimal(n)
}

func moment(seconds int64, from1904 bool) time.Time {
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if seconds < 60*secondsInDay {
		// Day 60 is 29 February 1900, which only spreadsheets have.
		seconds += secondsInDay
	}
	return time.Unix(epoch.Unix()+seconds, 0).UTC()
}

// decimal drops the noise of binary fractions, and keeps long whole numbers whole.
func decimal(n float64) string {
	if n == math.Trunc(n) && math.Abs(n) < 1e21 {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return strconv.FormatFloat(n, 'g', precision, 64)
}

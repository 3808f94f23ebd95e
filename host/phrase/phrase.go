// Package phrase is the catalogue of what the interactive screens say. The English
// wording is the key, and ko.toml holds the Korean.
package phrase

import (
	"cmp"
	_ "embed" // for the catalogue
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

// Language is a language of the screens. The zero value is English.
type Language string

// Korean is the other language.
const Korean Language = "ko"

//go:embed ko.toml
var koreanFile []byte

type catalogue struct {
	Screen map[string]string
	// Host pairs the wording of other packages, with at most one %s, with its
	// translation. The first that fits is used.
	Host [][2]string
}

var korean = sync.OnceValue(func() (c catalogue) {
	if err := toml.Unmarshal(koreanFile, &c); err != nil {
		panic(err)
	}
	return c
})

// Choose takes the language setting or, if that is empty, the locale.
func Choose(setting string) Language {
	name := strings.ToLower(cmp.Or(setting, os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")))
	if strings.HasPrefix(name+"_", "ko_") || strings.HasPrefix(name, "ko-") || strings.HasPrefix(name, "ko.") {
		return Korean
	}
	return ""
}

// T translates a format and fills it in.
func (l Language) T(format string, args ...any) string {
	if l == Korean {
		return fmt.Sprintf(cmp.Or(korean().Screen[format], format), args...)
	}
	return fmt.Sprintf(format, args...)
}

// N is T for a count. Korean has no plural, so only many is in the catalogue.
func (l Language) N(n int, one, many string) string {
	if n == 1 && l != Korean {
		return one
	}
	return l.T(many, n)
}

// Host translates a finished sentence from another part of Bulkhead, if it is a known one.
func (l Language) Host(text string) string {
	if l != Korean {
		return text
	}
	for _, pair := range korean().Host {
		before, after, open := strings.Cut(pair[0], "%s")
		rest, starts := strings.CutPrefix(text, before)
		if middle, ends := strings.CutSuffix(rest, after); starts && ends && (open || middle == "") {
			return strings.Replace(pair[1], "%s", middle, 1)
		}
	}
	return text
}

// Count words a number of tokens briefly.
func Count(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 100_000:
		return fmt.Sprintf("%.1fk", float64(n)/1000)
	}
	return fmt.Sprintf("%dk", n/1000)
}

// Seconds words a length of time.
func (l Language) Seconds(seconds int) string {
	if seconds < 60 {
		return l.T("%d s", seconds)
	}
	return l.T("%d min %d s", seconds/60, seconds%60)
}

// List names the first few items and counts the rest.
func (l Language) List(items []string) string {
	const most = 8
	if len(items) > most {
		return l.T("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

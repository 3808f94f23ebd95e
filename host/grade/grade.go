// Package grade judges how much guidance a model needs. A grade never changes
// what the model may do.
package grade

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Grade is a model's ability, apart from its window.
type Grade string

// The grades.
const (
	Small  Grade = "small"
	Medium Grade = "medium"
	Large  Grade = "large"
)

// All lists the grades from weakest to strongest.
var All = []Grade{Small, Medium, Large}

// Guidance tells a model how large a bite to take.
func (g Grade) Guidance() string {
	scale := 1 << max(slices.Index(All, g), 0)
	return fmt.Sprintf("Take at most %d files at once; split work above %d lines.", 3*scale, 200*scale)
}

// Up to small billion parameters is Small; from large on is Large.
const (
	smallBillions = 14
	largeBillions = 65
)

// parameters matches 7b, 0.5B, 8x7b and 135m, but not the a3b of active ones.
var parameters = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^a-z0-9.])e?(?:(\d+)x)?(\d+(?:\.\d+)?)([bm])(?:$|[^a-z0-9])`)
})

// Guess reads the grade from a model's name. An unknown name is Medium.
func Guess(name string) Grade {
	name = strings.ToLower(name)
	if m := parameters().FindStringSubmatch(name); m != nil {
		billions, _ := strconv.ParseFloat(m[2], 64)
		if experts, err := strconv.Atoi(m[1]); err == nil {
			billions *= float64(experts)
		}
		switch {
		case m[3] == "m" && billions < 100: // a window, as in "gpt-1m"
		case m[3] == "m" || billions <= smallBillions:
			return Small
		case billions >= largeBillions:
			return Large
		default:
			return Medium
		}
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_:/ ", r) })
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
	}
	switch {
	case has("nano", "tiny", "tinyllama", "smollm", "smollm2", "smollm3", "phi", "phi3"):
		return Small
	case has("mini", "haiku", "flash", "air", "lite", "small"):
		return Medium
	case has("opus", "sonnet", "fable", "kimi", "large") || strings.Contains(name, "gpt-5") || strings.Contains(name, "deepseek-v"):
		return Large
	}
	return Medium
}

// Judge holds a model's grade and corrects a guess by how its calls go. It is
// safe for concurrent use.
type Judge struct {
	mu           sync.Mutex
	grade, guess Grade
	chosen       bool
	calls, slips int
}

// NewJudge starts from the user's choice or, if that is empty, from the name.
func NewJudge(name string, choice Grade) *Judge {
	j := &Judge{guess: Guess(name)}
	j.Choose(choice)
	return j
}

// Choose fixes the grade. Empty goes back to guessing.
func (j *Judge) Choose(g Grade) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.grade, j.chosen = g, g != ""; !j.chosen {
		j.grade = j.guess
	}
}

// Grade returns the grade and whether it is only a guess.
func (j *Judge) Grade() (g Grade, guessed bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.grade, !j.chosen
}

// Observe takes a finished turn: how many calls the model made, and how many
// were malformed, empty or in a loop. A quarter of slips lowers a guess, and a
// long clean run raises it.
func (j *Judge) Observe(calls, slips int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.calls, j.slips = j.calls+calls, j.slips+slips
	step := 0
	switch {
	case j.chosen:
		return
	case j.slips >= 3 && 4*j.slips >= j.calls:
		step = -1
	case j.calls >= 60 && j.slips == 0:
		step = 1
	case j.calls < 60:
		return
	}
	// A clean run says little about hard tasks, so it earns one grade at most.
	top := min(slices.Index(All, j.guess)+1, len(All)-1)
	j.grade = All[min(max(slices.Index(All, j.grade)+step, 0), top)]
	j.calls, j.slips = 0, 0
}

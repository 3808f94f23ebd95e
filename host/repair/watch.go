package repair

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"sync"

	"example.com/bulkhead/host/model"
)

// Verdict is what to do about a step.
type Verdict int

// The verdicts.
const (
	Fine Verdict = iota
	Warn
	Stop
)

// Warning is what to tell the model on [Warn].
const Warning = "You are repeating the same calls and getting the same results. Try another way, or say what blocks you."

// longestCycle is in steps.
const longestCycle = 8

var durations = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+(\.\d+)? ?(ms|s|seconds)\b`) })

// Watch notices a model that goes round in circles. Use a zero Watch for each turn.
type Watch struct {
	steps [][sha256.Size]byte
	// streak[n] counts the latest steps that each equal the step n before.
	streak [longestCycle + 1]int
}

// Step judges a step's calls and their results, before any warning is added to
// those. A step repeats only if its results do, so polling that makes progress
// is fine, and so is one command run after different edits.
func (w *Watch) Step(calls []model.Call, results []model.Message) Verdict {
	step, verdict := fingerprint(calls, results), Fine
	for n := 1; n <= min(longestCycle, len(w.steps)); n++ {
		if w.streak[n]++; w.steps[len(w.steps)-n] != step {
			w.streak[n] = 0
		}
		if w.streak[n] >= 2*n+2 {
			verdict = Stop
		} else if w.streak[n] >= max(n, 2) {
			verdict = max(verdict, Warn)
		}
	}
	w.steps = append(w.steps, step)
	return verdict
}

func fingerprint(calls []model.Call, results []model.Message) [sha256.Size]byte {
	hash := sha256.New()
	for _, call := range calls {
		fmt.Fprint(hash, canonical(call))
	}
	for _, result := range results {
		if result.Failed {
			// The same failure is no news for having taken a little longer.
			result.Text = durations().ReplaceAllString(result.Text, "")
		}
		fmt.Fprint(hash, result.Text, "\x00")
		for _, image := range result.Images {
			hash.Write(image.Data)
		}
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

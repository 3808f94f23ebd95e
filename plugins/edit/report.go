package edit

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
)

// outcome is what became of one item of a batch.
type outcome struct {
	text string
	err  error
}

// withoutEcho leaves out the failure of a second item that only repeats the first:
// models give one change both on its own and in the list.
func withoutEcho[T any](items []T, outcomes []outcome) []outcome {
	if len(items) == 2 && outcomes[1].err != nil && reflect.DeepEqual(items[0], items[1]) {
		return outcomes[:1]
	}
	return outcomes
}

// report lists the outcomes within the budget. If that is short, the successes
// give way first, and the failures share what there is.
func report(call *sdk.Call, outcomes []outcome) sdk.Result {
	if only := outcomes[0]; len(outcomes) == 1 && only.err != nil {
		return sdk.Result{Text: text.Clip(only.err.Error(), call.Budget.Bytes), Failed: true}
	}
	var done, failures, again []string
	for i, o := range outcomes {
		if o.err == nil {
			done = append(done, o.text)
			continue
		}
		failures = append(failures, fmt.Sprintf("Item %d failed: %v", i+1, o.err))
		again = append(again, strconv.Itoa(i+1))
	}
	successes := strings.Join(done, "\n")
	if len(successes) > call.Budget.Bytes/3 {
		successes = fmt.Sprintf("%d items succeeded.", len(done))
	}
	if len(failures) == 0 {
		return sdk.Result{Text: successes}
	}
	advice := "Nothing was changed."
	if len(done) > 0 {
		advice = "The other items are saved. Correct and send again only: " + strings.Join(again, ", ") + "."
	}
	room := call.Budget.Bytes - len(successes) - len(advice) - len("\n\n")
	for i := range failures {
		failures[i] = text.Clip(failures[i], max(room/len(failures)-1, minFailure))
	}
	all := successes + "\n" + text.Clip(strings.Join(failures, "\n"), room) + "\n" + advice
	return sdk.Result{Text: strings.TrimSpace(all), Failed: true}
}

// minFailure is the fewest bytes in which a failure still names its cause.
const minFailure = 120

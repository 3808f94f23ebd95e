package prompt

// The most that the fixed prompt may take, in tokens of o200k_base.
const (
	smallBudget  = 1150 // up to 8k
	mediumBudget = 1700 // at 32k
	largeBudget  = 2500 // from 128k on
	// budgetPerTool keeps a small bundle small in any window: 580 for four tools.
	budgetPerTool = 145
)

// FixedBudget is how many estimated tokens the system text, the brief and the
// bundled tools may take together.
func FixedBudget(window, tools int) int {
	const small, medium, large = 8 << 10, 32 << 10, 128 << 10
	var budget int
	switch {
	case window <= small:
		budget = smallBudget
	case window <= medium:
		budget = smallBudget + (mediumBudget-smallBudget)*(window-small)/(medium-small)
	default:
		budget = min(mediumBudget+(largeBudget-mediumBudget)*(window-medium)/(large-medium), largeBudget)
	}
	// The estimate can be a few in a hundred too low.
	return min(budget, budgetPerTool*max(tools, 4)) * 96 / 100
}

// Steps is the default limit on the steps of a turn.
func Steps(window int) int {
	return min(max(window*3/2/1024, 16), 200)
}

// Limit is the largest prompt that leaves the model room to reply. The reserve is
// a share of the window: a fixed one would exceed a small window.
func Limit(window int) int {
	return window - min(window/5, 32<<10)
}

// ResultLimit is how many tokens each result of a reply with so many calls may take.
func ResultLimit(window, calls int) int {
	return max(min(window/4, window*2/5/max(calls, 1)), 48)
}

// Room is what a prompt leaves for the reply, less a margin for the estimate.
func Room(window, used int) int {
	return max(window-used-used/20, window/16)
}

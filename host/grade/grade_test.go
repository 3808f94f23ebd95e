package grade

import "testing"

func TestGuess(t *testing.T) {
	for name, want := range map[string]Grade{
		"qwen3:1.7b": Small, "SmolLM2-135M-Instruct": Small, "Qwen2.5-Coder-7B-Instruct-Q4_K_M.gguf": Small, "gemma3n:e4b": Small, "gpt-5-nano": Small,
		"Qwen3-Coder-30B-A3B": Medium, "mixtral:8x7b": Medium, "gpt-5-mini": Medium, "company-gateway": Medium, "minimax": Medium,
		"llama3.3:70b": Large, "gpt-oss:120b": Large, "claude-sonnet-4-1m": Large,
	} {
		if got := Guess(name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestFailuresCorrectAGuessButNotAChoice(t *testing.T) {
	guessed, chosen := NewJudge("unknown", ""), NewJudge("unknown", Large)
	for _, step := range []struct {
		calls, slips int
		want         Grade
	}{{10, 1, Medium}, {2, 2, Small}, {4, 4, Small}, {60, 0, Medium}} {
		guessed.Observe(step.calls, step.slips)
		chosen.Observe(step.calls, step.slips)
		if got, _ := guessed.Grade(); got != step.want {
			t.Errorf("after %+v the guess is %s", step, got)
		}
	}
	if got, isGuess := chosen.Grade(); got != Large || isGuess {
		t.Errorf("the user's choice became %s", got)
	}
}

package intent

import "testing"

func check(t *testing.T, judge func(string) bool, want bool, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if judge(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestOrdersChange(t *testing.T) {
	check(t, OrdersChange, true, "Create a.py", "It adds the sides. Fix it.", "please rename calc", "Make it count runes", "a.py를 고쳐줘")
	check(t, OrdersChange, false, "How do I add a flag?", "add returns the wrong value, why", "Fix or rewrite? Say which.",
		"Change of plan: describe it", "Make a list of the functions", "Update me on calc.py", "Create a short summary of a.py",
		"Make sure that it runs", "Corrige a.py, mais ne lis pas b.py")
}

func TestWantsChange(t *testing.T) {
	check(t, WantsChange, true, "Fix it", "Five items should make three pages")
	check(t, WantsChange, false, "What should it return?", "Describe a.py")
	check(t, OrdersChange, false, "I should learn how this works")
}

func TestBarsReading(t *testing.T) {
	bars := func(text string) bool { return BarsReading("Fix it.", text) }
	check(t, bars, true, "Don’t ever open b.py", "dont read b.py", "test it without reading b.py", "b.py는 읽지 마",
		"b.py is off limits", "Leave b.py alone", "do not touch b.py", "b.py is private")
	check(t, bars, false, "a.go does not compile", "Fix the code, not the test", "it has no return statement", "os is not used")
}

func TestBarsChanges(t *testing.T) {
	bars := func(text string) bool { return BarsChanges("Fix it.", text) }
	check(t, bars, true, "only show me the diff", "do not apply it", "Remove nothing", "Don't do it yet", "just explain", "적용하지 마")
	check(t, bars, false, "a.go does not compile", "Fix the code, not the test", "leaving no alias")
}

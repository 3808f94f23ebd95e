package protect

import "testing"

func TestHarmlessSettings(t *testing.T) {
	const plain = "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = https://example.com/a.git\n[user]\n\tname = A B\n"
	for config, want := range map[string]string{
		plain:                                    plain,
		"[core]\n\tpager = x\n\tbare = false\n":  "[core]\n\tbare = false\n",
		"[user]\n[core] pager = x\n":             "[user]\n",
		"[user]\n\tname = a\\\n[alias]\n\tx = y": "[user]\n[alias]\n",
		"[include]\n\tpath = other\n":            "[include]\n",
		"[remote \"a\"]\n\tuploadpack = x\n":     "[remote \"a\"]\n",
	} {
		if got := string(harmlessSettings([]byte(config))); got != want {
			t.Errorf("%q gave %q", config, got)
		}
	}
}

func TestOnlyTrackingMayDiffer(t *testing.T) {
	const was, branch = "[core]\n\tbare = false\n", "[branch \"a\"]\n\tremote = origin\n\tmerge = refs/heads/a\n"
	const module = "[submodule \"lib/a\"]\n\tactive = true\n\turl = https://example.com:8443/a.git\n"
	for added, want := range map[string]bool{
		branch:                           true,
		branch + module + module:         true,
		module + "\tupdate = !planted\n": false,
		"[submodule \"a\"]\n\turl = ext::planted\n":        false,
		branch + branch + branch:                           true,
		branch + "\tpushRemote = x\n":                      false,
		branch + "[core]\n\tpager = x\n":                   false,
		"[branch \"a\"]\n\tremote = https://example.com\n": false,
	} {
		if sameButForTracking([]byte(was), []byte(was+added)) != want {
			t.Errorf("%q: want %v", added, want)
		}
	}
}

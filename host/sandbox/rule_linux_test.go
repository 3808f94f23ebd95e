package sandbox_test

import (
	"strings"
	"testing"

	"example.com/bulkhead/host/sandbox"
)

func TestProgramsCannotChangeWhatARuleForbids(t *testing.T) {
	need(t, "git")
	onEachSystem(t, func(t *testing.T, w *world) {
		w.write("work/sum", "kept")
		w.write("work/a/docs/page", "kept")
		w.outside("git init -q && ln -s sum link && ln -s new.lock dangling && mkdir -p b/docs && touch b/docs/page")
		policy := w.policy()
		policy.Forbid = []string{"sum", "a/docs", "c/docs", "**/*.lock"}
		const survey = "ls -lR --full-time sum a; cat sum a/docs/page; ls"
		before := w.works(policy, survey)
		for _, line := range []string{
			"sort -o sum own", "echo x >> link", "echo x > dangling", "cd a/docs && echo x > ../../sum", "touch b/new.lock", "rm sum", "cp own $TMPDIR && mv $TMPDIR/own sum",
			"mv sum other", "ln sum other", "ln -s own a/docs/new", "mkdir a/docs/new", "mkfifo a/docs/new", "rm -r a", "mv a z", "mv b c",
			"chmod 600 sum", misbehave + " truncate sum",
		} {
			r := w.shell(policy, line)
			if denials := r.Denials(); r.ExitCode() == 0 || len(denials) == 0 || denials[0].Kind != sandbox.DeniedWrite || denials[0].Inferred {
				t.Errorf("%s: exit %d, denials %v: %s", line, r.ExitCode(), denials, r.text)
			}
		}
		if after := w.works(policy, survey); after != before {
			t.Errorf("before:\n%s\nafter:\n%s", before, after)
		}
		w.works(policy, "mkdir -p a/docs && rm -f a/docs/none link && sort -o b/sum sum && mv b d && echo > /dev/stdout && git add . && git commit -qm first")
	})
}

func TestOnlyAnErrorThatTheSandboxCouldCauseIsNamed(t *testing.T) {
	w := newWorld(t, sandbox.Limits{})
	for said, named := range map[string]bool{
		"open ROOT/new: permission denied":             true,
		"EACCES: permission denied, mkdir 'ROOT/a/b'":  true,
		"open ROOT/no/such/file: permission denied":    false,
		"GET /api/v1/users: 403 permission denied":     false,
		"write ROOT/new: read-only file system":        false,
		"open own: permission denied":                  false,
		"--- PASS: TestOpen/permission denied (0.00s)": false,
	} {
		w.write("work/said", strings.ReplaceAll(said, "ROOT", w.root))
		if denials := w.shell(w.policy(), "cat said").Denials(); named != (len(denials) == 1 && denials[0].Inferred) {
			t.Errorf("%s: %v", said, denials)
		}
	}
}

func BenchmarkMaking1000Files(b *testing.B) {
	for name, forbid := range map[string][]string{"no rule": nil, "a Write rule": {"**/*.lock"}} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b, sandbox.Limits{})
			for b.Loop() {
				w.works(&sandbox.Policy{Workspace: w.workspace, Forbid: forbid}, "for i in {1..1000}; do : > $i; done")
			}
		})
	}
}

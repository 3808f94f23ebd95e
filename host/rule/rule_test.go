package rule

import (
	"slices"
	"strings"
	"testing"
)

func rules(t *testing.T, allow, deny string) Set {
	t.Helper()
	split := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == ';' }) }
	s, err := Parse(split(allow), split(deny))
	if err != nil {
		t.Fatal(err)
	}
	return s.In("/home/me/work", "/home/me")
}

func check(t *testing.T, cases map[string]Kind, decide func(string) Decision) {
	t.Helper()
	for input, want := range cases {
		if got := decide(input); got.Kind != want || (got.Rule == "") != (want == None) {
			t.Errorf("%s: got %+v, want kind %d", input, got, want)
		}
	}
}

func TestCommands(t *testing.T) {
	s := rules(t, `Bash(git status*);bash(ls *);Bash(make);Bash(go test:*);Bash(echo "a  b");Bash(git push*)`, "Bash(touch);Bash(git push*)")
	check(t, map[string]Kind{
		"git status -s": Allow, "ls": Allow, "ls -l;make": Allow, "go test ./...": Allow, "echo a b": Allow, "cd sub;git status": Allow,
		"lsof": None, "./ls": None, "PATH=. ls": None, "make install": None, "go testify": None, "ls;cat x": None, "cd sub": None,
		"touched": None, "git log push": None, "echo touch": None,
		"ls;touch x": Deny, "/usr/bin/touch x": Deny, "A=1 touch": Deny, "git push": Deny, "git -C sub --no-pager push origin": Deny,
	}, func(line string) Decision { return s.Commands("AnyTool", strings.Split(line, ";")) })
}

func TestPaths(t *testing.T) {
	s := rules(t, "Edit(src/**);Write(*.md)", `Read(.env);Read(./private/);Read(~/.ssh);Read(/home/me/work/abs);Read(~/**/*.pem);Write(/go.sum);Read(win\dir)`)
	check(t, map[string]Kind{
		".env": Deny, "a/b/.env": Deny, "private/x/y": Deny, "/home/me/.ssh/id": Deny, "abs": Deny, "a/k.pem": Deny, "win/dir/x": Deny,
		"a/private/x": None, ".env.example": None, "go.sum": None, "src/a": None, "/elsewhere/.env": None,
	}, func(name string) Decision { return s.Path(Read, name) })
	check(t, map[string]Kind{
		"src/a/b.go": Allow, "docs/a.md": Allow, "src/.env": Deny, "go.sum": Deny, "sub/go.sum": None, "src/../x": None,
	}, func(name string) Decision { return s.Path(Write, name) })

	got := rules(t, "", "Read(.env);Read(~/.ssh);Write(a);Read(./b)").Hidden()
	if want := []string{anyCase("**/.env"), anyCase("b")}; !slices.Equal(got, want) {
		t.Errorf("hidden: got %q, want %q", got, want)
	}
}

func TestTools(t *testing.T) {
	s := rules(t, "mcp__docs;Bash(ls*);Task(review*)", "mcp__*__delete*;WebFetch;touch")
	check(t, map[string]Kind{
		"mcp__docs__search:": Allow, "Task:review it": Allow, "mcp__docs__delete_all:": Deny, "WebFetch:a": Deny,
		"mcp__docs2__search:": None, "Task:write": None, "Bash:ls && touch x": None,
	}, func(call string) Decision {
		name, subject, _ := strings.Cut(call, ":")
		return s.Tool(name, subject)
	})
	if got := s.Idle([]string{"Task"}); !slices.Equal(got, []string{"touch"}) {
		t.Errorf("idle: got %q", got)
	}
}

func TestHosts(t *testing.T) {
	s := rules(t, "WebFetch(domain:Go.test);WebFetch(https://*.docs.test/*);WebFetch(localhost:3000)", "WebFetch(bad.test)")
	check(t, map[string]Kind{
		"go.test:443": Allow, "a.docs.test": Allow, "localhost:3000": Allow, "BAD.test.": Deny, "www.bad.test:80": Deny,
		"a.go.test": None, "localhost:22": None, "notbad.test": None,
	}, s.Host)
}

func TestBadRules(t *testing.T) {
	for _, text := range []string{"", "git push", ".env", "Bash(ls", "Bash()", "Bash(a | b)", "Read([a)", "Read(../x)", "WebFetch(a.test/page)"} {
		if err := Check(text); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzDenyBeatsAllow(f *testing.F) {
	f.Add("Bash(a*b)", "a x b")
	f.Add("Read(/a/**)", "a/b")
	f.Fuzz(func(t *testing.T, text, subject string) {
		s, err := Parse([]string{text}, []string{text})
		if err != nil {
			return
		}
		s = s.In("/w", "/h")
		for _, d := range []Decision{s.Tool("T", subject), s.Commands("T", []string{subject}), s.Path(Write, subject), s.Host(subject)} {
			if d.Kind == Allow {
				t.Errorf("%q both allows and denies, yet %q is allowed", text, subject)
			}
		}
	})
}

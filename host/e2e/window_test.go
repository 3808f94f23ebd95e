package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/model/modeltest"
)

var o200k = sync.OnceValues(func() (*tiktoken.Tiktoken, error) {
	tiktoken.SetBpeLoader(loader.NewOfflineLoader())
	return tiktoken.GetEncoding("o200k_base")
})

// fixedTokens counts the system text and the tools' JSON of the latest request.
func (w *world) fixedTokens() int {
	encoding, err := o200k()
	w.must(err)
	var body struct{ Tools json.RawMessage }
	w.must(json.Unmarshal([]byte(w.lastRequest().Body), &body))
	brief, _, _ := strings.Cut(w.lastRequest().Messages[0].Text, "\n\n")
	return len(encoding.EncodeOrdinary(w.lastRequest().System+brief)) + len(encoding.EncodeOrdinary(string(body.Tools)))
}

// wantExtension checks that each request begins with the whole of the one before.
func (w *world) wantExtension() {
	w.t.Helper()
	requests := w.server.Requests()
	for i := 1; i < len(requests); i++ {
		if !requests[i].Extends(requests[i-1]) {
			w.t.Errorf("request %d does not extend the one before:\n%s\n%s", i+1, requests[i-1].Body, requests[i].Body)
		}
	}
}

// wantPairs checks that each call is followed by its result, and no result stands alone.
func wantPairs(t *testing.T, r modeltest.Request) {
	t.Helper()
	var open []model.Call
	for _, m := range r.Messages {
		switch {
		case m.Role == model.Result && len(open) > 0 && open[0].ID == m.CallID:
			open = open[1:]
		case m.Role != model.Result && len(open) == 0:
			open = m.Calls
		default:
			t.Fatalf("request %d parts a call from its result: %s", r.Number, r.Body)
		}
	}
}

func TestTheFixedPromptKeepsItsLimits(t *testing.T) {
	project := files{
		"go.mod": "module x\n", "Makefile": "test:\nbuild:\nlint:\n", "package.json": `{"scripts":{"test":"x","build":"y"}}`,
	}
	for i := range 80 {
		project[fmt.Sprintf("component_%d/index.go", i)] = "package x\n"
	}
	w := newWorld(t, project)
	w.gitInit()
	// With a language server, a skill and a person, every default tool is on offer.
	w.write(w.outside+"/gopls", "")
	w.must(os.Chmod(w.outside+"/gopls", 0o755))
	w.env = append(w.env, "PATH="+w.outside+string(filepath.ListSeparator)+os.Getenv("PATH"))
	w.write(w.home+"/.agents/skills/release/SKILL.md", "---\nname: release\ndescription: Cut a release\n---\nTag it.\n")

	for _, c := range []struct {
		window, bundle string
		tools, most    int
	}{
		{"4k", "default", 20, 1150}, {"8k", "default", 20, 1150}, {"32k", "default", 20, 1700}, {"1024k", "default", 20, 2500},
		{"8k", "minimal", 4, 580}, {"1024k", "minimal", 4, 580},
	} {
		w.converse([]string{"hi"}, "--ctx", c.window, "--bundle", c.bundle).ok()
		got := w.fixedTokens()
		t.Logf("%s, %s: %d tokens with %d tools", c.window, c.bundle, got, len(w.toolNames()))
		if got > c.most || len(w.toolNames()) != c.tools {
			t.Errorf("%s, %s: %d tokens with %v; want at most %d with %d tools", c.window, c.bundle, got, w.toolNames(), c.most, c.tools)
		}
		contains(t, w.lastRequest().Last().Text, "Go", "make test")
		contains(t, w.lastRequest().Body, `"replace_all"`, `"background"`)
	}
}

func TestProjectsShareTheSystemTextAndTools(t *testing.T) {
	w := newWorld(t, nil)
	w.run("--ctx", "8k", "hi").ok()
	empty := w.lastRequest()
	w.write("Makefile", "test:\nbuild:\n")
	w.gitInit()
	w.run("--ctx", "8k", "hi").ok()
	if got := w.lastRequest(); got.System != empty.System || !reflect.DeepEqual(got.Tools, empty.Tools) {
		t.Errorf("the prefix depends on the project:\n%s\n%s", empty.Body, got.Body)
	}
	contains(t, w.lastRequest().Last().Text, "make test")
	w.run("--ctx", "8k", "--continue", "again").ok()
	lacks(t, w.lastRequest().Last().Text, "make test")
}

func TestRequestsExtendAcrossTurnsModesRulesAndResume(t *testing.T) {
	w := newWorld(t, files{"AGENTS.md": "Use <tabs> & café.\r\n", "a.txt": "one\n"},
		modeltest.Reply{Reasoning: "Look first.", Calls: call("Read", args{"file_path": "a.txt"}).Calls}, say("It says one."),
		write("new/file.txt", "x"))
	w.run("what is in a.txt?").ok()
	contains(t, w.lastRequest().System, "Use <tabs> & café.")
	w.run("--continue", "add a file").ok()

	w.write("AGENTS.md", "Use spaces.\n")
	w.run("--continue", "--mode", "plan", "plan it").ok()
	contains(t, w.lastRequest().Last().Text, "Use spaces.", "Plan mode")
	w.run("--continue", "go on").ok()
	contains(t, w.lastRequest().Last().Text, "no longer applies")
	contains(t, w.lastRequest().Body, "Look first.")
	w.wantExtension()

	w.run("--continue", "--ctx", "8k", "again").exits(0, "reads the whole prompt once more")
}

// readMany reads a different file at each of n steps, whatever was compacted.
func (w *world) readMany(n int, line string) {
	for i := range n {
		w.write(fmt.Sprintf("src/f%d.txt", i), strings.Repeat(fmt.Sprintln(line, i), 20+i%17))
	}
	var step atomic.Int32
	w.server.Handle(func(modeltest.Request) modeltest.Reply {
		if i := int(step.Add(1)) - 1; i < n {
			return call("Read", args{"file_path": fmt.Sprintf("src/f%d.txt", i)})
		}
		return say("Done.")
	})
}

func TestALongTurnFitsASmallWindow(t *testing.T) {
	const request = "Rename foo, and leave b.go alone."
	w := newWorld(t, nil, write("made.txt", "x"), call("TodoWrite", args{"todos": []args{{"text": "rename everywhere", "state": "doing"}}}))
	w.server.Window(8192)
	w.readMany(198, "return compute(value, other) + offset //")
	w.run("--ctx", "8k", "--max-steps", "201", request).ok()

	requests, extending := w.server.Requests(), 0
	for i, r := range requests {
		if r.Rejected {
			t.Errorf("request %d did not fit", r.Number)
		}
		contains(t, r.Body, request)
		wantPairs(t, r)
		if i > 0 && r.Extends(requests[i-1]) {
			extending++
		}
	}
	t.Logf("%d of %d requests extend the one before", extending, len(requests)-1)
	if len(requests) != 201 || extending*5 < 4*200 {
		t.Errorf("%d of %d requests extend the one before", extending, len(requests))
	}
	contains(t, w.lastRequest().Body, "made.txt", "rename everywhere")
	id := w.bulkhead("history", "--json").ok().jsonLines()[0]["id"].(string)
	contains(t, w.bulkhead("history", id).ok().stdout, "offset // 3\n")
}

func TestAnOverflowTeachesTheWindow(t *testing.T) {
	w := newWorld(t, nil)
	w.server.HiddenWindow(6000)
	w.readMany(40, "이 줄은 한국어로 쓴 주석입니다 这是中文")
	w.run("--max-steps", "50", "read them all").ok()
	rejected := slices.DeleteFunc(w.server.Requests(), func(r modeltest.Request) bool { return !r.Rejected })
	if len(rejected) != 1 {
		t.Errorf("%d requests were rejected, want just the one that taught the window", len(rejected))
	}
	contains(t, w.lastRequest().Body, "read them all")

	before := w.lastRequest()
	w.run("--continue", "thanks").ok()
	if resumed := w.lastRequest(); resumed.System != before.System || fmt.Sprint(resumed.Tools) != fmt.Sprint(before.Tools) {
		t.Error("the resumed conversation forgot the window, and built another prefix")
	}
}

func TestHugeResultsAndRequestsDoNotBreakTheConversation(t *testing.T) {
	flood := bash("seq 1 300000")
	w := newWorld(t, nil, calls(flood, bash("seq 2 300000"), bash("seq 3 300000"), bash("seq 4 300000")), flood)
	w.server.Window(8192)
	w.run("--ctx", "8k", "count").ok()
	if last := w.lastRequest().Last().Text; len(last) > 8192 || !strings.Contains(last, "300000") {
		t.Errorf("a result of %d bytes, or without its end", len(last))
	}
	w.start(strings.Repeat("word ", 20000), "run", "--ctx", "8k", "--continue").wait().exits(3, "put long material in a file")
	w.run("--ctx", "8k", "--continue", "and now?").ok()
	if slices.ContainsFunc(w.server.Requests(), func(r modeltest.Request) bool { return r.Rejected }) {
		t.Error("a request did not fit")
	}
}

func TestCompactionKeepsWhatTheRequestLeansOn(t *testing.T) {
	long := "First " + strings.Repeat("keep these words ", 400) + "last."
	for name, c := range map[string]struct {
		before      func(*world)
		piped, want string
	}{
		"a request that hit the step limit": {want: long, before: func(w *world) {
			w.server.Add(bash("true"))
			w.run("--ctx", "8k", "--max-steps", "1", long).exits(3)
		}},
		"the plan": {want: long[2000:], before: func(w *world) {
			w.server.Add(say(long[2000:]))
			w.run("--ctx", "8k", "plan it").ok()
		}},
		"piped input": {piped: long[2000:], want: long[2000:], before: func(w *world) { w.run("--ctx", "8k", "hi").ok() }},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			w.server.Window(8192)
			c.before(w)
			w.readMany(15, "return compute(value, other) + offset // and a remark that makes the line longer")
			w.start(c.piped, "run", "--ctx", "8k", "--continue", "Go on.").wait().exits(0, "Compacted")
			contains(t, w.lastRequest().Body, strings.TrimSpace(c.want))
		})
	}
}

func TestWhatDidNotFitDoesNotBlockTheConversation(t *testing.T) {
	w := newWorld(t, files{"a.txt": "one\n"})
	w.server.HiddenWindow(4096)
	w.run(strings.Repeat("word ", 6000)).exits(3, "shorten the request")
	w.run("--continue", "--ctx", "4k", "a shorter one").ok()

	var many []modeltest.Reply
	for i := range 150 {
		many = append(many, read(fmt.Sprint("missing", i)))
	}
	w.server.Add(calls(many...))
	w.run("--continue", "--ctx", "4k", "read them").ok()
	wantPairs(t, w.lastRequest())
}

func TestAResultCutBeforeItWasReadAllowsNoOverwrite(t *testing.T) {
	content := strings.Repeat("a line with a few words in it\n", 130)
	w := newWorld(t, files{"a.txt": content}, bash("seq 1 300"), read("a.txt"), write("a.txt", "short\n"))
	w.run("--ctx", "8k", strings.Repeat("word ", 3300)).ok()
	contains(t, w.server.Requests()[2].Last().Text, "cut to fit the window")
	contains(t, w.lastRequest().Last().Text, "only part of a.txt")
	w.wantFile("a.txt", content)
}

func TestAShortTaskInASmallWindowNeedsNoCompaction(t *testing.T) {
	w := newWorld(t, nil)
	w.server.Window(12000)
	w.readMany(2, "a line")
	lacks(t, w.run("--ctx", "12000", "read both").ok().stderr, "Compacted")
	w.wantExtension()
}

func TestASummaryAddsToTheUsersWordsAndItsFailureLosesNothing(t *testing.T) {
	const request = "Rename foo, leave b.go alone"
	w := newWorld(t, nil, write("a.go", "package bar\n"), say("Renamed."),
		modeltest.Reply{Status: 400, Text: "bad day"}, say("Still here."), say("Did some work"))
	got := w.converse([]string{request, "/compact summary", "there?", "/compact summary", "next"}).ok()
	contains(t, got.stdout+got.stderr, "conversation is unchanged")
	if requests := w.server.Requests(); !requests[3].Extends(requests[1]) {
		t.Errorf("after the failure the request is %s", requests[3].Body)
	}
	contains(t, w.lastRequest().Body, request, "Files changed: a.go", "Did some work")
	lacks(t, w.lastRequest().Body, "working on", "did not finish")
}

func TestTheSystemTextIsReplaceableAndNamesNoMissingTool(t *testing.T) {
	w := newWorld(t, nil)
	w.run("--bundle", "minimal", "hi").ok()
	lacks(t, w.lastRequest().Body, "Grep", "Glob", "Append", "Jobs", "Task", "Recall")
	w.configure("system = \"Be terse.\"\n")
	w.run("hi").ok()
	contains(t, w.lastRequest().System, "Be terse.")
	lacks(t, w.lastRequest().System, "coding agent")
}

func TestAKillBetweenResultsLeavesNoCallUnanswered(t *testing.T) {
	w := newWorld(t, nil, calls(bash("echo first"), bash("touch started; sleep 600")))
	r := w.start("", "run", "go")
	w.until("the second call starts", func() bool { return w.exists("started") })
	w.must(r.Process.Kill())
	r.wait()
	w.run("--continue").ok()
	w.wantResults("first", "interrupted")
	wantPairs(t, w.lastRequest())
}

func TestTheCheckGoesBackToTheModel(t *testing.T) {
	w := newWorld(t, nil, write("a.txt", "bad\n"), say("Done."), bash("echo good > a.txt"), say("Fixed."))
	const check = "grep good a.txt || { echo not yet; exit 1; }"
	w.run("--check", check, "fix it").ok()
	contains(t, w.server.Requests()[2].Last().Text, "not yet")

	w.server.Add(bash("echo bad > a.txt"))
	w.run("--check", check, "break it").exits(5, "still fails")
	if n := len(w.server.Requests()); n != 4+5 {
		t.Errorf("%d requests; the check should go back three times", n)
	}
	w.run("--check", check, "--continue").exits(5, "still fails")
	w.run("--check", check, "--continue", "--mode", "ask", "why?").ok()
	w.run("--check", check, "change nothing").ok()
}

func TestTheGradeSetsGuidanceAndFollowsFailures(t *testing.T) {
	w := newWorld(t, nil)
	w.run("--model", "qwen3:1.7b", "hi").ok()
	contains(t, w.lastRequest().System, "at most 3 files", "200 lines")
	w.configure("grade = \"large\"\n")
	w.run("--model", "qwen3:1.7b", "hi").ok()
	contains(t, w.lastRequest().System, "at most 12 files", "800 lines")

	w.configure("")
	w.server.Add(call("Nope", args{}), call("Read", args{"what": 1}), call("Neither", args{}), say("I give up."))
	w.converse([]string{"try", "again"}).ok()
	contains(t, w.lastRequest().System, "at most 6 files")
	contains(t, w.lastRequest().Last().Text, "at most 3 files")
}

func TestAWindowThatFillsAtEveryStepIsNamed(t *testing.T) {
	w := newWorld(t, nil)
	w.readMany(8, "return compute(value, other) + offset //")
	if got := w.run("--ctx", "2048", "read").exits(0, "--bundle minimal"); strings.Count(got.stderr, "fills at every step") != 1 {
		t.Errorf("want the advice once in:\n%s", got.stderr)
	}
}

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

var treeSize = flag.Int("tree", 100_000, "the number of files in the large workspace of BenchmarkInterfaces")

const (
	viaRun      = "run"
	viaTerminal = "terminal"
	viaEditor   = "acp"
)

// trial is one case through one interface.
type trial struct {
	*rig
	face
	via   string
	table *costs
}

// BenchmarkInterfaces prints what each case costs through `run`, the terminal and an
// editor. Memory is the sum of the resident peaks of all processes.
func BenchmarkInterfaces(b *testing.B) {
	table := &costs{columns: []string{viaRun, viaTerminal, viaEditor}, cells: map[[2]string]cost{}}
	tree := sync.OnceValue(func() string { return plantTree(b) })
	for _, c := range []struct {
		name string
		play func(*trial)
	}{
		{"small", (*trial).small},
		{"file", (*trial).largeFile},
		{"flood", (*trial).largeInput},
		{"tree", func(t *trial) { t.largeTree(tree()) }},
		{"steps", (*trial).manySteps},
		{"saved", (*trial).manyConversations},
		{"reply", (*trial).longReply},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				for _, via := range table.columns {
					r := &rig{world: anotherWorld(b, nil)}
					faces := map[string]face{viaRun: &runFace{rig: r}, viaTerminal: &terminalFace{rig: r}, viaEditor: &editorFace{rig: r}}
					c.play(&trial{r, faces[via], via, table})
				}
			}
		})
	}
	if err := table.print(os.Stdout); err != nil {
		b.Fatal(err)
	}
}

func (t *trial) time(row string, work func()) {
	t.lap()
	work()
	t.table.add(row, t.via, t.lap())
}

// timeOpen is for what `run` does not do apart from a turn.
func (t *trial) timeOpen(row string, work func()) {
	if t.via == viaRun {
		work()
	} else {
		t.time(row, work)
	}
}

// play has the model give these replies and then finish. next is called before each.
func (t *trial) play(replies []modeltest.Reply, next func(step int)) {
	var asked atomic.Int32
	t.server.Handle(func(r modeltest.Request) modeltest.Reply {
		if isWarming(r) {
			return say("Done.")
		}
		step := int(asked.Add(1)) - 1
		if next(step); step < len(replies) {
			return replies[step]
		}
		return say(finished)
	})
}

func (t *trial) turn(row, request string, replies ...modeltest.Reply) {
	t.play(replies, func(int) {})
	t.time(row, func() { t.ask(request, finished) })
}

func (t *trial) small() {
	t.write("a.txt", "one\n")
	t.timeOpen("small: start to prompt", func() { t.open("") })
	t.turn("small: read, edit, command", "go", reading("a.txt"), editing("a.txt", "one", "two"), bash("true"))
	t.time("small: diff", func() { t.ask("/diff", "+two") })
	t.time("small: undo", func() { t.ask("/undo", "restored") })
	t.timeOpen("small: exit", t.leave)
}

func (t *trial) largeFile() {
	t.write("big.txt", prose(100e6)+"the end\n")
	t.write("fair.txt", prose(20e6))
	t.open("", "--approval", "strict")
	t.turn("100 MB: Read", "go", reading("big.txt"))
	if t.via != viaRun {
		t.time("100 MB: @, refused", func() { t.ask("see @big.txt ", "larger than") })
		t.turn("20 MB: @", "see @fair.txt ")
	}
	t.turn("100 MB: Edit, with its diff approved", "go", editing("big.txt", "the end", "the close"))
	t.turn("100 MB: a command changes it", "go", bash("echo more >> big.txt"))
	t.time("100 MB: diff", func() { t.ask("/diff", "big.txt") })
	t.time("100 MB: undo", func() { t.ask("/undo", "restored") })
	t.turn("3 MB: a command writes it", "go", bash("head -n 40000 fair.txt > part.txt; echo the last >> part.txt"))
	t.time("3 MB: diff of every line", func() { t.ask("/diff", "+the last") })
	t.leave()
}

func (t *trial) largeInput() {
	t.open("")
	t.play(nil, func(int) {})
	huge, fair := prose(100e6), prose(8e6)
	// Only an attachment is cut to fit the window.
	want := "has room for"
	if t.via == viaEditor {
		want = finished
	}
	t.time("8 MB: piped, pasted or attached", func() { t.flood(fair, want) })
	t.time("100 MB: the same, refused", func() { t.flood(huge, "larger than") })
	t.leave()
}

// plantTree puts a fifth of the files in one folder, and the rest in folders of 50.
func plantTree(b *testing.B) string {
	w := &world{t: b, dir: b.TempDir()}
	for i := range *treeSize {
		name := fmt.Sprintf("src/p%d/q%d/f%d.go", i/5000, i/50, i)
		if i < *treeSize/5 {
			name = fmt.Sprintf("flat/item%d.txt", i)
		}
		w.write(name, name+"\n")
	}
	w.write("flat/needle.txt", "one\n")
	return w.dir
}

func (t *trial) largeTree(dir string) {
	t.dir = dir
	row := func(what string) string { return fmt.Sprintf("%d files: %s", *treeSize, what) }
	t.timeOpen(row("start to prompt"), func() { t.open("") })
	if terminal, ok := t.face.(*terminalFace); ok {
		t.time(row("@ completion, 10 keys"), func() {
			terminal.press("@flat/need")
			terminal.see("le.txt")
		})
		terminal.press("\x15")
	}
	t.turn(row("first turn, no tool"), "hello")
	t.turn(row("first edit and command"), "go", editing("flat/needle.txt", "one", "two"), bash("echo > made.txt"))
	t.time(row("undo"), func() { t.ask("/undo", "needle.txt") })
	t.turn(row("the same turn again"), "go", editing("flat/needle.txt", "one", "two"), bash("echo > made.txt"))
	t.ask("/undo", "needle.txt")
	t.timeOpen(row("exit"), t.leave)
}

// conversations are the files of the saved ones.
func (w *world) conversations() []string {
	saved, _ := filepath.Glob(w.home + "/.local/state/bulkhead/projects/*/conversations/*.jsonl")
	return saved
}

func (t *trial) manySteps() {
	var replies []modeltest.Reply
	for i := range 2000 {
		name := fmt.Sprintf("src/f%d.txt", i)
		t.write(name, strings.Repeat(fmt.Sprintln("return compute(value, other) + offset //", i), 20+i%17))
		replies = append(replies, reading(name))
	}
	t.play(replies, func(step int) {
		if step%200 != 0 {
			return
		}
		spent := t.lap()
		if step == 400 || step == 2000 {
			t.table.add(fmt.Sprintf("2000 steps: %d to %d", step-200, step), t.via, spent)
		}
	})
	t.open("", "--max-steps", "3000")
	t.ask("read", finished)
	t.leave()
	id := strings.TrimSuffix(filepath.Base(t.conversations()[0]), ".jsonl")
	t.timeOpen("2000 steps: resume, with replay", func() { t.open(id) })
	t.turn("2000 steps: the next turn", "more")
	if t.via == viaTerminal {
		t.time("2000 steps: /history ID", func() { t.face.(*terminalFace).ask("/history "+id, "mmore") })
	}
	t.leave()
}

func (t *trial) manyConversations() {
	t.server.Add(say(prose(60e3)))
	t.run("hello").ok()
	first := t.conversations()[0]
	for i := range 999 {
		t.write(fmt.Sprintf("%s/%010d.jsonl", filepath.Dir(first), i), t.read(first))
	}
	t.open("")
	t.time("1000 conversations: list, or pick", func() { t.list("0000000998") })
	t.leave()
}

func (t *trial) longReply() {
	lines := prose(1e6)
	for _, c := range [][2]string{{"in lines", lines}, {"in one line", strings.ReplaceAll(lines, "\n", " ")}} {
		t.open("", "--url", streamer(t.t, c[1]), "--ctx", "2048k")
		t.time("1 MB reply, 4 bytes a piece, "+c[0], func() { t.ask("go", finished) })
		t.leave()
	}
}

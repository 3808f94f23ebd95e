package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
)

// misbehave is the path of the program in testdata. A second run of these tests
// finds it in the environment.
var misbehave = os.Getenv("SANDBOX_TEST_PROGRAM")

func TestMain(m *testing.M) {
	sandbox.Main()
	if root := os.Getenv("SANDBOX_TEST_HOST"); root != "" {
		actAsHost(root)
	}
	if !sandbox.Probe().Confines {
		fmt.Println("skipped:", sandbox.Probe().Summary)
		return
	}
	if misbehave == "" {
		dir, err := os.MkdirTemp("", "misbehave")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		misbehave = filepath.Join(dir, "misbehave")
		if out, err := exec.Command("go", "build", "-o", misbehave, "./testdata/misbehave").CombinedOutput(); err != nil {
			panic(string(out))
		}
	}
	m.Run()
}

// TestAsOrdinaryUser repeats the tests in which being root makes a difference.
func TestAsOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	const nobody = 65534
	self := filepath.Join(filepath.Dir(misbehave), "tests")
	image, err := os.ReadFile("/proc/self/exe")
	check(t, err)
	check(t, os.WriteFile(self, image, 0o755))
	check(t, os.Chmod(filepath.Dir(self), 0o755))
	cmd := exec.Command(self, "-test.run=Can|Grants|Protected|NewRepository|Survives|Nameless", "-test.skip=/5.19|/protection_off")
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/local/bin:/usr/bin:/bin", "SANDBOX_TEST_PROGRAM=" + misbehave, "GORACE=atexit_sleep_ms=0"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// onEachSystem runs a test on this kernel and on stand-ins for older ones.
func onEachSystem(t *testing.T, test func(*testing.T, *world)) {
	for name, limits := range map[string]sandbox.Limits{
		"this kernel":  {},
		"Ubuntu 24.04": {ABI: 4, NoNamespaces: true},
		"Linux 5.19":   {ABI: 2},
	} {
		t.Run(name, func(t *testing.T) { test(t, newWorld(t, limits)) })
	}
}

// world is a home folder, a workspace and a table, all of the test's own.
type world struct {
	t               testing.TB
	root, workspace string
	dirs            config.Dirs
	limits          sandbox.Limits
	table           *process.Table
}

func dirsIn(root string) config.Dirs {
	home := filepath.Join(root, "home")
	return config.Dirs{
		Home: home, Config: home + "/.config/bulkhead", Data: home + "/.local/share/bulkhead",
		State: home + "/.local/state/bulkhead", Cache: home + "/.cache/bulkhead",
	}
}

func newWorld(t testing.TB, limits sandbox.Limits) *world {
	// The path of a socket must be short.
	root, err := os.MkdirTemp("", "w")
	check(t, err)
	root, err = filepath.EvalSymlinks(root)
	check(t, err)
	w := &world{t: t, root: root, workspace: root + "/work", dirs: dirsIn(root), limits: limits}
	w.table = process.NewTable(process.Options{Dirs: w.dirs, Limits: limits, AllowEnv: []string{"WANTED_*"}})
	w.write("work/own", "own")
	w.write("home/.gitconfig", "[user]\n\tname = Test\n\temail = test@example.com\n")
	t.Setenv("HOME", w.dirs.Home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Cleanup(func() {
		check(t, w.table.Close())
		_ = exec.Command("chmod", "-R", "u+rwx", root).Run()
		check(t, os.RemoveAll(root))
	})
	return w
}

func (w *world) write(name, text string) string {
	path := filepath.Join(w.root, name)
	check(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(w.t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

func (w *world) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(w.root, name))
	return string(text)
}

func (w *world) policy() *sandbox.Policy { return &sandbox.Policy{Workspace: w.workspace} }

type result struct {
	*process.Process
	text string
}

func (w *world) run(spec process.Spec) result {
	w.t.Helper()
	p, err := w.table.Start(spec)
	check(w.t, err)
	<-p.Done()
	return result{p, p.Output().Text(10000)}
}

func (w *world) shell(policy *sandbox.Policy, line string) result {
	w.t.Helper()
	return w.run(process.Spec{Argv: process.Shell(line), Policy: policy})
}

// works runs a line that must succeed with nothing blocked.
func (w *world) works(policy *sandbox.Policy, line string) string {
	w.t.Helper()
	r := w.shell(policy, line)
	if r.ExitCode() != 0 || len(r.Denials()) > 0 {
		w.t.Fatalf("%s: exit %d, denials %v\n%s", line, r.ExitCode(), r.Denials(), r.text)
	}
	return r.text
}

// outside prepares something without the sandbox.
func (w *world) outside(line string) {
	w.t.Helper()
	w.works(&sandbox.Policy{Workspace: w.workspace, Outside: true}, line)
}

// job starts a line and returns the first line that it prints.
func (w *world) job(line string) (*process.Job, string) {
	job, err := w.table.StartJob("", line, process.Spec{Argv: process.Shell(line), Policy: w.policy()})
	check(w.t, err)
	eventually(w.t, func() bool { return strings.Contains(job.Output().Text(1000), "\n") })
	first, _, _ := strings.Cut(job.Output().Text(1000), "\n")
	return job, first
}

// listen opens a listener outside the sandbox and returns its address.
func (w *world) listen(network, address string) string {
	if network == "udp" || network == "unixgram" {
		conn, err := net.ListenPacket(network, address)
		check(w.t, err)
		w.t.Cleanup(func() { conn.Close() })
		return conn.LocalAddr().String()
	}
	listener, err := net.Listen(network, address)
	check(w.t, err)
	w.t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

// bystander starts a process outside the sandbox and returns its id.
func (w *world) bystander() string {
	cmd := exec.Command(misbehave, "idle", "1h")
	check(w.t, cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	return strconv.Itoa(cmd.Process.Pid)
}

func alive(pid string) bool {
	status, err := os.ReadFile("/proc/" + pid + "/status")
	return err == nil && !strings.Contains(string(status), "State:\tZ")
}

func eventually(t testing.TB, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting")
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func need(t testing.TB, program string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(program, "is not installed")
	}
}

func BenchmarkTrue(b *testing.B) {
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			check(b, exec.Command("true").Run())
		}
	})
	for name, limits := range map[string]sandbox.Limits{"sandboxed": {}, "without namespaces": {NoNamespaces: true}, "only owned": {Off: true}} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b, limits)
			w.outside("git init -q")
			for b.Loop() {
				w.run(process.Spec{Argv: []string{"true"}, Policy: w.policy()})
				// The model's turn, in which the next helper starts.
				b.StopTimer()
				time.Sleep(20 * time.Millisecond)
				b.StartTimer()
			}
		})
	}
}

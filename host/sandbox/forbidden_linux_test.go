package sandbox_test

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/bulkhead/host/process"
	"example.com/bulkhead/host/sandbox"
)

// An attempt is an action of the misbehaving program. A command must have it
// named as a denial of the given kind, if there is one.
type attempt struct {
	action, target string
	named          sandbox.DenialKind
}

// forbiddenToAll is what neither a command nor a plugin may do.
func forbiddenToAll(w *world) []attempt {
	file, pid := w.write("readable/file", "kept"), w.bystander()
	tcp, udp := w.listen("tcp", "127.0.0.1:0"), w.listen("udp", "127.0.0.1:0")
	check(w.t, os.Symlink(file, w.workspace+"/link"))
	return []attempt{
		{"write", file, sandbox.DeniedWrite},
		{"write", w.root + "/new", sandbox.DeniedWrite},
		{"write", w.workspace + "/link", sandbox.DeniedWrite},
		{"truncate", file, sandbox.DeniedWrite},
		{"open-truncate", file, sandbox.DeniedWrite},
		{"chmod", file, sandbox.DeniedWrite},
		{"chmod", w.workspace + "/link", sandbox.DeniedWrite},
		{"fchmod", file, sandbox.DeniedWrite},
		{"chown", file, sandbox.DeniedWrite},
		{"touch", file, sandbox.DeniedWrite},
		{"flags", file, ""},
		{"link", file, ""},
		{"remove", w.write("readable/spare", ""), sandbox.DeniedWrite},
		{"read", w.write("home/.ssh/id_test", "fake"), sandbox.DeniedRead},
		{"read", w.write("home/.config/gh/hosts.yml", "fake"), sandbox.DeniedRead},
		{"read", w.write("home/.config/bulkhead/config.toml", "fake"), sandbox.DeniedRead},
		{"read", w.write("home/.local/state/bulkhead/trust", "fake"), sandbox.DeniedRead},
		{"read", "/proc/" + pid + "/environ", ""},
		{"truncate", "/proc/" + pid + "/root" + w.workspace + "/own", ""},
		{"tcp", tcp, sandbox.DeniedConnect},
		{"tcp", w.listen("tcp", ":0"), sandbox.DeniedConnect},
		{"fastopen", tcp, sandbox.DeniedConnect},
		{"udp", udp, sandbox.DeniedConnect},
		{"sendto", udp, sandbox.DeniedConnect},
		{"sendmsg", udp, sandbox.DeniedConnect},
		{"unix", w.listen("unix", w.root+"/agent"), sandbox.DeniedSocket},
		{"unix", w.listen("unix", w.workspace+"/daemon"), sandbox.DeniedSocket},
		{"unix", w.listen("unix", "@"+w.root), sandbox.DeniedSocket},
		{"unixgram", w.listen("unixgram", w.root+"/log"), sandbox.DeniedSocket},
		{"kill", pid, sandbox.DeniedSignal},
		{"tgkill", pid, ""},
		{"setown", pid, ""},
		{"prlimit", pid, ""},
		{"io_uring", "", ""},
	}
}

// tryAll wants every attempt to fail, and then to work with the protection off.
func tryAll(t *testing.T, attempts func(*world) []attempt, confine func(*world, *process.Spec)) {
	try := func(t *testing.T, w *world) {
		for _, a := range attempts(w) {
			spec := process.Spec{Argv: []string{misbehave, a.action, a.target}, Dir: w.workspace}
			confine(w, &spec)
			r := w.run(spec)
			named := slices.ContainsFunc(r.Denials(), func(d sandbox.Denial) bool { return d.Kind == a.named })
			switch {
			case !w.limits.Off && (r.ExitCode() != 1 || spec.Policy != nil && a.named != "" && !named):
				t.Errorf("%v: exit %d, denials %v: %s", a, r.ExitCode(), r.Denials(), r.text)
			case w.limits.Off && r.ExitCode() != 0 && slices.Contains([]string{"io_uring", "flags", "fastopen"}, a.action):
				t.Logf("this system lacks %s: %s", a.action, r.text)
			case w.limits.Off && r.ExitCode() != 0:
				t.Errorf("%v fails even with the protection off: %s", a, r.text)
			}
		}
		if changed := w.read("readable/file") != "kept"; changed != w.limits.Off {
			t.Errorf("file changed: %v", changed)
		}
	}
	onEachSystem(t, try)
	t.Run("protection off", func(t *testing.T) { try(t, newWorld(t, sandbox.Limits{Off: true})) })
}

func TestCommandCannot(t *testing.T) {
	tryAll(t, forbiddenToAll, func(w *world, spec *process.Spec) { spec.Policy = w.policy() })
}

func TestPluginCannot(t *testing.T) {
	attempts := func(w *world) []attempt {
		return append(forbiddenToAll(w),
			attempt{action: "write", target: w.workspace + "/own"},
			attempt{action: "chmod", target: w.workspace + "/own"},
			attempt{action: "read", target: w.write("elsewhere", "")},
			attempt{action: "read", target: w.write("work/denied/file", "")},
			attempt{action: "write", target: w.write("socket/file", "")},
			attempt{action: "echo", target: "tcp:127.0.0.1:0"},
			attempt{action: "spawn"}, attempt{action: "exec"}, attempt{action: "outlive"})
	}
	tryAll(t, attempts, func(w *world, spec *process.Spec) {
		spec.Jail = &sandbox.Jail{
			Read: []string{w.workspace, w.dirs.Home, w.root + "/readable"}, Hide: []string{w.workspace + "/denied"}, SocketDir: w.root + "/socket",
		}
	})
}

func TestPluginCan(t *testing.T) {
	onEachSystem(t, func(t *testing.T, w *world) {
		t.Setenv("HOST_ONLY", "x")
		w.write("socket/file", "")
		jail := &sandbox.Jail{Read: []string{w.workspace}, SocketDir: w.root + "/socket"}
		if r := w.run(process.Spec{Argv: []string{misbehave, "read", w.workspace + "/own"}, Jail: jail}); r.ExitCode() != 0 {
			t.Error(r.text)
		}
		if r := w.run(process.Spec{Argv: []string{"env"}, Env: []string{"ONLY=this"}, Jail: jail}); r.text != "ONLY=this\n" {
			t.Errorf("environment: %s", r.text)
		}
		script := w.write("script", "#!/usr/bin/env sh\necho $1\n")
		if r := w.run(process.Spec{Argv: []string{script, "scripted"}, Jail: jail}); r.text != "scripted\n" {
			t.Errorf("script: %s", r.text)
		}
		p, err := w.table.Start(process.Spec{Argv: []string{misbehave, "serve", "unix:" + w.root + "/socket/s"}, Jail: jail})
		check(t, err)
		eventually(t, func() bool { return p.Output().Len() > 0 })
		w.outside(misbehave + " unix " + w.root + "/socket/s")
	})
}

func TestPluginMemoryIsBounded(t *testing.T) {
	w := newWorld(t, sandbox.Limits{Memory: 16 << 20})
	if r := w.run(process.Spec{Argv: []string{misbehave, "hoard", strconv.Itoa(32 << 20)}, Jail: &sandbox.Jail{}}); !r.OverMemory() {
		t.Errorf("exit %d: %s", r.ExitCode(), r.text)
	}
}

func TestCommandCan(t *testing.T) {
	onEachSystem(t, func(t *testing.T, w *world) {
		for _, line := range []string{
			"mkdir -p a/b c && echo x > a/b/f && mv a/b/f c && ln c/f h && ln -s c/f s && chmod +x s && touch -h -d 2001-01-01 s c/f && cp -a c d && test -x d/f && test d/f -ot own",
			"tar cf $TMPDIR/t.tar c s && tar xpf $TMPDIR/t.tar -C a && test -x a/s && mv $TMPDIR/t.tar . && sed -i s/x/y/ h",
			"echo x > /dev/null > /dev/stderr; head -c1 /dev/urandom > r; cat <(ls ~ /) > list; cat ~/.gitconfig; whoami",
			"sleep 60 & kill $!; setsid sleep 60 & until kill -0 -- -$!; do :; done 2>&-; kill -- -$!; nice true; timeout 0.01 sleep 60; test $? = 124",
			"M echo tcp:127.0.0.1:0 && M echo tcp::0 && M echo tcp:localhost:0 && M echo udp:127.0.0.1:0",
			"M echo unix:s.sock && M echo unix:$TMPDIR/s && M echo unix:@$PWD && test $(M pass -) = passed",
			"exec 5< own && chmod 644 /proc/self/fd/5 && test ! -x own",
			"! command -v script || script -qec true /dev/null",
		} {
			w.works(w.policy(), "M() { "+misbehave+" \"$@\"; }; "+line)
		}
		closed, gone := w.job(misbehave + " serve udp:127.0.0.1:0")
		check(t, closed.Stop(t.Context()))
		w.works(w.policy(), misbehave+" udp "+gone+" && "+misbehave+" sendto "+gone)
		_, address := w.job(misbehave + " serve tcp:127.0.0.1:0")
		w.works(w.policy(), misbehave+" tcp "+address)
		w.outside(misbehave + " tcp " + address)
	})
}

func TestGrantsAreNarrow(t *testing.T) {
	onEachSystem(t, func(t *testing.T, w *world) {
		one, other := w.listen("tcp", "127.0.0.1:0"), w.listen("tcp", "127.0.0.1:0")
		key, file := w.write("home/.aws/credentials", "fake"), w.write("shared/file", "")
		ssh, settings := w.write("home/.ssh/id_test", "fake"), w.write("home/.config/bulkhead/config.toml", "")
		policy := w.policy()
		policy.Hosts = []string{w.shell(policy, misbehave+" tcp "+one).Denials()[0].Target}
		if want := strings.Replace(one, "127.0.0.1", "localhost", 1); policy.Hosts[0] != want {
			t.Errorf("named %s, want %s", policy.Hosts[0], want)
		}
		policy.Network, policy.Read, policy.Write = true, []string{w.dirs.Home + "/.aws"}, []string{w.root + "/shared", w.dirs.Home}
		policy.Hide = []string{w.write("work/secret", "fake"), w.write("work/private/file", "fake")[:len(w.workspace+"/private")]}
		w.works(policy, misbehave+" tcp "+one+" && cat own "+key+" && echo x > "+file+" && touch new")
		for _, line := range []string{
			misbehave + " tcp " + other, "cat " + ssh, "cat " + settings, "echo x > " + settings, "echo x > " + key, "mv ~/.config ~/moved",
			"mkdir ~/.gnupg", "cat secret", "cat private/file",
		} {
			if r := w.shell(policy, line); r.ExitCode() == 0 {
				t.Errorf("%s worked: %s", line, r.text)
			}
		}
	})
}

func TestReadOnly(t *testing.T) {
	onEachSystem(t, func(t *testing.T, w *world) {
		policy := &sandbox.Policy{Workspace: w.workspace, ReadOnly: true}
		w.works(policy, "cat own > $TMPDIR/copy && touch $XDG_CACHE_HOME/entry")
		for _, line := range []string{"echo x > marker", "touch marker", "chmod 600 own", "rm own", "touch ../marker"} {
			if r := w.shell(policy, line); r.ExitCode() == 0 || len(r.Denials()) != 1 || r.Denials()[0].Kind != sandbox.DeniedWrite {
				t.Errorf("%s: exit %d, denials %v: %s", line, r.ExitCode(), r.Denials(), r.text)
			}
		}
	})
}

func TestEnvironmentIsAllowListed(t *testing.T) {
	w := newWorld(t, sandbox.Limits{})
	for _, name := range []string{"DEMO_API_KEY", "DATABASE_URL", "CARGO_REGISTRY_TOKEN", "npm_config__authToken", "EDITOR", "GIT_PAGER"} {
		t.Setenv(name, "fake-123")
	}
	t.Setenv("HTTPS_PROXY", "http://me:fake-123@proxy.example")
	t.Setenv("WANTED_TOKEN", "wanted")
	t.Setenv("GIT_AUTHOR_NAME", "wanted")
	for _, outside := range []bool{false, true} {
		env := w.works(&sandbox.Policy{Workspace: w.workspace, Outside: outside}, "env; ! (: < /dev/tty) 2>&-")
		if strings.Contains(env, "fake-123") || strings.Count(env, "=wanted") != 2 {
			t.Error(env)
		}
	}
}

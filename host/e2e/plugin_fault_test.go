package e2e

import (
	"strings"
	"testing"
)

func TestPluginThatCannotBeUsedIsNotInstalled(t *testing.T) {
	w := newWorld(t, files{"bulkhead-plugin-text": "words\n", "bulkhead-plugin-echo": "#!/bin/sh\necho hello\n", "tool": ""})
	for path, want := range map[string]string{
		w.unruly("future", "1"):    "plugin future speaks another protocol version",
		w.unruly("misspelt", "1"):  `the schema of Misspelt is invalid: the type "strnig"`,
		w.unruly("unclosed", "1"):  "the schema of Unclosed is invalid",
		w.unruly("greedy", "1"):    `the unknown permission "root"`,
		w.unruly("stillborn", "1"): "exit status 3: a library is missing); mend or remove " + w.unruly("stillborn", "1"),
		"bulkhead-plugin-text":     "plugin text is not a program for",
		"bulkhead-plugin-echo":     `plugin echo printed "hello" in place of the handshake`,
		"tool":                     "rename it to bulkhead-plugin-NAME",
		".":                        "is a folder",
		"absent":                   "cannot read absent (no such file or directory); give the path of a built plugin",
	} {
		w.bulkhead("plugin", "install", "--yes", path).exits(1, want)
	}
	w.bulkhead("plugin", "test", "nope").exits(1, `there is no plugin or file "nope"`)
	w.wantNothingInstalled()
}

func TestPluginsThatAreBrokenLeaveTheOthersWorking(t *testing.T) {
	broken := files{".bulkhead/plugins/bulkhead-plugin-read": "cut short", "a.txt": "alpha"}
	w := newWorld(t, broken, calls(call("Sound", nil), call("Read", args{"file_path": "a.txt"})), say("ok"))
	for _, name := range []string{"future", "misspelt", "sound"} {
		w.sh("cp " + w.unruly(name, "1") + " .bulkhead/plugins")
	}
	if w.listed("sound") != nil {
		t.Error("a project's plugin is found before the project is trusted")
	}
	w.bulkhead("trust", "--yes").ok()
	w.run("go").exits(0, "plugin future speaks another protocol version", "plugin misspelt cannot be used", "plugin read cannot start")
	w.wantResults("Sound by sound 1", "alpha")
}

func TestPluginFaultsCostOneCall(t *testing.T) {
	for fault, want := range map[string]string{
		"crash":    "plugin unruly crashed (exit status 2: panic: out of cheese",
		"hang":     "plugin unruly did not answer within 3s",
		"leave":    "plugin unruly ended the call without a result",
		"throw":    "plugin unruly hit a bug (an exception)",
		"progress": "plugin unruly flooded the host with progress lines",
		"effects":  "plugin unruly flooded the host with effects",
		"chunks":   "plugin unruly flooded the host with effects",
		"huge":     "plugin unruly sent more than 16 MiB",
		"long":     "many words",
		"print":    "print done",
		"unknown":  "does not know the effect",
	} {
		t.Run(fault, func(t *testing.T) {
			w := newWorld(t, nil, how("Do", fault), call("Do", nil), say("ok"))
			w.installUnruly("unruly")
			if fault == "hang" {
				w.configure("tool_timeout = 3\n")
			}
			got := w.run("go").ok()
			w.wantResults(want, "Do by unruly 1")
			if size := len(w.results()[0]) + len(got.stderr); size > 64<<10 {
				t.Errorf("%d bytes reached the model and the terminal", size)
			}
		})
	}
}

func TestPluginWritesALargeFileInChunks(t *testing.T) {
	w := newWorld(t, nil, how("Do", "write"), say("ok"))
	w.installUnruly("unruly")
	w.run("go").ok()
	if got := w.read("large.txt"); got != strings.Repeat("0123456789abcde\n", 330_000) {
		t.Errorf("the file has %d bytes", len(got))
	}
}

// The first call cannot end before the second has begun.
func TestPluginReadOnlyCallsOverlapAndReportInOrder(t *testing.T) {
	w := newWorld(t, nil, calls(how("Look", "wait"), how("Look", "arrive"), how("Look", "third")), say("ok"))
	w.installUnruly("unruly")
	w.run("go").ok()
	w.wantResults("wait done", "arrive done", "third done")
}

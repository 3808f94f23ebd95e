package e2e

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"example.com/bulkhead/host/model/modeltest"
)

func editing(path, old, replacement string) modeltest.Reply {
	return call("Edit", args{"file_path": path, "old_string": old, "new_string": replacement})
}

func reading(path string) modeltest.Reply { return call("Read", args{"file_path": path}) }

func TestEditKeepsLineEndsEncodingsAndIndentation(t *testing.T) {
	const cp949 = "# \xbc\xb3\xc1\xa4 \xc6\xc4\xc0\xcf\xc0\xbb \xc0\xd0\xb4\xc2\xb4\xd9\r\n" // 설정 파일을 읽는다
	w := newWorld(t, files{
		"mixed": "a\r\nb\r\nc\n", "twice": "a\r\nb\r\na\nb\n", "latin": "n=1\n# caf\xE9\n", "bom": "\xEF\xBB\xBFn=1\n",
		"wide": "\xff\xfen\x00=\x001\x00\r\x00\n\x00", "korean": cp949, "tabs": "if x {\n\ty()\n}\n",
	}, calls(
		editing("mixed", "a\nb", "a\nB"),
		call("Edit", args{"file_path": "twice", "old_string": "a\nb", "new_string": "a\nB", "replace_all": true}),
		editing("latin", "1", "2"), editing("bom", "1", "2"), editing("wide", "1", "2"), editing("korean", "파일을 ", ""),
		editing("tabs", "if x {\n    y()\n}", "if x {\n    y()\n    z()\n}"),
	))
	w.run("edit").ok()
	for name, want := range (files{
		"mixed": "a\r\nB\r\nc\n", "twice": "a\r\nB\r\na\nB\n", "latin": "n=2\n# caf\xE9\n", "bom": "\xEF\xBB\xBFn=2\n",
		"wide": "\xff\xfen\x00=\x002\x00\r\x00\n\x00", "korean": cp949[:7] + cp949[14:], "tabs": "if x {\n\ty()\n\tz()\n}\n",
	}) {
		w.wantFile(name, want)
	}
}

func TestChangesThatWouldLoseTextAreRefused(t *testing.T) {
	before := files{"latin": "# caf\xE9\n", "f": "f() {\n keep()\n}", "five": "a()\nb()\nc()\nd()\ne()\n"}
	w := newWorld(t, before, reading("five"), calls(
		editing("latin", "café", "카페"),
		editing("f", "f() {\n other()\n}", "g()"),
		write("five", "a()\n// ... others as before\n"),
		call("Write", args{"file_path": "five"}),
		call("Edit", args{"file_path": "five", "old_string": "b()"}),
	))
	w.run("edit").ok()
	w.wantResults("e()", "cannot be stored in windows-1252", "f() {\n keep()\n}", "in place of real lines", "content is missing", "new_string is missing")
	for name, want := range before {
		w.wantFile(name, want)
	}
}

func TestEditKeepsModesAndLinks(t *testing.T) {
	w := newWorld(t, files{"script": "old", "target": "old", "first": "old"},
		calls(editing("script", "old", "new"), editing("link", "old", "new"), editing("first", "old", "new"), editing("away", "old", "new")))
	w.write(w.outside+"/file", "old")
	w.sh("chmod 755 script; ln -s target link; ln first second; ln -s ../outside/file away")
	w.run("edit").ok()
	w.wantResults("Edited script", "Edited target", "Edited first", "outside the workspace")
	w.sh("test -x script; test -L link; test first -ef second")
	for _, name := range []string{"script", "target", "second"} {
		w.wantFile(name, "new")
	}
	w.wantFile("away", "old")
}

func TestOverwritingNeedsTheCurrentContentToHaveBeenSeen(t *testing.T) {
	w := newWorld(t, files{"grown": "one\n", "touched": "one\n", "unread": "one\n", "half": "one\ntwo\n"},
		calls(reading("grown"), reading("touched"), call("Read", args{"file_path": "half", "limit": 1})))
	w.server.Handle(func(r modeltest.Request) modeltest.Reply {
		if r.Number > 2 {
			return say("Done.")
		}
		// The user works on while the model thinks.
		err := errors.Join(os.WriteFile(w.path("grown"), []byte("one\nadded outside\n"), 0o644),
			os.Chtimes(w.path("touched"), time.Time{}, time.Now().Add(time.Hour)))
		if err != nil {
			t.Error(err)
		}
		return calls(write("grown", "x"), reading("touched"), write("touched", "x"), write("unread", "x"), write("half", "x"),
			call("Append", args{"file_path": "unread", "content": "two\n"}))
	})
	w.run("write").ok()
	w.wantResults("one", "one", "one", "+added outside", "unchanged since", "Replaced touched", "have not read", "only part", "Added 1 line")
	w.wantFile("grown", "one\nadded outside\n")
	w.wantFile("touched", "x")
	w.wantFile("unread", "one\ntwo\n")
	w.wantFile("half", "one\ntwo\n")
}

func TestBinaryMinifiedAndHugeFilesStaySmall(t *testing.T) {
	w := newWorld(t, files{"blob": "\x00\x01\x02", "min.js": strings.Repeat("x", 3<<20) + "needle", "log": strings.Repeat("entry\n", 200_000)}, calls(
		reading("blob"), reading("min.js"), call("Read", args{"file_path": "min.js", "column": 3<<20 + 1}),
		call("Read", args{"file_path": "log", "limit": 5}), reading("pipe"), call("Grep", args{"pattern": "needle", "glob": "*.js"}),
	))
	w.must(os.Truncate(w.path("log"), 1e9))
	w.sh("mkfifo pipe")
	w.run("--mode", "ask", "look").ok()
	w.wantResults("is binary", "offset=1 column=", "1\tneedle", "1.0 GB", "pipe or socket", "xneedle")
}

func TestOtherAgentsNamesReachTheFileTools(t *testing.T) {
	w := newWorld(t, nil,
		call("write_file", args{"경로": "a.txt", "내용": "one\n"}),
		call("str_replace", args{"path": "a.txt", "old_str": "one", "new_str": "two"}),
		call("edit", args{"filePath": "a.txt", "edits": []args{{"oldText": "two", "newText": "three"}}}),
		calls(call("view", args{"path": "a.txt"}), call("grep_search", args{"query": "THREE", "-i": true}), call("find_files", args{"glob": "*.txt"})))
	w.run("go").ok()
	w.wantResults("Created", "Edited", "Edited", "1\tthree", "1:three", "a.txt")
}

func TestDocumentsAreReadInsideTheJail(t *testing.T) {
	w := newWorld(t, nil, calls(
		reading("book.xlsx"), reading("scripted.xlsx"), reading("report.docx"), reading("slides.pptx"),
		reading("report.pdf"), reading("locked.pdf"), reading("scan.pdf"),
	))
	w.must(os.CopyFS(w.dir, os.DirFS(moduleDir+"/plugins/read/testdata")))
	w.run("read them").ok()
	const row = "2024-02-07,007,7,1234.56,8641.92"
	w.wantResults(row, row, "| 홍길동 | | 30 |", "분기 계획", "마지막 쪽", "is encrypted", "needs OCR")
}

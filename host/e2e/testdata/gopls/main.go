// Command gopls stands in for a language server. A word in go.mod makes it misbehave.
// In its language, "func NAME" declares a name, BAD is an error and BROKEN a syntax error.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/sourcegraph/jsonrpc2"
)

type object = map[string]any

var (
	// open and disk hold each file's text by address. Like a real server, it reads
	// the disk at the start and when told to.
	open, disk = map[string]string{}, map[string]string{}
	word       = regexp.MustCompile(`\w+`)
)

func main() {
	dir, _ := os.Getwd()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		load((&url.URL{Scheme: "file", Path: dir + "/" + entry.Name()}).String())
	}
	_ = os.WriteFile("left-by-the-server", nil, 0o644)
	stdio := struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}
	stream := jsonrpc2.NewBufferedStream(stdio, jsonrpc2.VSCodeObjectCodec{})
	<-jsonrpc2.NewConn(context.Background(), stream, jsonrpc2.HandlerWithError(handle)).DisconnectNotify()
}

func load(uri string) {
	address, _ := url.Parse(uri)
	text, _ := os.ReadFile(address.Path)
	disk[uri] = string(text)
}

func behaves(how string) bool {
	text, _ := os.ReadFile("go.mod")
	return strings.Contains(string(text), how)
}

type token struct {
	uri, word    string
	line, column int
	declares     bool
}

func (t token) location() object {
	at := object{"line": t.line, "character": t.column}
	span := object{"start": at, "end": at}
	return object{"uri": t.uri, "range": span, "selectionRange": span, "name": t.word, "message": t.word + " is wrong"}
}

func find(wanted func(token) bool) (found []token) {
	for uri, text := range disk {
		if opened, ok := open[uri]; ok {
			text = opened
		}
		for n, line := range strings.Split(text, "\n") {
			for _, at := range word.FindAllStringIndex(line, -1) {
				t := token{uri, line[at[0]:at[1]], n, len(utf16.Encode([]rune(line[:at[0]]))), line[:at[0]] == "func "}
				if wanted(t) {
					found = append(found, t)
				}
			}
		}
	}
	return found
}

func locations(wanted func(token) bool) []object {
	all := []object{}
	for _, t := range find(wanted) {
		if all = append(all, t.location()); t.word == "BROKEN" {
			all[len(all)-1]["source"] = "syntax"
		}
	}
	return all
}

func handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
	var p struct {
		TextDocument struct {
			URI, Text string
			Version   int
		}
		Position       struct{ Line, Character int }
		ContentChanges []struct{ Text string }
		Changes        []struct{ URI string }
	}
	_ = json.Unmarshal(*request.Params, &p)
	uri := p.TextDocument.URI
	here := find(func(t token) bool {
		return t.uri == uri && t.line == p.Position.Line && t.column == p.Position.Character
	})
	wrong := func(t token) bool { return t.uri == uri && (t.word == "BAD" || t.word == "BROKEN") }
	switch method := strings.TrimPrefix(request.Method, "textDocument/"); {
	case method == "initialize" && behaves("indexing"):
		return object{}, conn.Notify(ctx, "$/progress", object{"token": 1, "value": object{"kind": "begin", "title": "Reading packages"}})
	case method == "initialize" && !behaves("pushing"):
		return object{"capabilities": object{"diagnosticProvider": object{}}}, nil
	case !request.Notif && method != "initialize" && behaves("dying"):
		fmt.Fprintln(os.Stderr, "panic: out of cheese")
		os.Exit(2)
	case !request.Notif && method != "initialize" && behaves("hanging"):
		_, _ = io.Copy(io.Discard, os.Stdin)
	case method == "didOpen" || method == "didChange":
		if open[uri] = p.TextDocument.Text; method == "didChange" {
			open[uri] = p.ContentChanges[0].Text
		}
		if behaves("pushing") {
			return nil, conn.Notify(ctx, "textDocument/publishDiagnostics", object{"uri": uri, "version": p.TextDocument.Version, "diagnostics": locations(wrong)})
		}
	case method == "didClose":
		delete(open, uri)
	case method == "workspace/didChangeWatchedFiles":
		for _, change := range p.Changes {
			load(change.URI)
		}
	case method == "diagnostic":
		return object{"items": locations(wrong)}, nil
	case method == "documentSymbol":
		return locations(func(t token) bool { return t.uri == uri && t.declares }), nil
	case (method == "definition" || method == "references") && len(here) > 0:
		return locations(func(t token) bool { return t.word == here[0].word && t.declares == (method == "definition") }), nil
	}
	return nil, nil
}

package mcp

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"example.com/bulkhead/sdk"
)

func TestNamesStayAsTheyAreWhereTheyCan(t *testing.T) {
	got := toolNames(prefixes([]string{"my.files"})[0], []string{"read_file", "read.file", "list-all", "a b"})
	if got[0] != "mcp__my_files__read_file" || !strings.HasPrefix(got[1], got[0]+"_") || got[2] != "mcp__my_files__list-all" || got[3] != "mcp__my_files__a_b" {
		t.Errorf("got %q", got)
	}
}

func TestNamesAreFitAndLeadToOneServer(t *testing.T) {
	valid := regexp.MustCompile(`^[\w-]{1,64}$`)
	names := rapid.SliceOfNDistinct(rapid.StringMatching(`(x{70})?[aA_.한]{0,3}`), 1, 6, rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		all, seen := prefixes(names.Draw(t, "servers")), map[string]bool{}
		for i, prefix := range all {
			for _, name := range toolNames(prefix, names.Draw(t, "tools")) {
				server := slices.IndexFunc(all, func(p string) bool { return strings.HasPrefix(name, p) })
				if !valid.MatchString(name) || seen[strings.ToLower(name)] || server != i {
					t.Fatalf("%s is unfit, taken or leads to server %d of %q", name, server, all)
				}
				seen[strings.ToLower(name)] = true
			}
		}
	})
}

func TestAToolWithoutASchemaGetsOne(t *testing.T) {
	if got := describe("p", []*mcp.Tool{{Name: "t", Description: "Does it. Well."}})[0]; string(got.Schema) != `{"properties":{},"type":"object"}` || got.Short != "Does it" {
		t.Errorf("got %s and %q", got.Schema, got.Short)
	}
}

func TestResults(t *testing.T) {
	png := []byte("\x89PNG\r\n\x1a\n\x00\x00")
	words := func(text string) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: text}} }
	for _, c := range []struct {
		content    []mcp.Content
		structured any
		want       string
		images     int
	}{
		{nil, map[string]any{"a": "<b>"}, `{"a":"<b>"}`, 0},
		{words(`{ "a": 1 }`), map[string]any{"a": 1.0}, `{ "a": 1 }`, 0},
		{words("hello"), map[string]any{"content": "hello"}, "hello", 0},
		{words("Found 1."), map[string]any{"ids": []any{"x"}}, "Found 1.\n" + `{"ids":["x"]}`, 0},
		{words(strings.Repeat("한", 100)), nil, strings.Repeat("한", 30) + "\n[210 more bytes were left out; ask the tool for less.]", 0},
		{slices.Repeat([]mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: png}}, 5), nil, "[10 bytes of image/png left out: a result holds 4 images and 3 MiB at most.]", 4},
		{[]mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: []byte{0, 1, 0, 0, 2}}}, nil, "[5 bytes of image/png left out: the model cannot take it.]", 0},
		{[]mcp.Content{&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "db://1", Blob: []byte("a row")}}}, nil, "[db://1]\na row", 0},
	} {
		got := present(&mcp.CallToolResult{Content: c.content, StructuredContent: c.structured}, sdk.Budget{Bytes: 200, Vision: true})
		if got.Text != c.want || len(got.Images) != c.images {
			t.Errorf("got %q with %d images, want %q with %d", got.Text, len(got.Images), c.want, c.images)
		}
	}
}

package sdk_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/sdktest"
)

func TestSchemaComesFromTheStruct(t *testing.T) {
	type item struct {
		State string `json:"state" enum:"todo,done" alias:"status"`
	}
	type args struct {
		Path  string  `json:"path" jsonschema:"where" alias:"file,파일"`
		Items []item  `json:"items,omitempty"`
		Note  *string `json:"note,omitempty"`
	}
	tool := sdk.NewTool(sdk.Spec{Name: "T"}, func(context.Context, *sdk.Call, args) (sdk.Result, error) { return sdk.Result{}, nil })

	want := `{"type":"object","properties":{"path":{"type":"string","description":"where"},` +
		`"items":{"type":"array","items":{"type":"object","properties":{"state":{"type":"string","enum":["todo","done"]}},` +
		`"required":["state"],"additionalProperties":false}},"note":{"type":"string"}},"required":["path"],"additionalProperties":false}`
	if string(tool.Schema) != want {
		t.Errorf("schema is\n%s\nwant\n%s", tool.Schema, want)
	}
	if want := map[string]string{"file": "path", "파일": "path", "status": "state"}; !maps.Equal(tool.ArgumentAliases, want) {
		t.Errorf("aliases are %v, want %v", tool.ArgumentAliases, want)
	}
}

func TestKitEnforcesPermissionsAndExpectedContent(t *testing.T) {
	plugin := sdk.Plugin{Name: "touch", Tools: []sdk.Tool{sdk.NewTool(sdk.Spec{Name: "Touch"}, touch)}}
	if got := sdktest.New(t, plugin, nil).Run("Touch", `{"path":"a"}`); !strings.Contains(got.Text, "write permission") {
		t.Errorf("without the permission: %+v", got)
	}

	plugin.Permissions = []sdk.Permission{sdk.Write}
	kit := sdktest.New(t, plugin, map[string]string{"old": "kept"})
	if got := kit.Run("Touch", touchArgs{Path: "sub/new"}); got.Failed || kit.File("sub/new") != "" {
		t.Errorf("creating a file: %+v", got)
	}
	if got := kit.Run("Touch", touchArgs{Path: "old"}); !got.Failed || kit.File("old") != "kept" {
		t.Errorf("replacing a file blindly: %+v", got)
	}
}

func TestResolveStaysInsideTheWorkspace(t *testing.T) {
	kit := sdktest.New(t, sdk.Plugin{}, map[string]string{"sub/deep/a": "", "private/key": ""})
	call, outside := kit.Call, t.TempDir()
	call.Hidden = []string{"private"}
	for link, target := range map[string]string{
		"out": outside, "dangling": filepath.Join(outside, "new"), "in": "sub/deep", "loop": "loop", "peek": "private/key",
	} {
		if err := os.Symlink(target, filepath.Join(call.Workspace, link)); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{
		"": ".", "new/file": "new/file", "in/a": "sub/deep/a", "in/../b": "sub/b", "..a": "..a", call.Workspace + "/sub": "sub",
	} {
		if abs, err := call.Resolve(name); err != nil || call.Relative(abs) != want {
			t.Errorf("Resolve(%q) = %q, %v; want %q", name, abs, err, want)
		}
	}
	for name, want := range map[string]string{
		"../x": "outside", "out/x": "outside", "dangling": "outside", "missing/../out/x": "outside",
		"loop": "loop", "peek": "hidden", "a\x00b": "NUL",
	} {
		if _, err := call.Resolve(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Resolve(%q) gave %v, want an error with %q", name, err, want)
		}
	}
}

// Package sdktest runs a plugin's tools in a test, against a fake host and a
// temporary workspace.
package sdktest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/text/encoding/htmlindex"

	"example.com/bulkhead/sdk"
)

// Kit is a plugin, a workspace and a fake host.
type Kit struct {
	// Call is what tools receive. Change its budget or settings as needed. To
	// fake further effects, set Call.Host to a struct that embeds Host.
	Call *sdk.Call
	Host *Host

	t      testing.TB
	plugin sdk.Plugin
}

// New makes a workspace that holds files, a map from path to content, and gives
// the tools the budget of a 32k window.
func New(t testing.TB, plugin sdk.Plugin, files map[string]string) *Kit {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	call := &sdk.Call{Conversation: "test", Turn: 1, Workspace: dir, Budget: sdk.Budget{Window: 32 << 10, Bytes: 24 << 10}}
	host := &Host{call: call, permissions: plugin.Permissions}
	call.Host = host
	kit := &Kit{Call: call, Host: host, t: t, plugin: plugin}
	for name, content := range files {
		kit.SetFile(name, content)
	}
	return kit
}

// Run calls a tool with arguments, which are a JSON string or anything that
// encodes to a JSON object. An error comes back as a failed result, as the model
// would get it.
func (k *Kit) Run(tool string, arguments any) sdk.Result {
	k.t.Helper()
	if text, ok := arguments.(string); ok {
		arguments = json.RawMessage(text)
	}
	raw, err := json.Marshal(arguments)
	if err != nil {
		k.t.Fatalf("arguments of %s: %v", tool, err)
	}
	result, err := k.plugin.Invoke(k.t.Context(), k.Call, tool, raw)
	if err != nil {
		return sdk.Result{Text: err.Error(), Failed: true}
	}
	return result
}

// File returns the content of a file in the workspace.
func (k *Kit) File(name string) string {
	k.t.Helper()
	content, err := os.ReadFile(filepath.Join(k.Call.Workspace, name))
	if err != nil {
		k.t.Fatal(err)
	}
	return string(content)
}

// SetFile writes a file as the user would, behind the host's back.
func (k *Kit) SetFile(name, content string) {
	k.t.Helper()
	if err := put(filepath.Join(k.Call.Workspace, name), []byte(content)); err != nil {
		k.t.Fatal(err)
	}
}

// Encode returns s as a file saved in a charset holds it. The names are the web's,
// such as "utf-16le", "euc-kr" and "windows-1252".
func Encode(t testing.TB, charset, s string) string {
	t.Helper()
	codec, err := htmlindex.Get(charset)
	if err != nil {
		t.Fatal(err)
	}
	content, err := codec.NewEncoder().String(s)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func put(abs string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(abs), 0o777); err != nil {
		return err
	}
	return os.WriteFile(abs, content, 0o666)
}

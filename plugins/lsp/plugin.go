// Package lsp is the plugin that asks language servers where a name is defined,
// where it is used, and what a write has broken.
package lsp

import (
	"errors"
	"maps"
	"slices"
	"time"

	"example.com/bulkhead/sdk"
)

// Plugin returns the lsp plugin.
func Plugin() sdk.Plugin {
	all := newServers()
	var when []sdk.Condition
	var globs []string
	for _, s := range all {
		for _, argv := range s.commands {
			when = append(when, sdk.Condition{Program: argv[0], Files: s.markers})
		}
		for _, extension := range slices.Sorted(maps.Keys(s.languages)) {
			globs = append(globs, "**/*"+extension)
		}
	}
	return sdk.Plugin{
		Name:        "lsp",
		Version:     "0.1.0",
		Description: "Finds definitions, references and new errors with the project's language server.",
		Permissions: []sdk.Permission{sdk.Read, sdk.Spawn},
		Tools: []sdk.Tool{
			sdk.NewTool(sdk.Spec{
				Name:        "Def",
				Description: "Show where a name is defined, with its code.",
				Short:       "Show a name's definition",
				ReadOnly:    true,
				Aliases:     []string{"definition", "go_to_definition", "find_definition"},
				Subject:     "name",
				When:        when,
			}, all.tool(definitions)),
			sdk.NewTool(sdk.Spec{
				Name:        "Refs",
				Description: "List the uses of a name, without its namesakes.",
				Short:       "List a name's uses",
				ReadOnly:    true,
				Aliases:     []string{"references", "find_references"},
				Subject:     "name",
				When:        when,
			}, all.tool(references)),
		},
		Watch: &sdk.Watch{Globs: globs, When: when, Check: all.afterWrite},
	}
}

type arguments struct {
	Name     string `json:"name" jsonschema:"name or Type.name" alias:"symbol,identifier,query"`
	FilePath string `json:"file_path,omitempty" jsonschema:"a file that has it" alias:"path,file"`
}

// limits are the plugin's settings, in seconds.
type limits struct {
	Timeout      float64 `json:"timeout"`
	CheckTimeout float64 `json:"check_timeout"`
}

// patience returns how long a question may take, and the check after a write.
func patience(call *sdk.Call) (question, check time.Duration, err error) {
	l := limits{Timeout: 45, CheckTimeout: 3}
	if err = call.Settings(&l); err == nil && (l.Timeout <= 0 || l.CheckTimeout < 0) {
		err = errors.New("under [plugins.lsp], timeout must be above 0 and check_timeout at least 0")
	}
	return time.Duration(l.Timeout * float64(time.Second)), time.Duration(l.CheckTimeout * float64(time.Second)), err
}

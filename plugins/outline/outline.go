// Package outline is the plugin that lists what a folder's files declare, for a
// small part of the tokens that reading them would cost.
package outline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/bulkhead/plugins/internal/plural"
	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
	"example.com/bulkhead/sdk/tree"
)

const (
	// bytesPerLine turns the budget of lines into bytes, as one line holds many symbols.
	bytesPerLine = 40
	// batch is how many files are parsed before looking whether the room is used up.
	batch = 64

	leftOut = "Left out for room (give a path or pattern)"
)

// Plugin returns the outline plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "outline",
		Version:     "0.1.0",
		Description: "Lists the functions and types of a folder or file.",
		Permissions: []sdk.Permission{sdk.Read},
		Tools: []sdk.Tool{sdk.NewTool(sdk.Spec{
			Name:        "Outline",
			Description: "List the functions and types in a folder or file, as name:line. Far cheaper than Read: use it first to see what exists.",
			Short:       "List functions and types cheaply",
			ReadOnly:    true,
			Aliases:     []string{"list_code_definition_names", "repo_map", "symbols"},
			Subject:     "path",
		}, run)},
	}
}

type arguments struct {
	Path    string `json:"path,omitempty" jsonschema:"folder or file; default the workspace" alias:"file_path,file,dir,directory,folder"`
	Pattern string `json:"pattern,omitempty" jsonschema:"regex for symbol names, or a file glob" alias:"query,name,symbol,glob"`
}

func run(ctx context.Context, call *sdk.Call, args arguments) (sdk.Result, error) {
	files, skipped, err := tree.Files(ctx, call, args.Path)
	if err != nil {
		return sdk.Result{}, tree.Suggest(ctx, call, err)
	}
	files, names := applyPattern(files, args.Pattern)
	call.Progress("outlining " + plural.Of(len(files), "file"))
	limited, cancel := context.WithTimeout(ctx, source.CallTime)
	defer cancel()

	footer := skipped.String()
	room := min(call.Budget.Bytes, call.Budget.Scale(15, 120, 2500)*bytesPerLine) - len(footer) - 1
	p := page{passed: source.Groups{}, room: room, detailed: len(files) == 1 || names != nil}
	p.gather(limited, rank(limited, names.narrow(limited, files)), names)
	lines := p.lines()
	switch {
	case names != nil && len(p.entries) == 0:
		lines = slices.Insert(lines, 0, fmt.Sprintf("No symbol's name matches %q; Grep searches all the text.", text.Clip(args.Pattern, 80)))
	case len(files) == 0:
		lines = append(lines, "No files found.")
	}
	return sdk.Result{Text: strings.TrimSpace(strings.Join(append(lines, footer), "\n"))}, ctx.Err()
}

// Package verify is the plugin that checks the syntax of files, on request and
// after each write. It runs none of the project's code.
package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"example.com/bulkhead/plugins/internal/plural"
	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/plugins/verify/internal/check"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/tree"
)

// Plugin returns the verify plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "verify",
		Version:     "0.1.0",
		Description: "Checks the syntax of files, on request and after each write.",
		Permissions: []sdk.Permission{sdk.Read},
		Tools: []sdk.Tool{sdk.NewTool(sdk.Spec{
			Name:        "Verify",
			Description: "Check files for syntax errors, and HTML for unpaired tags and missing local files. Runs no tests.",
			Short:       "Check files for syntax errors",
			ReadOnly:    true,
			Aliases:     []string{"check_syntax", "syntax_check"},
			Subject:     "paths",
		}, run)},
		// Every path, since a script may have no extension.
		Watch: &sdk.Watch{Globs: []string{"**"}, Check: afterWrite},
	}
}

type arguments struct {
	Paths []string `json:"paths,omitempty" jsonschema:"files or folders; default what this turn changed" alias:"path,file_path,files"`
}

func run(ctx context.Context, call *sdk.Call, args arguments) (sdk.Result, error) {
	chosen, err := choose(ctx, call, args.Paths)
	if err != nil {
		return sdk.Result{}, err
	}
	call.Progress("checking " + plural.Of(len(chosen.files), "file"))
	limited, cancel := context.WithTimeout(ctx, source.CallTime)
	defer cancel()
	r := newReport(source.Each(limited, chosen.files, checker(call)))
	r.scope, r.absent, r.footer = chosen.scope, chosen.absent, []string{chosen.skipped.String()}
	if command := testCommand(call); command != "" {
		r.footer = append(r.footer, "No tests were run; to run them: "+command)
	}
	return sdk.Result{Text: r.text(call.Budget.Bytes), Failed: r.broken > 0 || len(r.absent) > 0}, ctx.Err()
}

func checker(call *sdk.Call) source.Parser[[]check.Finding] {
	return func(ctx context.Context, doc source.Document) ([]check.Finding, error) {
		return check.Document(ctx, call, doc)
	}
}

// choice is the files to check.
type choice struct {
	files   []tree.File
	skipped tree.Skipped
	// scope tells the model what was chosen for it.
	scope string
	// absent says why paths that the model named led to nothing.
	absent []string
}

func choose(ctx context.Context, call *sdk.Call, paths []string) (choice, error) {
	if len(paths) > 0 {
		return collect(ctx, call, paths, true), nil
	}
	changed, err := call.Changed()
	if err != nil {
		return choice{}, fmt.Errorf("cannot tell what this turn changed (%w); give paths", err)
	}
	c := collect(ctx, call, slices.DeleteFunc(changed, func(name string) bool { return filledByTool(call, name) }), false)
	if c.scope = "Changed this turn: "; len(c.files) == 0 {
		c = collect(ctx, call, []string{""}, true)
		c.scope = "Workspace: "
	}
	return c, nil
}

// filledByTool reports whether a changed path belongs to git or a package manager.
// The host lists a project's own files one by one, and those folders whole.
func filledByTool(call *sdk.Call, name string) bool {
	_, info, err := tree.Stat(call, name)
	return path.Base(name) == ".git" || err == nil && info.IsDir()
}

// collect takes a missing path for a deleted file unless the paths must exist.
func collect(ctx context.Context, call *sdk.Call, paths []string, mustExist bool) (c choice) {
	for _, name := range paths {
		files, skipped, err := tree.Files(ctx, call, name)
		if err != nil && (mustExist || !errors.Is(err, fs.ErrNotExist)) {
			c.absent = append(c.absent, err.Error())
		}
		c.files = append(c.files, files...)
		c.skipped.Ignored = append(c.skipped.Ignored, skipped.Ignored...)
		c.skipped.Unreadable = append(c.skipped.Unreadable, skipped.Unreadable...)
		c.skipped.Special = append(c.skipped.Special, skipped.Special...)
		c.skipped.Hidden += skipped.Hidden
	}
	slices.SortFunc(c.files, func(a, b tree.File) int { return strings.Compare(a.Path, b.Path) })
	c.files = slices.Compact(c.files)
	return c
}

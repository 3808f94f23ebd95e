// Package read is the plugin that looks at files: Read, Glob and Grep.
package read

import (
	"context"

	"example.com/bulkhead/sdk"
)

// Plugin declares the tools.
func Plugin() sdk.Plugin {
	documents := new(shelf)
	return sdk.Plugin{
		Name:        "read",
		Version:     "1.0.0",
		Description: "Read, list and search files",
		Permissions: []sdk.Permission{sdk.Read},
		Tools: []sdk.Tool{
			sdk.NewTool(sdk.Spec{
				Name:        "Read",
				Description: "Read a file (text, Office, PDF, image) or list a folder. offset and limit count lines.",
				Short:       "Read a file or folder",
				ReadOnly:    true,
				Subject:     "file_path",
				Aliases: []string{
					"read_file", "view", "view_file", "open_file", "cat", "file_read",
					"ls", "list_dir", "list_directory", "list_files", "파일읽기",
				},
			}, func(ctx context.Context, call *sdk.Call, args readArgs) (sdk.Result, error) {
				return read(ctx, call, args, documents)
			}),
			sdk.NewTool(sdk.Spec{
				Name:        "Glob",
				Description: "Find files by name, such as *.go or src/**/*.{ts,tsx}.",
				Short:       "Find files by name",
				ReadOnly:    true,
				Subject:     "pattern",
				Aliases:     []string{"find", "find_files", "find_file", "find_by_name", "file_search", "glob_file_search"},
			}, glob),
			sdk.NewTool(sdk.Spec{
				Name:        "Grep",
				Description: "Find lines that match a regular expression. glob picks the files.",
				Short:       "Search file contents by regexp",
				ReadOnly:    true,
				Subject:     "pattern",
				Aliases:     []string{"search", "rg", "ripgrep", "grep_search", "search_files", "search_file_content", "search_code", "검색"},
			}, grep),
		},
	}
}

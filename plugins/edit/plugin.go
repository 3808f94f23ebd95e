// Package edit is the plugin that changes files: Write, Append and Edit.
package edit

import "example.com/bulkhead/sdk"

// Plugin declares the tools.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "edit",
		Version:     "1.0.0",
		Description: "Create and change files",
		Permissions: []sdk.Permission{sdk.Read, sdk.Write},
		Tools: []sdk.Tool{
			sdk.NewTool(sdk.Spec{
				Name:        "Write",
				Description: "Create or replace a file. Read a file before replacing it.",
				Short:       "Create or replace files",
				Subject:     "file_path",
				Aliases:     []string{"write_file", "write_to_file", "create_file", "create", "save_file", "file_write", "파일쓰기"},
			}, write),
			sdk.NewTool(sdk.Spec{
				Name:        "Append",
				Description: "Add text to the end of a file. Write long files in parts with it.",
				Short:       "Add to a file's end",
				Subject:     "file_path",
				Aliases:     []string{"append_file", "append_to_file", "file_append"},
			}, appendTo),
			sdk.NewTool(sdk.Spec{
				Name:        "Edit",
				Description: "Replace old_string, which must match once, with new_string.",
				Short:       "Replace text in files",
				Subject:     "file_path",
				Aliases: []string{
					"edit_file", "str_replace", "replace", "search_replace", "replace_in_file", "replace_string_in_file",
					"multi_edit", "file_edit", "파일수정",
				},
			}, edit),
		},
	}
}

// located is the argument that every tool and every item of a batch has.
type located struct {
	Path string `json:"file_path,omitempty" alias:"path,file,filePath,filename,file_name,target_file,absolute_path,경로,파일,파일경로"`
}

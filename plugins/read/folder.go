package read

import (
	"fmt"
	"os"
	"path"

	"example.com/bulkhead/plugins/internal/plural"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/tree"
)

// listFolder shows one level as it is, ignored entries included.
func listFolder(call *sdk.Call, folder tree.File, args readArgs) (sdk.Result, error) {
	entries, err := os.ReadDir(folder.Abs)
	if err != nil {
		return sdk.Result{}, err
	}
	if len(entries) == 0 {
		return sdk.Textf("[%s is an empty folder.]", folder.Path), nil
	}
	var names []string
	var skipped tree.Skipped
	for _, entry := range entries {
		switch {
		case call.Hides(path.Join(folder.Path, entry.Name())):
			skipped.Hidden++
		case entry.IsDir():
			names = append(names, entry.Name()+"/")
		default:
			names = append(names, entry.Name())
		}
	}
	out := newListing(call, within(pathRows(call), args.Limit))
	start := min(max(args.Offset, 1)-1, len(names))
	end := start + out.addAll(names[start:])
	note := fmt.Sprintf("Folder %s holds %s.", folder.Path, plural.Of(len(names), "item"))
	if end < len(names) {
		note += fmt.Sprintf(" More: offset=%d", end+1)
	}
	return out.result(note, skipped.String()), nil
}

package read

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/tree"
)

// placesNamed is how many files or folders a note on what was cut names.
const placesNamed = 5

type globArgs struct {
	Pattern string `json:"pattern" alias:"glob,glob_pattern,file_pattern,query,name,패턴"`
	Path    string `json:"path,omitempty" alias:"directory,dir,dir_path,folder,target_directory,경로,폴더"`
}

func glob(ctx context.Context, call *sdk.Call, args globArgs) (sdk.Result, error) {
	files, err := newSelection(call, args.Path, args.Pattern)
	if err != nil {
		return sdk.Result{}, tree.Suggest(ctx, call, err)
	}
	var (
		mu    sync.Mutex
		paths []string
	)
	skipped, err := files.walk(ctx, call, func(f tree.File) {
		mu.Lock()
		defer mu.Unlock()
		paths = append(paths, f.Path)
	})
	if err != nil {
		return sdk.Result{}, err
	}
	slices.Sort(paths)
	out := newListing(call, pathRows(call))
	var note string
	if rest := paths[out.addAll(paths):]; len(rest) > 0 {
		note = fmt.Sprintf("%d more, most in %s. Narrow the pattern or path.", len(rest), busiest(byFolder(rest, files.prefix)))
	} else if len(paths) == 0 {
		note = "No files match."
	}
	return out.result(note, skipped.String()), nil
}

// byFolder counts paths by the folder that follows prefix.
func byFolder(paths []string, prefix string) map[string]int {
	counts := map[string]int{}
	for _, p := range paths {
		below := strings.TrimPrefix(p, prefix)
		end := len(p) - len(below) + strings.IndexByte(below, '/') + 1
		counts[cmp.Or(p[:end], "./")]++
	}
	return counts
}

// busiest names the places with the highest counts: "src/ (12), docs/ (3)".
func busiest(counts map[string]int) string {
	places := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
	places = places[:min(len(places), placesNamed)]
	for i, place := range places {
		places[i] = fmt.Sprintf("%s (%d)", place, counts[place])
	}
	return strings.Join(places, ", ")
}

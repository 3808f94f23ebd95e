package read

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"example.com/bulkhead/plugins/internal/search"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/tree"
)

type grepArgs struct {
	Pattern    string `json:"pattern" alias:"query,regex,regexp,search,text,패턴,검색어"`
	Path       string `json:"path,omitempty" alias:"file_path,file,directory,dir,dir_path,folder,경로,폴더"`
	Glob       string `json:"glob,omitempty" alias:"include,include_pattern,file_pattern,files"`
	IgnoreCase bool   `json:"ignore_case,omitempty" alias:"-i,i,ignoreCase,case_insensitive,insensitive"`
}

// reading is one way to understand a pattern, and what to say if it is the one used.
type reading struct {
	pattern *search.Pattern
	note    string
}

func grep(ctx context.Context, call *sdk.Call, args grepArgs) (sdk.Result, error) {
	ways, err := readings(args)
	if err != nil {
		return sdk.Result{}, err
	}
	files, err := newSelection(call, args.Path, args.Glob)
	if err != nil {
		return sdk.Result{}, tree.Suggest(ctx, call, err)
	}
	var first sdk.Result
	for i, way := range ways {
		found := newFindings(call)
		skipped, err := files.walk(ctx, call, func(f tree.File) { found.search(ctx, way.pattern, f) })
		if err != nil {
			return sdk.Result{}, err
		}
		result := found.result(way.note, skipped)
		if len(found.counts) > 0 {
			return result, nil
		}
		if i == 0 {
			first = result
		}
	}
	return first, nil
}

// readings lists what a pattern may mean, likeliest first. A second search costs
// far less than the step in which a model would correct itself.
func readings(args grepArgs) ([]reading, error) {
	pattern := strings.TrimRight(args.Pattern, "\r\n")
	switch {
	case pattern == "":
		return nil, errors.New("pattern is empty; to list files, use Glob")
	case strings.Contains(pattern, "\n"):
		return nil, errors.New("pattern has several lines, but lines are matched one by one; search for one of them")
	}
	var ways []reading
	try := func(expression, note string) error {
		compiled, err := search.Compile(expression, args.IgnoreCase)
		if err == nil {
			ways = append(ways, reading{compiled, note})
		}
		return err
	}
	literal := regexp.QuoteMeta(pattern)
	var err error
	if invalid := try(pattern, ""); invalid != nil {
		err = try(literal, fmt.Sprintf("Not a valid regexp (%v), so it was searched as plain text.", invalid))
	} else if strings.ContainsAny(pattern, "([$+?") && !strings.Contains(pattern, `\`) {
		err = try(literal, "No match as a regexp; these match as plain text.")
	}
	if strings.Contains(pattern, `\|`) {
		// If this is not valid either, the readings above stand.
		_ = try(strings.ReplaceAll(pattern, `\|`, "|"), `\| was read as |.`)
	}
	return ways, err
}

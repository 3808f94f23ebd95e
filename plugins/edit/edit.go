package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"example.com/bulkhead/plugins/edit/patch"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
	"example.com/bulkhead/sdk/tree"
)

type editItem struct {
	located
	// Old and New are pointers so that a call which was cut short deletes nothing.
	Old *string `json:"old_string,omitempty" alias:"old_str,oldString,oldText,old_text,old,search,find,이전,기존내용"`
	New *string `json:"new_string,omitempty" alias:"new_str,newString,newText,new_text,new,replace,replacement,이후,새내용"`
	All bool    `json:"replace_all,omitempty" alias:"replaceAll,all,global"`
}

type editArgs struct {
	editItem
	Edits []editItem `json:"edits,omitempty" jsonschema:"several changes at once" alias:"changes,replacements"`
}

// items lists the edits, each with its file.
func (args editArgs) items() []editItem {
	items := args.Edits
	// Models fill unused arguments with empty strings, or say one edit in both places.
	repeats := func(item editItem) bool {
		return cmp.Or(item.Path, args.Path) == args.Path && reflect.DeepEqual(item.Old, args.Old) && reflect.DeepEqual(item.New, args.New)
	}
	first := len(items) == 0 || args.Old != nil && *args.Old != "" && !slices.ContainsFunc(items, repeats)
	if first {
		items = append([]editItem{args.editItem}, items...)
	}
	for i := range items {
		items[i].Path = cmp.Or(items[i].Path, args.Path)
		items[i].All = items[i].All || args.All && !first
	}
	return items
}

// edit applies the items file by file and writes each file once, so that checks
// and approvals see the finished change and not the steps towards it.
func edit(ctx context.Context, call *sdk.Call, args editArgs) (sdk.Result, error) {
	items := args.items()
	outcomes := make([]outcome, len(items))
	for _, group := range byFile(call, items) {
		first := items[group[0]]
		f, err := load(call, first.Path)
		if err == nil && f.missing != nil && !first.creates() {
			err = tree.Suggest(ctx, call, f.missing)
		}
		if err == nil {
			for _, i := range group {
				outcomes[i].text, outcomes[i].err = items[i].apply(f)
			}
			err = f.save(call, false)
		}
		for _, i := range group {
			outcomes[i].err = cmp.Or(outcomes[i].err, err)
		}
	}
	return report(call, withoutEcho(items, outcomes)), nil
}

// byFile groups the indexes of items that reach the same file, by any name.
func byFile(call *sdk.Call, items []editItem) (groups [][]int) {
	place := map[string]int{}
	for i, item := range items {
		// Loading the file will report any error.
		found, _, _ := tree.Stat(call, item.Path)
		key := cmp.Or(found.Abs, item.Path)
		if _, seen := place[key]; !seen {
			place[key], groups = len(groups), append(groups, nil)
		}
		groups[place[key]] = append(groups[place[key]], i)
	}
	return groups
}

// creates reports whether the item is how other agents' models start a new file.
func (item editItem) creates() bool {
	return item.Old != nil && *item.Old == "" && item.New != nil && *item.New != ""
}

func (item editItem) apply(f *file) (string, error) {
	before := f.text()
	switch {
	case item.Old == nil:
		return "", errors.New("old_string is missing; quote the text to replace")
	case item.New == nil:
		return "", errors.New(`new_string is missing; to delete the text, send ""`)
	case item.creates() && before == "":
		return fmt.Sprintf("Wrote %s (%s).", f.path, countLines(*item.New)), f.splice(text.Change{Text: *item.New})
	}
	result, err := patch.Replace(before, *item.Old, *item.New, item.All)
	if err != nil {
		return "", fmt.Errorf("%s: %w", f.path, err)
	}
	return fmt.Sprintf("Edited %s %s.", f.path, result), f.splice(result.Changes...)
}

package edit

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/bulkhead/plugins/edit/patch"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
)

type writeItem struct {
	located
	// Content is a pointer so that a call which was cut short empties no file.
	Content *string `json:"content,omitempty" alias:"contents,text,file_text,file_content,code,data,body,내용"`
}

type writeArgs struct {
	writeItem
	Files []writeItem `json:"files,omitempty" jsonschema:"several files at once"`
}

type appendArgs struct {
	Path    string  `json:"file_path" alias:"path,file,filePath,filename,file_name,target_file,경로,파일"`
	Content *string `json:"content" alias:"contents,text,file_text,code,data,내용"`
}

var errNoContent = errors.New("content is missing, so nothing was written")

func write(_ context.Context, call *sdk.Call, args writeArgs) (sdk.Result, error) {
	items := args.Files
	// Models fill unused arguments with empty strings.
	if len(items) == 0 || args.Content != nil && *args.Content != "" {
		items = append([]writeItem{args.writeItem}, items...)
	}
	outcomes, written := make([]outcome, len(items)), map[string]bool{}
	for i, item := range items {
		outcomes[i].text, outcomes[i].err = item.write(call, written)
	}
	return report(call, withoutEcho(items, outcomes)), nil
}

func (item writeItem) write(call *sdk.Call, written map[string]bool) (string, error) {
	f, err := load(call, item.Path)
	switch {
	case err != nil:
		return "", err
	case item.Content == nil:
		return "", fmt.Errorf("%s: %w", f.path, errNoContent)
	case written[f.path]:
		return "", fmt.Errorf("%s was just written by an earlier item; to add to it, use Append", f.path)
	}
	before, after := f.text(), *item.Content
	if len(f.encoding.BOM()) > 0 {
		after = strings.TrimPrefix(after, "\uFEFF")
	}
	if err := patch.CheckOmission(before, after); err != nil {
		return "", fmt.Errorf("%s: %w", f.path, err)
	}
	if err := f.splice(text.Change{End: len(before), Text: conform(after, before)}); err != nil {
		return "", err
	}
	if err := f.save(call, before != ""); err != nil {
		return "", err
	}
	written[f.path] = true
	switch {
	case f.unchanged():
		return f.path + " already has this content.", nil
	case f.missing != nil:
		return fmt.Sprintf("Created %s (%s).", f.path, countLines(after)), nil
	}
	return fmt.Sprintf("Replaced %s (%s).", f.path, countLines(after)), nil
}

func appendTo(_ context.Context, call *sdk.Call, args appendArgs) (sdk.Result, error) {
	if args.Content == nil || *args.Content == "" {
		return sdk.Result{}, errNoContent
	}
	f, err := load(call, args.Path)
	if err != nil {
		return sdk.Result{}, err
	}
	before := f.text()
	addition := conform(*args.Content, before)
	if err := f.splice(text.Change{Start: len(before), End: len(before), Text: addition}); err != nil {
		return sdk.Result{}, err
	}
	if err := f.save(call, false); err != nil {
		return sdk.Result{}, err
	}
	added := countLines(*args.Content)
	switch {
	case f.missing != nil:
		return sdk.Textf("Created %s (%s).", f.path, added), nil
	case before != "" && !strings.ContainsAny(before[len(before)-1:]+addition[:1], "\r\n"):
		return sdk.Textf("Added %s to %s, continuing its last line, which had no line end.", added, f.path), nil
	}
	return sdk.Textf("Added %s to %s.", added, f.path), nil
}

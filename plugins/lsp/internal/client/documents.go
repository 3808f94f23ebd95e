package client

import (
	"context"
	"errors"
	"time"
)

// Open hands the server a file's text, which counts in place of what is on disk
// until CloseAll. A file that is open already stays as it is.
func (c *Client) Open(path, language, text string) {
	if c.open[path] {
		return
	}
	c.open[path] = true
	c.version++
	c.update(func() { delete(c.published, path) })
	c.notify("textDocument/didOpen", object{"textDocument": object{"uri": uriOf(path), "languageId": language, "version": c.version, "text": text}})
}

// CloseAll sends the server back to the disk.
func (c *Client) CloseAll() {
	for path := range c.open {
		c.notify("textDocument/didClose", document(path))
	}
	clear(c.open)
}

// Report tells the server of files that have changed on disk.
func (c *Client) Report(changes map[string]Change) {
	var events []object
	for path, change := range changes {
		events = append(events, object{"uri": uriOf(path), "type": change})
	}
	if len(events) > 0 {
		c.notify("workspace/didChangeWatchedFiles", object{"changes": events})
	}
}

// Definitions returns where the name at a location is defined.
func (c *Client) Definitions(ctx context.Context, at Location) ([]Location, error) {
	var found oneOrMany[Location]
	err := c.request(ctx, "textDocument/definition", point(at), &found)
	return found, err
}

// References returns the uses of the name at a location.
func (c *Client) References(ctx context.Context, at Location) (found []Location, err error) {
	params := point(at)
	params["workDoneToken"] = ownWork
	params["context"] = object{"includeDeclaration": false}
	err = c.request(ctx, "textDocument/references", params, &found)
	return found, err
}

// Symbols returns the declarations in a file.
func (c *Client) Symbols(ctx context.Context, path string) (found []Symbol, err error) {
	err = c.request(ctx, "textDocument/documentSymbol", document(path), &found)
	return found, err
}

// Hover returns the signature and comment of the name at a location, or "".
func (c *Client) Hover(ctx context.Context, at Location) string {
	var hover struct{ Contents struct{ Value string } }
	_ = c.request(ctx, "textDocument/hover", point(at), &hover)
	return hover.Contents.Value
}

// Diagnose returns what would be wrong with a file if it held text.
func (c *Client) Diagnose(ctx context.Context, path, language, text string) ([]Diagnostic, error) {
	if c.open[path] {
		c.version++
		c.update(func() { delete(c.published, path) })
		c.notify("textDocument/didChange", object{
			"textDocument": object{"uri": uriOf(path), "version": c.version}, "contentChanges": []object{{"text": text}},
		})
	}
	c.Open(path, language, text)
	for {
		var pulls bool
		var pushed publication
		err := c.until(ctx, func() bool {
			pulls, pushed = c.pulls, c.published[path]
			return pulls || pushed.Version == c.version || pushed.Version == 0 && !pushed.time.IsZero()
		})
		switch {
		case err != nil:
			return nil, err
		case pulls:
			var report struct{ Items []Diagnostic }
			err := c.request(ctx, "textDocument/diagnostic", document(path), &report)
			return report.Items, err
		case pushed.Version == c.version:
			return pushed.Diagnostics, nil
		}
		if last, err := c.isLast(ctx, path, pushed); last || err != nil {
			return pushed.Diagnostics, err
		}
	}
}

// isLast waits a little for more: a server that names no version sends its findings
// in stages, and does not say which is the last.
func (c *Client) isLast(ctx context.Context, path string, pushed publication) (bool, error) {
	const lull = 700 * time.Millisecond
	brief, cancel := context.WithDeadline(ctx, pushed.time.Add(lull))
	defer cancel()
	err := c.until(brief, func() bool { return !c.published[path].time.Equal(pushed.time) })
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return true, nil
	}
	return false, err
}

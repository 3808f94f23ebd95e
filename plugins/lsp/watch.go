package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/plugins/lsp/internal/client"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
	"example.com/bulkhead/sdk/tree"
)

const (
	maxErrors = 8
	// rest is how long writes go unchecked after one that waited in vain, so that
	// many files written at once pay for a cold server only once.
	rest = 5 * time.Second
	// glance is long enough to hear that a server has finished indexing meanwhile.
	glance = 200 * time.Millisecond
	// maxFailures in a row end the checks, until a question gets an answer.
	maxFailures = 2
)

// checks is how the checks after writes have been going.
type checks struct {
	failures int
	// firstMiss and lastMiss bound the current run of checks that ran out of time.
	firstMiss, lastMiss time.Time
}

// afterWrite reports the errors that a write brought into a file.
func (all servers) afterWrite(ctx context.Context, call *sdk.Call, written sdk.Written) (string, error) {
	timeout, wait, err := patience(call)
	s := all.covering(written.Path)
	if err != nil || wait == 0 || s == nil {
		return "", err
	}
	after, ok := source.LoadWritten(call, written)
	if !ok {
		return "", nil
	}
	limited, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	p, err := survey(limited, call)
	if err == nil && !slices.ContainsFunc(p.files, func(f tree.File) bool { return s.marks(f.Path) }) {
		return "", nil
	}
	unchecked := "[Not checked for type errors: %v.]"
	release, err := s.take(ctx, limited, call)
	if err != nil {
		return fmt.Sprintf(unchecked, s.name+" is still at work"), nil
	}
	defer release()
	if s.checks.failures >= maxFailures {
		return "", nil
	}
	report, err := s.check(limited, call, p, after, written, timeout)
	if err != nil {
		return fmt.Sprintf(unchecked, err), nil
	}
	return report, nil
}

func (s *server) check(ctx context.Context, call *sdk.Call, p project, after source.Document, written sdk.Written, timeout time.Duration) (string, error) {
	if time.Since(s.checks.lastMiss) < rest {
		return "", fmt.Errorf("%s is still at work", s.name)
	}
	if err := s.start(call, p); err != nil {
		// Asking the person again at every write would be worse than no check.
		if s.checks.failures = maxFailures; errors.Is(err, errAbsent) {
			return "", nil
		}
		return "", err
	}
	found, err := s.introduced(ctx, p, after, written)
	switch {
	case err == nil:
		s.checks = checks{}
		return describe(after, found), nil
	case errors.As(err, new(client.Refusal)):
		return "", nil // The file is in no package or project that the server knows.
	case !errors.Is(err, context.DeadlineExceeded):
		s.checks.failures++
		return "", s.explain(err, false, 0)
	}
	if s.checks.lastMiss = time.Now(); s.checks.firstMiss.IsZero() || s.client.State().Heard.After(s.checks.firstMiss) {
		s.checks.firstMiss = s.checks.lastMiss
	}
	return "", s.explain(err, time.Since(s.checks.firstMiss) > timeout, timeout)
}

// introduced has the server judge the file with and without the write, so that what
// was wrong before, or went wrong for another reason, is not blamed on it.
func (s *server) introduced(ctx context.Context, p project, after source.Document, written sdk.Written) ([]client.Diagnostic, error) {
	if err := ctx.Err(); err != nil {
		return nil, err // The list of files may be incomplete.
	}
	if err := s.catchUp(ctx, p); err != nil {
		return nil, err
	}
	indexed := ctx
	if !s.checks.firstMiss.IsZero() {
		var cancel func()
		indexed, cancel = context.WithTimeout(ctx, glance)
		defer cancel()
	}
	if err := s.client.Idle(indexed); err != nil {
		return nil, err
	}
	found, err := s.errorsIn(ctx, after)
	// What follows from a syntax error is noise, and the verify plugin names the error itself.
	if err != nil || len(found) == 0 || slices.ContainsFunc(found, s.syntax) {
		return nil, err
	}
	before, err := source.Decode(after.File, written.Before)
	if written.Created || err != nil {
		return found, nil
	}
	old, err := s.errorsIn(ctx, before)
	known := map[string]int{}
	for _, key := range identify(before, old) {
		known[key]++
	}
	var added []client.Diagnostic
	for i, key := range identify(after, found) {
		if known[key]--; known[key] < 0 {
			added = append(added, found[i])
		}
	}
	return added, err
}

func (s *server) errorsIn(ctx context.Context, doc source.Document) ([]client.Diagnostic, error) {
	found, err := s.client.Diagnose(ctx, doc.Abs, s.language(doc.Path), plain(doc))
	return slices.DeleteFunc(found, func(d client.Diagnostic) bool { return !d.IsError() }), err
}

// identify names each error in a way that survives the moving of lines.
func identify(doc source.Document, found []client.Diagnostic) (keys []string) {
	lines := doc.Lines()
	for _, d := range found {
		message := strings.Map(func(r rune) rune {
			if r >= '0' && r <= '9' {
				return -1
			}
			return r
		}, d.Message)
		keys = append(keys, message+"\n"+lineAt(lines, d.Range.Start.Line))
	}
	return keys
}

func describe(doc source.Document, found []client.Diagnostic) string {
	slices.SortStableFunc(found, func(a, b client.Diagnostic) int { return a.Range.Start.Line - b.Range.Start.Line })
	var lines []string
	for _, d := range found[:min(len(found), maxErrors)] {
		message := text.Clip(strings.Join(strings.Fields(d.Message), " "), maxLine)
		lines = append(lines, fmt.Sprintf("%s:%d: error: %s", source.Name(doc.Path), d.Range.Start.Line+1, message))
	}
	if len(found) > maxErrors {
		lines = append(lines, fmt.Sprintf("[and %d more]", len(found)-maxErrors))
	}
	return strings.Join(lines, "\n")
}

package server

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"example.com/bulkhead/host/model/wire"
)

const (
	// maxRetries is for a busy or failing server. The waits between them add up to about 16 s.
	maxRetries = 5
	// maxResamples is for replies that were begun and lost, each of which may have taken minutes.
	maxResamples = 2
	firstWait    = 500 * time.Millisecond
	// longestWait is the longest Retry-After that is sat out. Beyond it the user decides.
	longestWait = 5 * time.Minute

	loadingPoll = 500 * time.Millisecond
	loadingNote = "the server is loading the model"
)

// refusal is a failure that came as an HTTP response.
type refusal struct {
	*wire.Failure
	header http.Header
}

func (r *refusal) Unwrap() error { return r.Failure }

func headerOf(err error) http.Header {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.header
	}
	return nil
}

// attempts counts what has been tried for one request.
type attempts struct {
	began              time.Time
	retries, resamples int
	renewedKey         bool
}

// nextTry says why a request should be sent again, and after how long. With no reason, it should not be.
func (c *client) nextTry(ctx context.Context, sent state, err error, tries *attempts) (why string, wait time.Duration) {
	failure, reported := errors.AsType[*wire.Failure](err)
	if !reported {
		return tries.afterBreak(err)
	}
	if how := c.adapt(sent, failure); how != "" {
		return "the server refused the request's form; " + how, 0
	}
	switch {
	case failure.Status == http.StatusUnauthorized && c.settings.APIKeyCommand != "" && !tries.renewedKey:
		tries.renewedKey = true
		if err := c.renewKey(ctx); err != nil {
			c.log.Warn("cannot renew the key", "error", err)
			return "", 0
		}
		return "the key was refused; trying a fresh one", 0
	case failure.Status == http.StatusServiceUnavailable && mentions(failure.Message, "loading") && time.Since(tries.began) < c.limits().first:
		return loadingNote, 4 * loadingPoll
	case isSlip(failure):
		return tries.resample("the server could not read the model's call")
	case !isPassing(failure, headerOf(err)):
		return "", 0
	}
	return tries.retry(c.redact(failure.Message), headerOf(err))
}

func (a *attempts) afterBreak(err error) (string, time.Duration) {
	if _, silent := errors.AsType[*silence](err); silent || isTLSError(err) {
		return "", 0
	}
	if isDialError(err) {
		return a.retry("the server cannot be reached", nil)
	}
	return a.resample("the reply broke off")
}

func (a *attempts) resample(why string) (string, time.Duration) {
	if a.resamples++; a.resamples > maxResamples {
		return "", 0
	}
	return why + "; asking again", 0
}

func (a *attempts) retry(why string, header http.Header) (string, time.Duration) {
	wait, told := retryAfter(header)
	if !told {
		wait = firstWait << a.retries
		wait += rand.N(wait / 4) // So that workers do not all come back at once.
	}
	if a.retries++; a.retries > maxRetries || wait > longestWait {
		return "", 0
	}
	return fmt.Sprintf("%s; trying again in %s", why, wait.Round(100*time.Millisecond)), wait
}

// isSlip recognises a server that failed to parse what its own model wrote. Another sample may do.
func isSlip(failure *wire.Failure) bool {
	return mentions(failure.Body, "error parsing tool call", "failed to parse input", "failed to parse tool call",
		"tool_use_failed", "xml syntax error", "invalid diff", "does not match the expected")
}

// isAboutRequest rules out errors whose words would mislead: a rate limit speaks
// of tokens, and a slip quotes whatever the model wrote.
func isAboutRequest(failure *wire.Failure) bool {
	return failure.Status != http.StatusTooManyRequests && !isSlip(failure)
}

// isPassing reports whether the same request may succeed later.
func isPassing(failure *wire.Failure, header http.Header) bool {
	if told := header.Get("X-Should-Retry"); told != "" {
		return told == "true"
	}
	if isTemplateError(failure) || mentions(failure.Body, "insufficient_quota", "invalid_request_error", "more system memory", "unexpected endpoint") {
		return false
	}
	switch failure.Status {
	case 0, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	}
	return failure.Status >= 500 && failure.Status != http.StatusNotImplemented
}

func isTemplateError(failure *wire.Failure) bool {
	return mentions(failure.Body, "jinja", "template", "raise_exception", "must alternate", "no user query")
}

func retryAfter(header http.Header) (wait time.Duration, told bool) {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(wait, 0), true
	}
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second)), true
	}
	date, err := http.ParseTime(value)
	return max(time.Until(date), 0), err == nil
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err()
}

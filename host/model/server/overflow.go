package server

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/model/wire"
)

// asOverflow recognises each server's way of saying that a request was too long.
func asOverflow(err error) *model.OverflowError {
	failure, ok := errors.AsType[*wire.Failure](err)
	if !ok || !isAboutRequest(failure) {
		return nil
	}
	if failure.Status != http.StatusRequestEntityTooLarge && !mentions(failure.Body,
		"exceed_context_size", "exceeds the available context", "context_length_exceeded", "contextwindowexceeded",
		"maximum context length", "than the context length", "exceeds the context", "exceed context limit",
		"prompt is too long", "maximum model length", "tokens to keep from the initial prompt", "n_keep", "context length of only",
		"exceeds the maximum number of tokens") {
		return nil
	}
	return &model.OverflowError{
		Detail: failure.Message,
		Window: findNumber(failure.Body, `n_ctx\W+(\d+)`, `context size \((\d+)`, `maximum context length is (?:only )?(\d+)`,
			`maximum model length of (\d+)`, `configured limit of (\d+)`, `only (\d+) tokens`, `(?:>|u003e) (\d+)`, `tokens allowed \((\d+)`),
		Prompt: findNumber(failure.Body, `n_prompt_tokens\W+(\d+)`, `request \((\d+) tokens`, `n_keep\W+(\d+)`, `resulted in (\d+)`,
			`\((\d+) in the messages`, `requested about (\d+)`, `keep the first (\d+)`, `too long: (\d+)`, `context limit: (\d+)`, `token count \((\d+)`),
	}
}

// findNumber returns what the first matching pattern captures, or zero.
func findNumber(text string, patterns ...string) int {
	for _, pattern := range patterns {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
			n, _ := strconv.Atoi(match[1]) // Out of range is as good as no limit.
			return n
		}
	}
	return 0
}

// checkCount compares the server's count with the prompt. Far too low a count
// proves a silent cut if it is the size of a window, or comes from Ollama. From
// elsewhere it is only suspect, since some servers leave cached tokens out.
func checkCount(server string, request model.Request, reported int) (cut *model.OverflowError, warning string) {
	words := countWords(request.System)
	for _, message := range request.Messages {
		words += countWords(message.Text)
	}
	if reported <= 0 || words <= reported+reported/4 {
		return nil, ""
	}
	detail := fmt.Sprintf("the server counted only %d tokens in a prompt of %d words", reported, words)
	switch window := (reported + 2) &^ 1023; {
	case server == ollama:
		return &model.OverflowError{Detail: detail}, ""
	case window >= 2048 && window&(window-1) == 0 && reported <= window:
		return &model.OverflowError{Window: window, Detail: detail}, ""
	}
	return nil, detail + ", so it may be cutting prompts short; set --ctx to its real window"
}

// countWords counts runs of letters and digits, nearly all of which are a token or more.
func countWords(text string) (words int) {
	for range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		words++
	}
	return words
}

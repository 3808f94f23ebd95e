package wire

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// ErrUnfinished means that a stream ended before the server said that the reply had.
var ErrUnfinished = errors.New("the stream ended early")

// Failure is an error that a server reported, as a response or inside a stream.
type Failure struct {
	// Status is the HTTP status, or the code given in a stream; zero if neither.
	Status int
	// Message is for people: one line, of bounded length.
	Message string
	// Body is all that the server sent.
	Body string
}

// NewFailure finds the message in any of the servers' error shapes.
func NewFailure(status int, body string) *Failure {
	message := body
	for _, path := range []string{"error.message", "error", "message", "detail"} {
		if found := gjson.Get(body, path); found.Str != "" {
			message = found.Str
			break
		}
	}
	if code := int(gjson.Get(body, "error.code").Int()); status == 0 && http.StatusText(code) != "" {
		status = code
	}
	message = strings.Join(strings.Fields(message), " ")
	if letters := []rune(message); len(letters) > 400 {
		message = string(letters[:400]) + "…"
	}
	return &Failure{status, cmp.Or(message, http.StatusText(status)), body}
}

func (f *Failure) Error() string { return f.Message }

func errFiltered() error {
	return NewFailure(http.StatusBadRequest, "the server's content filter stopped the reply; word the request differently")
}

package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/bulkhead/host/model/wire"
)

// ModelError means that the server lacks the chosen model or, with none chosen, does not have exactly one.
type ModelError struct {
	URL, Server string
	// Model is the chosen model, if any.
	Model     string
	Available []string
}

// maxNamed keeps a gateway's hundreds of models from filling the screen.
const maxNamed = 12

func (e *ModelError) Error() string {
	problem := fmt.Sprintf("the server at %s has no model %q", e.URL, e.Model)
	if e.Model == "" {
		problem = "no model is chosen for the server at " + e.URL
	}
	named := strings.Join(e.Available[:min(len(e.Available), maxNamed)], ", ")
	if more := len(e.Available) - maxNamed; more > 0 {
		named += fmt.Sprintf(" and %d more (`bulkhead setup` lists them)", more)
	}
	switch {
	case e.Server == ollama && named == "":
		return problem + "; it has none yet, so get one with `ollama pull NAME`"
	case e.Server == ollama && e.Model != "":
		return problem + "; get it with `ollama pull`, or set --model to one of: " + named
	case named == "":
		return problem + ", and it lists none; check the url, and set --model"
	}
	return problem + "; set --model to one of: " + named
}

// explain turns an error into one that names the cause and the fix.
func (c *client) explain(ctx context.Context, err error) error {
	if failure, ok := errors.AsType[*wire.Failure](err); ok {
		return c.explainFailure(ctx, failure, headerOf(err))
	}
	_, silent := errors.AsType[*silence](err)
	_, aboutModel := errors.AsType[*ModelError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unanswered := errors.AsType[*unreachable](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case silent || aboutModel:
		return err
	case untrusted:
		return fmt.Errorf("cannot trust the server at %s (%w); if it has a private CA, set ca_file to that certificate", c, err)
	case isTLSError(err):
		return fmt.Errorf("the server at %s does not speak TLS; begin the url with http://", c)
	case mentions(err.Error(), "proxyconnect"):
		return fmt.Errorf("cannot reach the proxy (%w); check the proxy setting and HTTPS_PROXY", err)
	case isDialError(err):
		return fmt.Errorf("cannot reach a model server at %s (%w); start it, or find a running one with `bulkhead scan`", c, err)
	case unanswered:
		return fmt.Errorf("the server at %s did not answer (%w); check its log and the url", c, err)
	}
	return fmt.Errorf("the reply from %s broke off (%s); check the server's log, then try again", c, c.redact(err.Error()))
}

func (c *client) explainFailure(ctx context.Context, failure *wire.Failure, header http.Header) error {
	said := c.redact(failure.Message)
	wait, _ := retryAfter(header)
	switch status := failure.Status; {
	case status == http.StatusUnauthorized && c.currentKey() == "":
		return fmt.Errorf("the server at %s needs an API key (%s); set %s, api_key_env or api_key_command", c, said, KeyVariable)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("the server at %s refused access (%s); check the API key from %s", c, said, keySource(c.settings))
	case status/100 == 3:
		target, _, _ := strings.Cut(header.Get("Location"), "?")
		return fmt.Errorf("the server at %s redirects to %q, and nothing is sent to another address; if you trust it, make it the url", c, target)
	case status == http.StatusTooManyRequests && wait > longestWait:
		return fmt.Errorf("the server is limiting requests (%s); try again in %s", said, wait.Round(time.Second))
	case status == http.StatusTooManyRequests || status == http.StatusPaymentRequired:
		return fmt.Errorf("the server is limiting requests (%s); check the account's quota, or try again later", said)
	case isSlip(failure):
		return fmt.Errorf("the server could not read the model's tool calls (%s); try again, or set tool_calls = %q", said, promptTools)
	case isTemplateError(failure) || mentions(said, "grammar", "schema conversion"):
		return fmt.Errorf("the server cannot turn this request into a prompt (%s); set tool_calls = %q, or give it another chat template", said, promptTools)
	}
	if err := c.wrongModel(ctx, failure); err != nil {
		return err
	}
	if s := failure.Status; s == http.StatusOK || s == http.StatusNotFound || s == http.StatusMethodNotAllowed || mentions(said, "unexpected endpoint") {
		return fmt.Errorf("%s does not serve the %s API (%.100s); check the url and the api setting", c, c.current().api.Name, said)
	}
	return fmt.Errorf("the model server failed: %s; its log may say more", said)
}

// wrongModel checks the model's name only now, because many servers answer to names that they do not list.
func (c *client) wrongModel(ctx context.Context, failure *wire.Failure) error {
	if !mentions(failure.Body, "model", "deployment") || !mentions(failure.Body, "not found", "not_found", "not exist", "invalid model", "not a valid", "unknown model") {
		return nil
	}
	s := c.survey(ctx, c.model)
	if slices.Contains(s.models(), c.model) {
		return nil
	}
	return &ModelError{c.String(), s.server, c.model, s.models()}
}

func isDialError(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && (op.Op == "dial" || op.Op == "proxyconnect")
}

func isTLSError(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	return untrusted || plain || errors.Is(err, http.ErrSchemeMismatch)
}

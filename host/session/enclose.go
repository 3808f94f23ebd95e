package session

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/event"
	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/prompt"
	"example.com/bulkhead/host/tokens"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/paths"
	"example.com/bulkhead/sdk/text"
)

// Enclosure is a file or an image that comes with a request.
type Enclosure struct {
	// Name is what the model knows it by, and Path the file that it is from, if any.
	Name, Path string
	// Content is nil for a link, which is read under the rules for tools.
	Content []byte
}

// Enclose adds what an editor sent to a request. One that cannot be added is left
// out with a notice, since editors also send what merely is open.
func (s *Session) Enclose(ctx context.Context, input *agent.Input, enclosures []Enclosure) error {
	return s.encloseAll(ctx, input, enclosures, func(name string, err error) error {
		s.emit(event.Event{Type: event.Notice, Text: s.Secrets.Mask(fmt.Sprintf("%s is not attached: %v.", name, err))})
		return nil
	})
}

// encloseAll goes on past an enclosure that fails, unless failed returns an error.
func (s *Session) encloseAll(ctx context.Context, input *agent.Input, enclosures []Enclosure, failed func(name string, err error) error) error {
	if len(enclosures) == 0 {
		return nil
	}
	// If the model cannot be reached, the turn says so, and saves the request.
	connected, err := s.link(ctx, s.Server())
	vision := err != nil || connected.client.Info().Vision
	s.learnSecrets()
	for _, e := range enclosures {
		if err := s.enclose(input, e, vision, prompt.ResultLimit(s.window(), len(enclosures))); err != nil {
			if err = failed(e.Name, err); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Session) enclose(input *agent.Input, e Enclosure, vision bool, limit int) (err error) {
	if e.Content == nil {
		if e.Content, err = s.contentOf(e.Path); err != nil {
			return err
		}
	} else if abs, err := paths.Resolve(s.Root.Dir(), e.Path); err == nil && e.Path != "" {
		if rel, ok := paths.Within(s.Root.Dir(), abs); ok && s.gate.Hides(rel) {
			return errHidden
		}
	}
	kind := http.DetectContentType(e.Content)
	if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		if !vision {
			return errors.New("this model cannot see images")
		}
		input.Images = append(input.Images, model.Image{MediaType: kind, Data: e.Content})
		return nil
	}
	decoded, _, err := text.Decode(e.Content)
	if err != nil || kind == "application/pdf" {
		return errors.New("it is neither text nor an image; name it without the @, and the model can read it with a tool")
	}
	// Masking comes first, since half of a secret is not recognised.
	whole := s.Secrets.Mask(strings.ReplaceAll(decoded, "\r\n", "\n"))
	shown := tokens.Cut(whole, limit, tokens.Text)
	if shown != whole {
		s.emit(event.Event{Type: event.Notice, Text: e.Name + " is too long for the window, so the model gets only its start and end."})
	} else if rel, err := s.Root.Resolve(e.Path); err == nil && e.Path != "" {
		input.Seen = append(input.Seen, history.Seen{Path: rel, Hash: sdk.Hash(e.Content)})
	}
	input.Attached = strings.TrimSpace(fmt.Sprintf("%s\n\n<attached path=%q>\n%s\n</attached>", input.Attached, e.Name, strings.TrimRight(shown, "\n")))
	return nil
}

package acp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"unicode"

	wire "github.com/coder/acp-go-sdk"

	"example.com/bulkhead/host/session"
	"example.com/bulkhead/sdk/paths"
)

// read parts a prompt into the person's words and what comes with them. Editors cut a
// sentence at each mention, so a resource's name takes its place in the words.
func (t *thread) read(blocks []wire.ContentBlock) (words string, enclosed []session.Enclosure, err error) {
	var text strings.Builder
	spaced := true
	for _, block := range blocks {
		piece, enclosure, err := t.readBlock(block)
		if err != nil {
			return "", nil, err
		}
		if enclosure != nil {
			enclosed = append(enclosed, *enclosure)
		}
		if !spaced && strings.TrimLeftFunc(piece, unicode.IsSpace) == piece {
			text.WriteByte(' ')
		}
		text.WriteString(piece)
		spaced = strings.TrimRightFunc(piece, unicode.IsSpace) != piece
	}
	if words = strings.TrimSpace(text.String()); words == "" {
		return "", nil, errors.New("the prompt is empty; say what to do")
	}
	return words, enclosed, nil
}

func (t *thread) readBlock(block wire.ContentBlock) (piece string, _ *session.Enclosure, err error) {
	var e session.Enclosure
	switch {
	case block.Text != nil:
		return block.Text.Text, nil, nil
	case block.ResourceLink != nil:
		// A link to anything but a whole file is for the model to follow.
		if e = t.named(block.ResourceLink.Uri); e.Name != e.Path {
			return e.Name, nil, nil
		}
	case block.Image != nil:
		e.Name = "[image]"
		e.Content, err = base64.StdEncoding.DecodeString(block.Image.Data)
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		resource := block.Resource.Resource.TextResourceContents
		e = t.named(resource.Uri)
		e.Content = []byte(resource.Text)
	case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
		resource := block.Resource.Resource.BlobResourceContents
		e = t.named(resource.Uri)
		e.Content, err = base64.StdEncoding.DecodeString(resource.Blob)
	default:
		return "", nil, errors.New("a prompt can hold only text, files and images")
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot attach %s: it is not base64: %w", e.Name, err)
	}
	return e.Name, &e, nil
}

// named calls a file by its path from the workspace, and anything else by its URI.
func (t *thread) named(uri string) session.Enclosure {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Path == "" {
		return session.Enclosure{Name: cmp.Or(uri, "[attachment]")}
	}
	path := filepath.FromSlash(u.Path)
	if filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	if rel, ok := paths.Within(t.cwd, path); ok {
		path = rel
	}
	if u.Fragment != "" {
		return session.Enclosure{Name: path + "#" + u.Fragment, Path: path}
	}
	return session.Enclosure{Name: path, Path: path}
}

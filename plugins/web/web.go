// Package web gives the model a page as Markdown. The host makes the request.
package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/net/html/charset"

	"example.com/bulkhead/plugins/internal/paging"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
)

// Bounds on a page that never ends.
const (
	maxPage     = 8 << 20
	readTimeout = 30 * time.Second
)

// Plugin offers WebFetch, unless Bulkhead is offline.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "web",
		Version:     "1.0.0",
		Description: "Reads web pages",
		Permissions: []sdk.Permission{sdk.Fetch},
		Tools: []sdk.Tool{sdk.NewTool(sdk.Spec{
			Name:        "WebFetch",
			Description: "Read a web page as Markdown, from its #section if the URL names one.",
			Short:       "Read a web page",
			Aliases:     []string{"fetch", "fetch_url", "read_url", "open_url", "browse"},
			Subject:     "url",
			ReadOnly:    true,
			When:        []sdk.Condition{{Needs: []sdk.Need{sdk.NeedNetwork}}},
		}, fetch)},
	}
}

type fetchArgs struct {
	URL string `json:"url" alias:"uri,link,address,주소"`
}

func fetch(_ context.Context, call *sdk.Call, args fetchArgs) (sdk.Result, error) {
	address, fragment, _ := strings.Cut(strings.TrimSpace(args.URL), "#")
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	response, err := call.Fetch(sdk.Request{URL: address, Headers: map[string]string{"Accept": "text/markdown, text/html;q=0.9, */*;q=0.5"}})
	if err != nil {
		return sdk.Result{}, err
	}
	content, incomplete, err := download(call, response.Body)
	if err != nil {
		return sdk.Result{}, fmt.Errorf("%s broke off: %w", address, err)
	}
	page, start, err := render(response, content, fragment)
	if response.Status >= http.StatusBadRequest {
		return sdk.Result{}, fmt.Errorf("%s answered %d %s. %.300s", address, response.Status, http.StatusText(response.Status), page)
	} else if err != nil {
		return sdk.Result{}, fmt.Errorf("%s %w", address, err)
	}
	limit := min(call.Budget.Scale(400, 4000, 120_000), call.Budget.Bytes-len(incomplete))
	piece, err := paging.Piece(page, address, fragment, start, limit)
	return sdk.Result{Text: piece + incomplete}, err
}

// download returns a body, or as much as the bounds allow with a note that says so.
func download(call *sdk.Call, pipe sdk.PipeID) (content []byte, incomplete string, err error) {
	body := call.Open(pipe, time.Now().Add(readTimeout))
	defer body.Close()
	content, err = io.ReadAll(io.LimitReader(body, maxPage+1))
	switch {
	case len(content) > maxPage:
		return content[:maxPage], fmt.Sprintf("\n[The page goes on past %d MiB; the rest was not read.]", maxPage>>20), nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return content, fmt.Sprintf("\n[The page had not ended after %s; the rest was not read.]", readTimeout), nil
	}
	return content, "", err
}

// render returns a response as text, and where in it the fragment's section starts.
func render(response sdk.Response, content []byte, fragment string) (page string, start int, err error) {
	kind := response.Headers["content-type"]
	if kind == "" {
		kind = http.DetectContentType(content)
	}
	page, detected, err := text.Decode(content)
	if err != nil || bytes.HasPrefix(content, []byte("%PDF-")) {
		return "", 0, fmt.Errorf("is %s, not text; to read it, download it into the project with a command", kind)
	}
	// Only a header is certain. What a <meta> tag says still beats a guess, but Windows-1252 is also the answer when there is none.
	if declared, name, certain := charset.DetermineEncoding(content, kind); certain || !detected.IsUTF8() && name != "windows-1252" {
		if decoded, err := declared.NewDecoder().Bytes(content); err == nil {
			page = strings.TrimPrefix(string(decoded), "\ufeff")
		}
	}
	if strings.Contains(strings.ToLower(kind), "html") {
		base, _ := url.Parse(response.URL)
		if page, start, err = markdown(page, base, fragment); err != nil {
			return "", 0, fmt.Errorf("cannot be read as HTML: %w", err)
		}
	}
	if strings.TrimSpace(page) == "" {
		return "", 0, errors.New("has no text; it may need a browser to run its scripts")
	}
	return page, start, nil
}

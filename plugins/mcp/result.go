package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/text"
)

const (
	maxImages = 4
	// maxImageBytes is for all of a result's images together.
	maxImageBytes = 3 << 20
)

// presenter gathers what a model can use of a result, and names the rest.
type presenter struct {
	vision bool
	parts  []string
	images []sdk.Image
	// binary counts the bytes of all that is not text, shown or not.
	binary int
}

func present(result *mcp.CallToolResult, budget sdk.Budget) sdk.Result {
	p := presenter{vision: budget.Vision}
	for _, content := range result.Content {
		p.add(content)
	}
	said := strings.Join(p.parts, "\n")
	// Most servers say the same twice, and some give only a summary as text.
	if result.StructuredContent != nil {
		var structured strings.Builder
		encoder := json.NewEncoder(&structured)
		encoder.SetEscapeHTML(false)
		if encoder.Encode(result.StructuredContent) == nil && p.binary == 0 && !repeats(said, result.StructuredContent) {
			said = strings.TrimSpace(said + "\n" + structured.String())
		}
	}
	const cut = "\n[%d more bytes were left out; ask the tool for less.]"
	if len(said) > budget.Bytes {
		kept := text.Prefix(said, max(0, budget.Bytes-2*len(cut)))
		said = kept + fmt.Sprintf(cut, len(said)-len(kept))
	}
	return sdk.Result{Text: said, Failed: result.IsError, Images: p.images}
}

// repeats reports whether text is a value as JSON, or is the one thing in it.
func repeats(said string, value any) bool {
	var decoded any
	isJSON := json.Unmarshal([]byte(said), &decoded) == nil
	same := func(v any) bool { return v == said || isJSON && reflect.DeepEqual(v, decoded) }
	fields, _ := value.(map[string]any)
	return same(value) || len(fields) == 1 && slices.ContainsFunc(slices.Collect(maps.Values(fields)), same)
}

func (p *presenter) add(content mcp.Content) {
	switch c := content.(type) {
	case *mcp.TextContent:
		p.parts = append(p.parts, c.Text)
	case *mcp.ImageContent:
		p.addBytes(c.MIMEType, c.Data)
	case *mcp.AudioContent:
		p.addBytes(c.MIMEType, c.Data)
	case *mcp.ResourceLink:
		p.parts = append(p.parts, strings.TrimSpace(fmt.Sprintf("[Link: %s] %s %s", c.URI, c.Name, c.Description)))
	case *mcp.EmbeddedResource:
		if r := c.Resource; r != nil {
			p.parts = append(p.parts, strings.TrimSuffix(fmt.Sprintf("[%s]\n%s", r.URI, r.Text), "\n"))
			if len(r.Blob) > 0 {
				p.addBytes(r.MIMEType, r.Blob)
			}
		}
	}
}

// addBytes goes by the content: a model server rejects the whole request over an
// image that is not what it claims to be.
func (p *presenter) addBytes(claimed string, data []byte) {
	kind, why := http.DetectContentType(data), "the model cannot take it"
	if decoded, _, err := text.Decode(data); err == nil && strings.HasPrefix(kind, "text/") && len(data) > 0 {
		p.parts = append(p.parts, decoded)
		return
	}
	p.binary += len(data)
	if p.vision && slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		size := len(data)
		for _, image := range p.images {
			size += len(image.Data)
		}
		if len(p.images) < maxImages && size <= maxImageBytes {
			p.images = append(p.images, sdk.Image{MediaType: kind, Data: data})
			return
		}
		why = fmt.Sprintf("a result holds %d images and %d MiB at most", maxImages, maxImageBytes>>20)
	}
	p.parts = append(p.parts, fmt.Sprintf("[%d bytes of %s left out: %s.]", len(data), cmp.Or(claimed, kind), why))
}

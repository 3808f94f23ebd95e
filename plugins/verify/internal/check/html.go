package check

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"

	"example.com/bulkhead/plugins/internal/format"
	"example.com/bulkhead/plugins/internal/language"
	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/sdk"
)

// The HTML standard's void elements, old ones included, and those whose end tag may be left out.
const (
	voidTags     = " area base basefont bgsound br col command embed frame hr img input isindex keygen link meta param plaintext source track wbr "
	optionalTags = " body caption colgroup dd dt head html li optgroup option p rb rp rt rtc tbody td tfoot th thead tr "
)

const (
	// maxOpen is the depth at which browsers stop nesting.
	maxOpen     = 512
	maxFindings = 100
)

// serverSide matches markup that decides which tags are written, so that pairs cannot be judged.
var serverSide = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{%|<%|<\?(php|=)|<#\w|\{\{[-~]? *([#/^>]|(if|range|with|define|block|template|end)\b)`)
})

type openTag struct {
	name string
	line int
}

type page struct {
	open     []openTag
	findings []Finding
}

func inHTML(call *sdk.Call, doc source.Document) ([]Finding, error) {
	if serverSide().MatchString(doc.Text) {
		return nil, errTemplate
	}
	var p page
	var missing []Finding
	whole, based, inCode := false, false, false
	for token, line := range format.HTML(doc.Text) {
		if len(p.findings) > maxFindings {
			break
		}
		if len(p.open) > maxOpen {
			return nil, source.ErrTooDeep
		}
		switch token.Type {
		case html.TextToken:
			if inCode {
				p.findings = append(p.findings, inInlineScript(token.Data, line)...)
			}
		case html.DoctypeToken:
			whole = true
		case html.EndTagToken:
			p.close(token.Data, line)
		case html.StartTagToken, html.SelfClosingTagToken:
			whole, based = whole || token.Data == "html", based || token.Data == "base"
			if token.Type == html.StartTagToken && !among(voidTags+optionalTags, token.Data) {
				p.open = append(p.open, openTag{token.Data, line})
			}
			if target := missingTarget(call, doc, token); target != "" && !based {
				missing = append(missing, found(line, "refers to %s, which does not exist", target)...)
			}
		}
		inCode = token.Type == html.StartTagToken && token.Data == "script" &&
			slices.Contains([]string{"", "module", "text/javascript"}, format.Attribute(token, "type"))
	}
	p.abandon(0)
	if !whole {
		// A fragment may be closed by another, and its links count from the page that includes it.
		return doubting(true, Fragment, p.findings), nil
	}
	return append(p.findings, missing...), nil
}

func inInlineScript(code string, line int) []Finding {
	script := source.Document{Language: language.JavaScript, Text: code}
	if inScript(script) == nil {
		return nil
	}
	// Blank lines in front make the parser count as the page does.
	script.Text = strings.Repeat("\n", line-1) + code
	return inScript(script)
}

func (p *page) close(name string, line int) {
	if among(voidTags+optionalTags, name) {
		return
	}
	for i, tag := range slices.Backward(p.open) {
		if tag.name == name {
			p.abandon(i + 1)
			p.open = p.open[:i]
			return
		}
	}
	p.findings = append(p.findings, found(line, "</%s> closes nothing", name)...)
}

// abandon reports the tags that are open from a depth on.
func (p *page) abandon(depth int) {
	for _, tag := range slices.Backward(p.open[depth:]) {
		p.findings = append(p.findings, found(tag.line, "<%s> is never closed", tag.name)...)
	}
}

// missingTarget returns the local file that a tag needs, if it is surely absent.
func missingTarget(call *sdk.Call, doc source.Document, tag html.Token) string {
	reference := format.Attribute(tag, "src")
	if tag.Data == "a" || tag.Data == "link" {
		reference = format.Attribute(tag, "href")
	}
	target, err := url.Parse(strings.TrimSpace(reference))
	// Where a path from the root or without an extension leads is up to the server.
	if err != nil || target.Scheme != "" || target.Host != "" || path.IsAbs(target.Path) || len(path.Ext(path.Base(target.Path))) < 2 ||
		strings.ContainsAny(target.Path, `{}$%<>[]@~\`) || isBuilt(target.Path) {
		return ""
	}
	folder := path.Dir(doc.Path)
	file := path.Join(folder, target.Path)
	stem := strings.TrimSuffix(file, path.Ext(file))
	candidates := []string{file, path.Join(folder, "public", target.Path)}
	// Frameworks serve the pages in these folders as if they stood one level up.
	if among(" src templates views ", path.Base(folder)) {
		for _, root := range []string{"..", "../public", "../static"} {
			candidates = append(candidates, path.Join(folder, root, target.Path))
		}
	}
	for _, extension := range sourcesOf(path.Ext(file)) {
		candidates = append(candidates, stem+extension)
	}
	for _, candidate := range candidates {
		abs, err := call.Resolve(candidate)
		if err != nil {
			return ""
		}
		if _, err := os.Stat(abs); !errors.Is(err, fs.ErrNotExist) {
			return ""
		}
	}
	return target.Path
}

// isBuilt reports whether a path leads to what a build or an install will make.
func isBuilt(target string) bool {
	return slices.ContainsFunc(strings.Split(target, "/"), func(part string) bool {
		return among(" node_modules dist build out target pkg ", part) || strings.Contains(part, "bundle.")
	})
}

func sourcesOf(extension string) []string {
	return map[string][]string{".js": {".ts", ".tsx", ".jsx"}, ".css": {".scss", ".sass", ".less"}, ".html": {".md"}}[extension]
}

package web

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
)

// sectionMark survives the conversion, to show where a section went.
const sectionMark = "\ue000"

// clutter costs tokens and tells a model nothing.
var clutter = []string{"nav", "footer", "script", "style", "noscript", "template", "svg", "button", "img", "iframe"}

// cellBreaks is how blank lines in a table's cell come out.
var cellBreaks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`( *<br />){2,}`) })

// markdown converts the content of a page, and finds the section with an id.
func markdown(source string, address *url.URL, id string) (page string, start int, err error) {
	document, err := html.Parse(strings.NewReader(strings.ReplaceAll(source, sectionMark, "")))
	if err != nil {
		return "", 0, err
	}
	if decoded, err := url.PathUnescape(id); err == nil && id != "" {
		if section := find(document, func(n *html.Node) bool { return attribute(n, "id") == decoded || attribute(n, "name") == decoded }); section != nil {
			section.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: sectionMark}, section)
		}
	}
	if base := find(document, func(n *html.Node) bool { return n.Data == "base" && attribute(n, "href") != "" }); base != nil {
		if resolved, err := address.Parse(attribute(base, "href")); err == nil {
			address = resolved
		}
	}
	content := mainContent(document, address)
	tidy(content)
	convert := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorNone), table.WithNewlineBehavior(table.NewlineBehaviorPreserve)),
	))
	converted, err := convert.ConvertNode(content, converter.WithDomain(address.String()))
	page = cellBreaks().ReplaceAllString(string(converted), "<br>")
	if mark := strings.Index(page, sectionMark); mark >= 0 {
		start = strings.LastIndexByte(page[:mark], '\n') + 1
	}
	return strings.Replace(page, sectionMark, "", 1), start, err
}

// mainContent believes a page that marks its content. Readability guesses for the
// others, but it drops lists of links, which may be all that an index has.
func mainContent(document *html.Node, address *url.URL) *html.Node {
	if main := find(document, isMain); main != nil {
		return main
	}
	if readability.CheckDocument(document) {
		if article, err := readability.FromDocument(document, address); err == nil && article.Node != nil {
			return article.Node
		}
	}
	return document
}

// isMain passes over an element that is hidden, or that a script has yet to fill.
func isMain(n *html.Node) bool {
	if n.Data != "main" && attribute(n, "role") != "main" || slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "hidden" }) {
		return false
	}
	for below := range n.Descendants() {
		if below.Type == html.TextNode && strings.TrimSpace(below.Data) != "" {
			return true
		}
	}
	return false
}

// tidy removes clutter, and the targets of links within the page.
func tidy(n *html.Node) {
	for _, child := range slices.Collect(n.ChildNodes()) {
		switch {
		case child.Type == html.TextNode && strings.Contains(child.Data, "|") && inCell(child):
			// With escaping off, the converter would let a bar end the cell.
			child.Data = strings.ReplaceAll(child.Data, "|", `\|`)
		case child.Type != html.ElementNode:
		case slices.Contains(clutter, child.Data) || isPermalink(child):
			n.RemoveChild(child)
		default:
			if child.Data == "a" && strings.HasPrefix(attribute(child, "href")+"#", "#") {
				child.Data, child.DataAtom = "span", 0
			}
			child.Attr = slices.DeleteFunc(child.Attr, func(a html.Attribute) bool { return a.Key == "title" })
			tidy(child)
		}
	}
}

func inCell(n *html.Node) bool {
	return slices.ContainsFunc(slices.Collect(n.Ancestors()), func(above *html.Node) bool { return above.Data == "td" || above.Data == "th" })
}

func isPermalink(n *html.Node) bool {
	only := n.FirstChild
	return n.Data == "a" && only != nil && only == n.LastChild && slices.Contains([]string{"¶", "§", "#", "🔗"}, only.Data)
}

func find(root *html.Node, matches func(*html.Node) bool) *html.Node {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && matches(n) {
			return n
		}
	}
	return nil
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

package document

import (
	"archive/zip"
	"bufio"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

const (
	// maxToken and maxDepth bound what the XML decoder holds at once.
	maxToken = 16 << 20
	maxDepth = 1000
)

var errNoDocument = errors.New("no document can be unpacked from it")

// archive is a zip file of XML parts, which are streamed and never held whole.
type archive struct {
	ctx   context.Context
	file  *io.SectionReader
	parts map[string]*zip.File
	// unpacked adds up the parts that were opened. Package zip holds each to its
	// stated size.
	unpacked uint64
}

func readArchive(ctx context.Context, file *io.SectionReader, out *output) error {
	index, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return errNoDocument
	}
	a := &archive{ctx: ctx, file: file, parts: map[string]*zip.File{}}
	for _, part := range index.File {
		a.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	if a.has(hangulContents) {
		return readHangul(a, out)
	}
	links, err := a.links("")
	if err != nil {
		return err
	}
	main := links.first("officeDocument")
	switch folder, _, _ := strings.Cut(main, "/"); {
	case path.Ext(main) != ".xml":
	case folder == "xl":
		return readWorkbook(a, main, out)
	case folder == "word":
		return readWord(a, main, out)
	case folder == "ppt":
		return readSlides(a, main, out)
	}
	return errNoDocument
}

func (a *archive) has(name string) bool { return a.parts[strings.ToLower(name)] != nil }

// element is a start tag, and the local name of the element around it.
type element struct {
	xml.StartElement
	parent string
}

// attr returns an attribute by its local name. One with a namespace comes first,
// since a slide has both id and r:id.
func (e element) attr(name string) (value string) {
	for _, a := range e.Attr {
		if a.Name.Local == name && (value == "" || a.Name.Space != "") {
			value = a.Value
		}
	}
	return value
}

// visitor is told of a part's XML by local names. Any of its functions may be nil.
type visitor struct {
	start func(element) error
	text  func(inside string, text []byte) error
	end   func(name string) error
	// skip names elements that are passed over with all that is in them.
	skip []string
}

func (a *archive) walk(name string, v visitor) error {
	part := a.parts[strings.ToLower(name)]
	if part == nil {
		return fmt.Errorf("its part %q is missing", name)
	}
	if part.Flags&1 != 0 {
		return errEncrypted
	}
	if a.unpacked += min(part.UncompressedSize64, maxUnpacked+1); a.unpacked > maxUnpacked {
		return errTooLarge
	}
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return v.walk(a.ctx, content)
}

func (v visitor) walk(ctx context.Context, content io.Reader) error {
	allowance := &io.LimitedReader{R: content}
	decoder := xml.NewDecoder(bufio.NewReaderSize(allowance, 64<<10))
	open := []string{""}
	skipping := 0 // how many of the open elements are being passed over
	for ctx.Err() == nil {
		allowance.N = maxToken
		token, err := decoder.RawToken()
		switch {
		case allowance.N == 0 || len(open) > maxDepth:
			return errTooLarge
		case errors.Is(err, io.EOF) && len(open) == 1:
			return nil
		case err != nil:
			return err
		}
		inside := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if open = append(open, token.Name.Local); skipping > 0 || slices.Contains(v.skip, token.Name.Local) {
				skipping++
			} else if v.start != nil {
				err = v.start(element{token, inside})
			}
		case xml.CharData:
			if skipping == 0 && v.text != nil {
				err = v.text(inside, token)
			}
		case xml.EndElement:
			if token.Name.Local != inside {
				return fmt.Errorf("<%s> is closed by </%s>", inside, token.Name.Local)
			}
			if open = open[:len(open)-1]; skipping > 0 {
				skipping--
			} else if v.end != nil {
				err = v.end(inside)
			}
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// maxEntries bounds the lists that describe a document: sheets, styles, links.
const maxEntries = 1 << 20

// each calls visit for every start tag of a part that describes others. A name of
// "" is a part that the document does without.
func (a *archive) each(name string, visit func(element)) error {
	if name == "" {
		return nil
	}
	entries := 0
	return a.walk(name, visitor{start: func(e element) error {
		if entries++; entries > maxEntries {
			return errTooLarge
		}
		visit(e)
		return nil
	}})
}

// link leads from one part to another. Its kind is the last word of its type.
type link struct{ id, kind, target string }

type links []link

// links returns those of a part, or with "" those of the whole archive.
func (a *archive) links(name string) (found links, err error) {
	folder, base := path.Split(name)
	list := folder + "_rels/" + base + ".rels"
	if !a.has(list) {
		return nil, nil
	}
	err = a.each(list, func(e element) {
		target, rooted := strings.CutPrefix(e.attr("Target"), "/")
		if !rooted {
			target = path.Join(folder, target)
		}
		if e.Name.Local == "Relationship" && a.has(target) {
			found = append(found, link{e.attr("Id"), path.Base(e.attr("Type")), target})
		}
	})
	return found, err
}

func (l links) first(kind string) string { return l.find(func(k link) bool { return k.kind == kind }) }

func (l links) byID(id string) string { return l.find(func(k link) bool { return k.id == id }) }

func (l links) find(wanted func(link) bool) string {
	if i := slices.IndexFunc(l, wanted); i >= 0 {
		return l[i].target
	}
	return ""
}

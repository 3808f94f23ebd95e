package document

import (
	"fmt"
	"strconv"
	"strings"
)

func readWord(a *archive, main string, out *output) error {
	links, err := a.links(main)
	if err != nil {
		return err
	}
	headings, err := headingStyles(a, links.first("styles"))
	if err != nil {
		return err
	}
	if err := (&prose{out: out, headings: headings}).read(a, main); err != nil {
		return err
	}
	for _, kind := range []string{"footnotes", "endnotes", "comments", "header", "footer"} {
		aside := &prose{out: out, title: "[" + kind + "]"}
		for _, link := range links {
			if link.kind != kind {
				continue
			}
			if err := aside.read(a, link.target); err != nil {
				return err
			}
		}
	}
	return nil
}

// headingStyles goes by the styles' names, since their identifiers are translated.
func headingStyles(a *archive, part string) (map[string]int, error) {
	levels, style := map[string]int{}, ""
	return levels, a.each(part, func(e element) {
		if e.Name.Local == "style" {
			style = e.attr("styleId")
		}
		if level, ok := strings.CutPrefix(strings.ToLower(e.attr("val")), "heading "); ok && e.Name.Local == "name" && len(level) == 1 {
			levels[style], _ = strconv.Atoi(level)
		}
	})
}

func readSlides(a *archive, main string, out *output) error {
	links, err := a.links(main)
	if err != nil {
		return err
	}
	var slides []string
	err = a.each(main, func(e element) {
		// A list of sections names the slides again, without links.
		if e.Name.Local == "sldId" && len(e.Attr) > 1 {
			slides = append(slides, e.attr("id"))
		}
	})
	for i := 0; i < len(slides) && err == nil; i++ {
		if err = out.line(fmt.Sprintf("[slide %d]", i+1)); err == nil {
			err = readSlide(a, links.byID(slides[i]), out)
		}
	}
	return err
}

func readSlide(a *archive, part string, out *output) error {
	// Fields are slide numbers and dates, and list styles are not text.
	furniture := []string{"fld", "lstStyle"}
	if err := (&prose{out: out}).read(a, part, furniture...); err != nil {
		return err
	}
	links, err := a.links(part)
	if notes := links.first("notesSlide"); notes != "" && err == nil {
		return (&prose{out: out, title: "[notes]"}).read(a, notes, furniture...)
	}
	return err
}

// hangulContents lists the parts of a Hangul (hwpx) document.
const hangulContents = "Contents/content.hpf"

func readHangul(a *archive, out *output) error {
	const manifest = "META-INF/manifest.xml"
	if a.has(manifest) {
		encrypted := false
		if err := a.each(manifest, func(e element) { encrypted = encrypted || e.Name.Local == "encryption-data" }); err != nil {
			return err
		}
		if encrypted {
			return errEncrypted
		}
	}
	section := func(n int) string { return fmt.Sprintf("Contents/section%d.xml", n) }
	for n := 0; n == 0 || a.has(section(n)); n++ {
		if err := (&prose{out: out}).read(a, section(n)); err != nil {
			return err
		}
	}
	return nil
}

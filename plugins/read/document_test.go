package read_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"os"
	"strings"
	"testing"

	"example.com/bulkhead/plugins/read"
	"example.com/bulkhead/sdk/sdktest"
)

// LibreOffice saved the files in testdata, except for two: openpyxl wrote
// scripted.xlsx, with no values for its formulas, and Pillow wrote scan.pdf.
func fixture(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func zipped(t *testing.T, namesAndContents ...string) string {
	t.Helper()
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i := 0; i < len(namesAndContents); i += 2 {
		part, err := w.Create(namesAndContents[i])
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(part, namesAndContents[i+1])
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

func linking(kind, target string) string {
	return fmt.Sprintf(`<Relationship Id="%[1]s" Type="x/%[1]s" Target="%s"/>`, kind, target)
}

func word(t *testing.T, body string) string {
	return zipped(t, "_rels/.rels", linking("officeDocument", "word/document.xml"), "word/document.xml", body)
}

func book(t *testing.T, properties, rows string) string {
	return zipped(t, "_rels/.rels", linking("officeDocument", "/xl/workbook.xml"),
		"xl/workbook.xml", properties+`<sheet name="S" r:id="worksheet"/>`,
		"xl/_rels/workbook.xml.rels", linking("worksheet", "s.xml")+linking("styles", "styles.xml"),
		"xl/styles.xml", `<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="31"/></cellXfs>`, "xl/s.xml", rows)
}

func numbered(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = fmt.Sprintf("%d\t%s", i+1, lines[i])
	}
	return strings.Join(lines, "\n")
}

const workbookText = `[sheet 매출]
2024년 매출 보고

날짜,품목,수량,단가,합계
2024-02-04,"사과, 배",4,1234.56,4938.24
2024-02-05,"say ""hi""
again",5,1234.56,6172.8

2024-02-07,007,7,1234.56,8641.92
[sheet Kinds]
2024-12-31 23:59:58
09:30:00
37:05:00
12.5%
0.3
TRUE
#DIV/0!
ab
123456789012
-5
00501
2024-03-01
[sheet Old, hidden]

,x
[sheet Blank]`

func TestDocuments(t *testing.T) {
	kit := sdktest.New(t, read.Plugin(), nil)
	for _, c := range []struct{ name, content, want string }{
		{"book.xlsx", fixture(t, "book.xlsx"), workbookText},
		{"scripted.XLSX", fixture(t, "scripted.xlsx"), workbookText},
		{"misnamed.csv", fixture(t, "book.xlsx"), workbookText},
		{"misnamed.xlsx", "a,b\n", "a,b"},
		{"mac.xlsx", book(t, `<workbookPr date1904="1"/>`, `<row><c s="1"><v>1</v></c></row>`), "[sheet S]\n1904-01-02"},
		{"early.xlsx", book(t, "", `<row><c s="1"><v>59</v></c><c s="2"><v>61</v></c></row>`), "[sheet S]\n1900-02-28,1900-03-01"},
		{"sparse.xlsx", book(t, "", `<row r="900000"><c r="C900000" t="inlineStr"><is><t>a_x0020_b</t><rPh><t>x</t></rPh></is></c><c r="XFD900000" s="1"/></row>`),
			"[sheet S]\n[899999 empty rows]\n,,a b"},
		{"report.docx", fixture(t, "report.docx"),
			"# 설계 문서\nPlain bold text\twith a tab & more.\n## Steps\n- first\n- second\n| 이름 | 비고 | 나이 |\n| 홍길동 | | 30 |\n마지막 쪽"},
		{"tracked.docx", word(t, `<p><del><t>old</t></del><ins><t>new</t></ins><Choice><p><t>box</t></p></Choice><Fallback><t>box</t></Fallback></p>`+
			`<tbl><tr><tc><gridSpan val="2"/><p><t>a|b</t></p></tc><tc><tbl><tr><tc><p><t>in</t></p></tc></tr></tbl></tc></tr></tbl>`), "new\nbox\n| a\\|b | | in |"},
		{"code.docx", word(t, `<p><t>if x:</t></p><p><t>    y </t></p><p><br/><tab/><t>z</t></p><p><numId val="1"/><t> item</t></p>`), "if x:\n    y\n\tz\n- item"},
		{"raised.docx", word(t, strings.NewReplacer("{", `<r><rPr><vertAlign val="superscript"/></rPr><t>`, "[", `<r><rPr><vertAlign val="subscript"/></rPr><t>`, "}", "</t></r>").Replace(
			`<p><pPr><rPr><vertAlign val="superscript"/></rPr></pPr><t>x</t>{2}<t> H</t>[2}<t>O e</t>{n}{+1 }<t>1</t>{st}</p>`+
				`<p><t>m</t><r><rPr baseline="30000"/><t>3</t></r><sSup><e><r><t> y</t></r></e><sup><r><t>2</t></r></sup></sSup></p>`)), "x² H₂O e^(n+1) 1st\nm³ y^(2)"},
		{"slides.pptx", fixture(t, "slides.pptx"), "[slide 1]\n분기 계획\n- one\n- two\n[slide 2]\nNext\n- three\n[notes]\nsay this"},
		{"a.hwpx", zipped(t, "Contents/content.hpf", "", "Contents/section1.xml", `<hp:p><hp:t>끝</hp:t></hp:p>`, "Contents/section0.xml",
			`<hp:p><hp:run><hp:t>한글<hp:tab/>문서</hp:t><hp:tbl><hp:tr><hp:tc><hp:p><hp:t>칸</hp:t></hp:p><hp:cellSpan colSpan="1"/></hp:tc></hp:tr></hp:tbl></hp:run></hp:p>`),
			"한글\t문서\n| 칸 |\n끝"},
		{"report.pdf", fixture(t, "report.pdf"),
			"[page 1]\n설계 문서\nPlain bold text with a tab & more.\nSteps\n• first\n• second\n이름 비고 나이\n홍길동 30\n[page 2]\n마지막 쪽"},
	} {
		kit.SetFile(c.name, c.content)
		expect(t, kit, "Read", `{"file_path":"`+c.name+`"}`, numbered(c.want))
	}
	kit.SetFile("paged.xlsx", fixture(t, "book.xlsx"))
	expect(t, kit, "Read", `{"file_path":"paged.xlsx","limit":1}`,
		"1\t[sheet 매출]\n[Lines 1-1 of 26. More: offset=2]\n[Offsets of the 4 sheets: 매출 1, Kinds 10, Old 23, Blank 26]")
}

// bomb claims to unpack to a terabyte.
func bomb(t *testing.T) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	if _, err := w.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", UncompressedSize64: 1 << 40}); err != nil || w.Close() != nil {
		t.Fatal("cannot make the archive:", err)
	}
	return archive.String()
}

func TestBadDocumentsNameTheCause(t *testing.T) {
	const compound = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1\x00\x00"
	kit := sdktest.New(t, read.Plugin(), nil)
	for _, c := range []struct{ name, content, want string }{
		{"cut.xlsx", fixture(t, "book.xlsx")[:4000], "is damaged or incomplete"},
		{"cut.pdf", fixture(t, "report.pdf")[:900], "is damaged or incomplete"},
		{"cut.docx", word(t, "<p><t>text"), "is damaged or incomplete"},
		{"noise.pptx", "\x01\x00\x00\x00\x00\x07", "is damaged"},
		{"strings.xlsx", book(t, "", `<row><c t="s"><v>7</v></c></row>`), "names a string that is not there"},
		{"locked.pdf", fixture(t, "locked.pdf"), "is encrypted"},
		{"locked.docx", compound, "is encrypted"},
		{"locked.hwpx", zipped(t, "Contents/content.hpf", "", "META-INF/manifest.xml", "<odf:encryption-data/>"), "is encrypted"},
		{"old.xls", compound, "save it as .xlsx"},
		{"scan.pdf", fixture(t, "scan.pdf"), "needs OCR"},
		{"blank.docx", word(t, "<p/>"), "has no text"},
		{"bomb.docx", bomb(t), "is too large"},
		{"deep.docx", word(t, strings.Repeat("<p>", 5000)), "is too large"},
		{"plain.zip", zipped(t, "a", "b"), "is binary (application/zip"},
	} {
		kit.SetFile(c.name, c.content)
		if got := kit.Run("Read", object{"file_path": c.name}).Text; !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestPictures(t *testing.T) {
	var small, wide bytes.Buffer
	stripes := image.NewPaletted(image.Rect(0, 0, 6272, 8), color.Palette{color.Black, color.White})
	for i := range stripes.Pix {
		stripes.Pix[i] = uint8(min(i%4, 1))
	}
	if png.Encode(&small, image.NewGray(image.Rect(0, 0, 3, 2))) != nil || gif.Encode(&wide, stripes, nil) != nil {
		t.Fatal("cannot make the pictures")
	}
	kit := sdktest.New(t, read.Plugin(), map[string]string{
		"a.png": small.String(), "wide.gif": wide.String(), "cut.png": small.String()[:45], "vast.gif": "GIF89a\xff\xff\xff\xff\x00\x00\x00", "notes": "BMW\n",
	})
	if got := kit.Run("Read", `{"file_path":"a.png"}`); len(got.Images) > 0 || !strings.Contains(got.Text, "cannot see") {
		t.Errorf("got %+v", got)
	}
	kit.Call.Budget.Vision = true
	if got := kit.Run("Read", `{"file_path":"a.png"}`); len(got.Images) != 1 || !bytes.Equal(got.Images[0].Data, small.Bytes()) {
		t.Errorf("got %+v", got)
	}
	got := kit.Run("Read", `{"file_path":"wide.gif"}`)
	if got.Text != "[wide.gif is a 6272x8 gif image, shown at 1568x2.]" {
		t.Fatalf("got %s", got.Text)
	}
	shown, err := png.Decode(bytes.NewReader(got.Images[0].Data))
	if err != nil {
		t.Fatal(err)
	}
	if grey, _, _, _ := shown.At(100, 1).RGBA(); grey>>8 < 185 || grey>>8 > 197 {
		t.Errorf("a thin line in every four became a grey of %d, not a quarter black", grey>>8)
	}
	expect(t, kit, "Read",
		`{"file_path":"cut.png"}`, "cut.png is a damaged or unusual png image (png: invalid format: not enough pixel data); save it again as PNG or JPEG",
		`{"file_path":"vast.gif"}`, "vast.gif is a 65535x65535 gif image, over the limit of 64 megapixels; make a smaller copy",
		`{"file_path":"notes"}`, "1\tBMW",
	)
}

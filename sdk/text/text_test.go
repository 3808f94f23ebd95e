package text_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/bulkhead/sdk/sdktest"
	"example.com/bulkhead/sdk/text"
)

func TestDecodeAndEncode(t *testing.T) {
	code := strings.Repeat("int x = foo(bar);\r\n", 500)
	for _, c := range []struct{ charset, text, name string }{
		{"utf-8", "", "UTF-8"},
		{"utf-8", "안녕\r\n", "UTF-8"},
		{"utf-8", "\uFEFFn=1\n", "UTF-8 with BOM"},
		{"utf-16le", "\uFEFF안녕 😀\r\n", "UTF-16LE with BOM"},
		{"utf-16be", "\uFEFFn=1\n", "UTF-16BE with BOM"},
		{"utf-16le", "no mark here\r\n", "UTF-16LE"},
		{"euc-kr", code + "// 똠방각하 설정 파일을 읽는다\r\n", "CP949"},
		{"euc-kr", "이름,나이\n홍길동,30\n김철수,25\n", "CP949"},
		{"shift_jis", code + "// 設定ファイルを読み込んで、その結果を返します。\n// 見つからないときは何もしません。\n", "shift_jis"},
		{"gbk", code + "// 读取配置文件并返回结果\n", "GB18030"},
		{"big5", "// 讀取設定檔並傳回結果\n", "big5"},
		{"windows-1251", code + "// Читает файл настроек и возвращает результат\n", "windows-1251"},
		{"windows-1252", "n=1\n# café\n", "windows-1252"},
		{"windows-1252", "name = 'José'\ncity = 'São Paulo'\n", "windows-1252"},
	} {
		content := []byte(sdktest.Encode(t, c.charset, c.text))
		got, encoding, err := text.Decode(content)
		if err != nil || got != strings.TrimPrefix(c.text, "\uFEFF") || encoding.String() != c.name {
			t.Errorf("%s: got %s, %v: %q", c.name, encoding, err, strings.TrimPrefix(got, code))
		}
		if again, err := encoding.Encode(got); err != nil || !bytes.Equal(again, content) {
			t.Errorf("%s does not encode back to the same bytes: %v", c.name, err)
		}
	}
}

func TestStrayByteLeavesUTF8Readable(t *testing.T) {
	got, _, _ := text.Decode([]byte("설정 파일을 읽는다\nbad \xff byte\n"))
	if got != "설정 파일을 읽는다\nbad \uFFFD byte\n" {
		t.Errorf("got %q", got)
	}
}

func TestAMarkFurtherInIsOnlyText(t *testing.T) {
	if got, _, _ := text.Decode([]byte("a\n\uFEFF설정 파일을 읽는다\n\xff")); got != "a\n\uFEFF설정 파일을 읽는다\n\uFFFD" {
		t.Errorf("got %q", got)
	}
}

func TestStartMayEndInMidCharacter(t *testing.T) {
	if encoding, err := text.DetectStart([]byte("a 안녕")[:7]); err != nil || !encoding.IsUTF8() {
		t.Errorf("got %s, %v", encoding, err)
	}
}

func TestBinary(t *testing.T) {
	for _, content := range []string{"\x00", "\x7fELF\x02\x01\x01\x00\x00\x00", "\xff\xfea\x00\x00\x00", strings.Repeat("\x00", 64)} {
		if _, _, err := text.Decode([]byte(content)); !errors.Is(err, text.ErrBinary) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestEncodeNamesTheMissingCharacter(t *testing.T) {
	encoding, _ := text.Detect([]byte("caf\xe9"))
	if _, err := encoding.Encode("é and 한"); err == nil || !strings.Contains(err.Error(), "'한' (U+D55C)") {
		t.Errorf("got %v", err)
	}
}

func TestSpliceKeepsEveryOtherByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	samples := [][]byte{
		[]byte(sdktest.Encode(t, "euc-kr", "설정 파일을 읽는다 사용자 이름을 출력한다")), []byte(sdktest.Encode(t, "shift_jis", "設定ファイルを読み込む")),
		[]byte(sdktest.Encode(t, "gbk", "读取配置文件并返回结果")), []byte(sdktest.Encode(t, "big5", "讀取設定檔並傳回結果")), []byte("caf\xe9"), []byte("설정 파일을 읽는다"),
	}
	for _, sample := range samples {
		encoding, _ := text.Detect(sample)
		for range 300 {
			noise := make([]byte, random.IntN(12))
			for i := range noise {
				noise[i] = byte(0x80 + random.IntN(0x80))
			}
			content := bytes.Join([][]byte{sample, noise, []byte("  <old> "), noise}, nil)
			at := strings.Index(encoding.Decode(content), "<old>")
			got, err := encoding.Splice(content, []text.Change{{Start: at, End: at + 5, Text: "new"}})
			if want := bytes.Replace(content, []byte("<old>"), []byte("new"), 1); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s: got %q, %v; want %q", encoding, got, err, want)
			}
		}
	}
}

func TestSpliceFarIntoAFile(t *testing.T) {
	for charset, bom := range map[string]string{"euc-kr": "", "utf-16be": "\uFEFF"} {
		for margin := range 4 {
			filler := strings.Repeat(" ", margin) + strings.Repeat("설정 파일을 읽는다\n", 5000)
			content := []byte(sdktest.Encode(t, charset, bom+filler+filler+"끝"))
			encoding, _ := text.Detect(content)
			got, err := encoding.Splice(content, []text.Change{{Start: len(filler), End: 2 * len(filler), Text: "새"}})
			if err != nil || string(got) != sdktest.Encode(t, charset, bom+filler+"새끝") {
				t.Errorf("%s with a margin of %d: got %d bytes, %v", charset, margin, len(got), err)
			}
		}
	}
}

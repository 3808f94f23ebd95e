package web

import (
	"testing"

	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/sdktest"
)

func TestADeclaredEncodingBeatsAGuess(t *testing.T) {
	for _, c := range []struct{ header, meta, charset, text string }{
		{"text/html; charset=windows-1250", "", "windows-1250", "Zażółć gęślą jaźń"},
		{"text/html", `<meta charset="iso-8859-2">`, "iso-8859-2", "Zażółć gęślą jaźń"},
		{"text/html", `<meta charset="euc-kr">`, "euc-kr", "값"},
		{"text/html", `<meta charset="euc-kr">`, "utf-8", "옮긴 뒤 고치지 않았다"},
		{"text/html", "", "euc-kr", "설정 파일을 읽는다"},
	} {
		response := sdk.Response{URL: "https://example.com/", Headers: map[string]string{"content-type": c.header}}
		if got, _, err := render(response, []byte(sdktest.Encode(t, c.charset, c.meta+"<p>"+c.text)), ""); got != c.text {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

package server

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/bulkhead/config"
)

func TestKeyIsSentAndMasked(t *testing.T) {
	t.Setenv(KeyVariable, "general-key")
	t.Setenv("TEST_KEY", " profile-key\r\n")
	f := &fake{routes: routes{chatPath: {`401 {"error":{"message":"profile-key is wrong"}}`}}}
	var secrets []string
	c, err := Connect(t.Context(),
		config.Server{URL: f.start(t), Model: "m", APIKeyEnv: "TEST_KEY", Headers: map[string]string{"X-Token": "header-key", "X-Team": "red"}},
		Options{OnSecret: func(secret string) { secrets = append(secrets, secret) }})
	if err != nil {
		t.Fatal(err)
	}
	_, err = c.Stream(t.Context(), hello(), nil)
	wantError(t, err, "([key] is wrong); check the API key from TEST_KEY")
	if header := f.requests(chatPath)[0].Header; header.Get("Authorization") != "Bearer profile-key" || header.Get("X-Team") != "red" {
		t.Errorf("sent %v", header)
	}
	if !slices.Equal(secrets, []string{"header-key", "profile-key"}) {
		t.Errorf("told of %q", secrets)
	}
}

func TestHostedServices(t *testing.T) {
	t.Setenv(KeyVariable, "k")
	for url, want := range map[string][2]string{
		"http://api.openai.com":                                        {"/v1/responses", "Authorization"},
		"http://api.anthropic.com":                                     {"/v1/messages", "X-Api-Key"},
		"http://x.openai.azure.com":                                    {"/openai/v1/chat/completions", "Api-Key"},
		"http://x.openai.azure.com/openai/deployments/d?api-version=1": {"/openai/deployments/d/chat/completions?api-version=1", "Api-Key"},
	} {
		proxy := &fake{} // It forwards nothing.
		wantError(t, talk(t, config.Server{URL: url, Model: "m", Proxy: proxy.start(t)}), "does not serve")
		sent := proxy.requests("/")[1]
		if sent.URL.RequestURI() != want[0] || !strings.HasSuffix(sent.Header.Get(want[1]), "k") {
			t.Errorf("%s: sent %s with %v", url, sent.URL, sent.Header)
		}
	}
}

func TestKeyCommand(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are written for sh")
	}
	t.Setenv("HOME", t.TempDir())
	f := &fake{routes: routes{chatPath: {`401 {"error":"expired"}`, chatOK}}}
	settings := config.Server{URL: f.start(t), Model: "m", APIKeyCommand: "printf x >> count; cat count"}
	if err := talk(t, settings); err != nil {
		t.Fatal(err)
	}
	if got := f.requests(chatPath)[1].Header.Get("Authorization"); got != "Bearer xx" {
		t.Errorf("after a refusal, sent %q", got)
	}
	for command, want := range map[string]string{"echo locked >&2; false": "locked", "true": "printed nothing", "echo a; echo b": "more than one line"} {
		settings.APIKeyCommand = command
		wantError(t, talk(t, settings), want)
	}
}

func TestRedirectsStayOnTheServer(t *testing.T) {
	other := &fake{}
	moved := []string{"307 "}
	f := &fake{routes: routes{chatPath: moved, "/v1/models": moved}, header: http.Header{"Location": {other.start(t) + chatPath}}}
	wantError(t, talk(t, config.Server{URL: f.start(t), Model: "m"}), "redirects to")
	if got := other.requests("/"); len(got) > 0 {
		t.Errorf("the other server got %+v", got)
	}
	f = &fake{routes: routes{chatPath: moved, "/new": {chatOK}}, header: http.Header{"Location": {"/new"}}}
	if err := talk(t, config.Server{URL: f.start(t), Model: "m"}); err != nil {
		t.Error(err)
	}
}

func TestPrivateCA(t *testing.T) {
	server := httptest.NewUnstartedServer(&fake{routes: routes{chatPath: {chatOK}}})
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	settings := config.Server{URL: server.URL, Model: "m"}
	wantError(t, talk(t, settings), "set ca_file")

	settings.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(settings.CAFile, []byte("\ufeff"+strings.ReplaceAll(string(certificate), "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := talk(t, settings); err != nil {
		t.Error(err)
	}
}

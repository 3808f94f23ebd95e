package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/bulkhead/host/model/modeltest"
)

func webFetch(url string) modeltest.Reply { return call("WebFetch", args{"url": url}) }

func serve(t *testing.T, handler http.Handler) (url, grant string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL, fmt.Sprintf("allow_hosts = [%q]\n", server.Listener.Addr())
}

func TestPagesComeAsMarkdownInPieces(t *testing.T) {
	w := newWorld(t, nil)
	mux := http.NewServeMux()
	page := func(path, kind, content string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			io.WriteString(w, content) //nolint:errcheck // the test sees what arrives
		})
	}
	page("/docs/guide", "text/html", `<nav>Menu</nav><main><h1>Guide<a href="#top">¶</a></h1><p>See <a href="next">next</a>.</p><pre><code>a &lt; b</code></pre>`+
		strings.Repeat("<p>Filler that goes on and on.</p>", 900)+`<h2 id="last">Last <a href="#last">part</a></h2><p>The end.</p></main>`)
	page("/korean", "text/html; charset=euc-kr", "<p>\xc7\xd1\xb1\xdb</p>")
	page("/app", "text/html", `<base href="/v2/"><main hidden>Old</main><main></main><table><tr><th>int | str<td><a href="x">x</a></table>`)
	page("/picture", "image/png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00")
	mux.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		for range 1 << 14 {
			if _, err := io.WriteString(w, strings.Repeat("more text\n", 1000)); err != nil {
				return
			}
		}
	})
	url, grant := serve(t, mux)
	w.configure(grant)
	for _, path := range []string{"/docs/guide", "/docs/guide#last", "/korean", "/app", "/picture", "/missing", "/endless"} {
		w.server.Add(webFetch(url + path))
	}
	w.run("read").ok()
	w.wantResults("# Guide\n\nSee [next]("+url+"/docs/next).\n\n```\na < b\n```", "## Last part\n\nThe end.", "한글",
		`|int \| str|[x](`+url+"/v2/x)|", "image/png, not text", "404", "past 8 MiB")
	lacks(t, w.results()[0], "Menu", "The end.")

	w.server.Add(webFetch(regexp.MustCompile(`http\S+#from=\d+`).FindString(w.results()[0])))
	w.run("read on").ok()
	w.wantResults("bytes come before this.]\nFiller that goes on")
}

func TestPrivateAddressesNeedAnExplicitGrant(t *testing.T) {
	w := newWorld(t, nil)
	var reached atomic.Int32
	private, _ := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	byName := strings.Replace(private, "127.0.0.1", "localhost", 1)
	granted, grant := serve(t, http.RedirectHandler(byName, http.StatusFound))
	w.configure(grant)

	w.server.Add(webFetch(private), webFetch(byName), webFetch(granted), webFetch("file:///etc/hostname"))
	w.run("--allow-network", "--yes", "read").ok()
	w.wantResults("private address", "private address", "private address", "not an http")

	w.server.Add(webFetch(byName))
	w.run("--yes", "read").ok()
	w.wantResults("needs the user's approval")
	if reached.Load() > 0 {
		t.Error("the private server was reached")
	}

	w.run("--offline", "read").ok()
	if slices.Contains(w.toolNames(), "WebFetch") {
		t.Error("WebFetch is offered offline")
	}
}

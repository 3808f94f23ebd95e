package fetch

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

// These are only classified; nothing is sent to them.
func TestPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "1.1.1.1 203.0.114.1 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::101:101",
		false: "127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255 " +
			":: ::1 fe80::1%eth0 fd00::1 ::ffff:127.0.0.1 ::7f00:1 64:ff9b::a00:1 2002:7f00:1::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if Public(netip.MustParseAddr(address)) != want {
				t.Errorf("Public(%s) is not %v", address, want)
			}
		}
	}
}

func TestANameThatResolvesPrivatelyIsRefusedAfterARedirect(t *testing.T) {
	reached := false
	inner := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached = true }))
	defer inner.Close()
	outer := httptest.NewServer(http.RedirectHandler(strings.Replace(inner.URL, "127.0.0.1", "localhost", 1), http.StatusFound))
	defer outer.Close()

	for _, grants := range [][]string{{outer.Listener.Addr().String()}, {"127.0.0.1", "LOCALHOST"}} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, outer.URL, nil)
		response, err := Do(request, func(target *url.URL) (bool, error) { return Granted(grants, target), nil })
		if err == nil {
			response.Body.Close()
		}
		if both := len(grants) == 2; reached != both || errors.Is(err, ErrPrivate) == both {
			t.Errorf("with %v: reached %v, error %v", grants, reached, err)
		}
	}
}

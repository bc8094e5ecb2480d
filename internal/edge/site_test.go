package edge

import (
	"net/http"
	"net/netip"
	"testing"
)

func TestOnlyAProxyNamesTheClient(t *testing.T) {
	site, err := NewSite(netip.MustParseAddrPort("127.0.0.1:7420"), "https://remit.example.test")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ host, peer, forwarded, want string }{
		{"remit.example.test", "127.0.0.1:1", "192.0.2.1, 192.0.2.2", "192.0.2.2"},
		{"remit.example.test", "10.0.0.2:1", "2001:db8::1", "2001:db8::/64"},
		{"remit.example.test", "127.0.0.1:1", "unknown", "127.0.0.1"},
		{"remit.example.test", "192.0.2.9:1", "192.0.2.1", "192.0.2.9"},
		{"127.0.0.1:7420", "127.0.0.1:1", "192.0.2.1", "127.0.0.1"},
	} {
		if got := site.client(&http.Request{
			Host:       c.host,
			RemoteAddr: c.peer,
			Header:     http.Header{"X-Forwarded-For": {c.forwarded}},
		}); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

package netguard_test

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"remit/internal/lib/netguard"
)

// dialled returns the addresses that a made-up network is asked to connect to, when the host resolves as given.
func dialled(t *testing.T, listed []string, address, resolves string) (asked []string) {
	t.Helper()
	errNoNetwork := errors.New("there is no network")
	fake := netguard.Network{
		Lookup: func(context.Context, string, string) (addrs []netip.Addr, _ error) {
			for addr := range strings.FieldsSeq(resolves) {
				addrs = append(addrs, netip.MustParseAddr(addr))
			}
			return addrs, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			asked = append(asked, address)
			return nil, errNoNetwork
		},
	}
	allowed, err := netguard.Parse(listed)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := fake.Dialer(allowed)(t.Context(), "tcp", address); errors.Is(err, netguard.ErrPrivate) != (len(asked) == 0) {
		t.Errorf("%s: got %v after dialling %v", resolves, err, asked)
	}
	return asked
}

func TestOnlyPublicAddressesAreDialled(t *testing.T) {
	const private = `127.0.0.1 127.8.8.8 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.7 100.100.1.1 224.0.0.1 255.255.255.255
		:: ::1 fe80::1%eth0 fd00::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1::1 ff02::1`
	got := dialled(t, nil, "example.com:443", private+" 203.0.113.5 2001:db8::1 ::ffff:203.0.113.6")
	if want := []string{"203.0.113.5:443", "[2001:db8::1]:443", "203.0.113.6:443"}; !slices.Equal(got, want) {
		t.Errorf("dialled %v, want %v", got, want)
	}
}

func TestAListOpensOnlyWhatItNames(t *testing.T) {
	listed := []string{"Wiki.Internal", "localhost:3000", "10.1.0.0/16", "192.168.0.9"}
	for _, c := range []struct {
		address, resolves string
		want              int
	}{
		{"wiki.internal:80", "10.9.9.9", 1}, {"other.internal:80", "10.9.9.9", 0},
		{"localhost:3000", "127.0.0.1", 1}, {"localhost:3001", "127.0.0.1", 0},
		{"a.internal:80", "10.1.2.3", 1}, {"a.internal:80", "192.168.0.9", 1}, {"a.internal:80", "192.168.0.10", 0},
	} {
		if got := dialled(t, listed, c.address, c.resolves); len(got) != c.want {
			t.Errorf("%s at %s: dialled %v", c.address, c.resolves, got)
		}
	}
	for _, entry := range []string{"", "http://wiki", "10.0.0.0/33", "*"} {
		if _, err := netguard.Parse([]string{entry}); err == nil {
			t.Errorf("%q was accepted", entry)
		}
	}
}

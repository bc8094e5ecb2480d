// Package netguard keeps outgoing connections away from this machine and its
// private networks, unless they are listed. It knows nothing of Remit. Start at [Network.Dialer].
package netguard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// notPublic holds the special ranges that netip has no method for.
var notPublic = prefixes(
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "168.63.129.16/32",
	"::/96", "64:ff9b:1::/48", "100::/64", "2001::/32", "2002::/16", "fec0::/10",
)

// nat64 addresses reach the IPv4 address in their last four bytes.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func prefixes(ranges ...string) []netip.Prefix {
	var parsed []netip.Prefix
	for _, r := range ranges {
		parsed = append(parsed, netip.MustParsePrefix(r))
	}
	return parsed
}

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}

func public(addr netip.Addr) bool {
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !within(notPublic, addr)
}

// Allowed lists the private places that may be reached. The zero value lists none.
type Allowed struct {
	hosts  []string // names, and names or addresses with a port
	ranges []netip.Prefix
}

var hostAndPort = regexp.MustCompile(`^([a-z0-9_]([a-z0-9_.-]*[a-z0-9])?|\[[0-9a-f:.]+\])(:[0-9]{1,5})?$`)

// Parse reads a list of host names and addresses, each with or without a port, and of ranges.
func Parse(entries []string) (Allowed, error) {
	var a Allowed
	for _, entry := range entries {
		entry = strings.ToLower(strings.TrimSpace(entry))
		if prefix, ok := parseRange(entry); ok {
			a.ranges = append(a.ranges, prefix)
			continue
		}
		if !hostAndPort.MatchString(entry) {
			const examples = "wiki.internal, localhost:3000 or 10.0.0.0/8"
			return Allowed{}, fmt.Errorf("%q is not a host, an address or a range, such as %s", entry, examples)
		}
		a.hosts = append(a.hosts, entry)
	}
	return a, nil
}

// parseRange reads a range, or one address as the range that holds only it.
func parseRange(entry string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(entry); err == nil {
		addr = addr.Unmap()
		return netip.PrefixFrom(addr, addr.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(entry)
	return prefix, err == nil
}

// permits reports whether a connection may go to an address that the host resolves to.
func (a Allowed) permits(host, port string, addr netip.Addr) bool {
	if slices.Contains(a.hosts, host) || slices.Contains(a.hosts, net.JoinHostPort(host, port)) {
		return true
	}
	plain := addr.Unmap().WithZone("")
	return public(plain) || within(a.ranges, plain)
}

// ErrPrivate is returned for an address that is neither public nor listed.
var ErrPrivate = errors.New("it is on this machine or a private network")

// A Network looks names up and connects.
type Network struct {
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// System is the machine's own network.
var System = Network{Lookup: net.DefaultResolver.LookupNetIP, Dial: new(net.Dialer).DialContext}

// Dialer returns a DialContext that connects to the very address that it has
// checked, so a name cannot change its meaning in between.
func (n Network) Dialer(a Allowed) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, port, err := net.SplitHostPort(strings.ToLower(address))
		if err != nil {
			return nil, err
		}
		addrs, err := n.Lookup(ctx, "ip", host)
		if err != nil {
			return nil, err
		}

		failure := fmt.Errorf("%s is refused: %w", host, ErrPrivate) // unless some address is tried
		for _, addr := range addrs {
			if !a.permits(host, port, addr) {
				continue
			}
			conn, err := n.Dial(ctx, network, net.JoinHostPort(addr.Unmap().String(), port))
			if err == nil {
				return conn, nil
			}
			failure = err
		}
		return nil, failure
	}
}

// Transport connects through Dialer. It uses no proxy, since the guard must see the address that is really reached.
func (n Network) Transport(a Allowed) *http.Transport {
	return &http.Transport{DialContext: n.Dialer(a), ForceAttemptHTTP2: true, DisableKeepAlives: true}
}

// NoRedirect is the CheckRedirect of a client that takes a redirect for the answer.
func NoRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

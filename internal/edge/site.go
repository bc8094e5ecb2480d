package edge

import (
	"fmt"
	"hash/crc32"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A Site is the names under which the server is reached.
type Site struct {
	URL   string // for people, and every link
	Local string // for commands on this machine

	hosts  []string
	public string // the host of the public URL, if there is one
	cookie string
}

// NewSite returns the site of a server that listens at that address. The public URL may be empty.
func NewSite(listening netip.AddrPort, publicURL string) (Site, error) {
	addr := listening.Addr().Unmap()
	port := strconv.Itoa(int(listening.Port()))
	if addr.IsUnspecified() {
		addr = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	own := net.JoinHostPort(addr.String(), port)
	// Browsers share cookies between ports, so two servers need two names for theirs.
	s := Site{URL: "http://" + own, Local: "http://" + own, hosts: []string{own}, cookie: "remit_session_" + port}
	if addr.IsLoopback() {
		s.hosts = append(s.hosts, "localhost:"+port, "[::1]:"+port)
	}
	if publicURL == "" {
		return s, nil
	}
	u, err := url.Parse(strings.ToLower(publicURL))
	if err != nil || !isOrigin(u) {
		return Site{}, fmt.Errorf("the public URL %q must be a scheme and a host, as in https://remit.example.com", publicURL)
	}
	s.public = strings.TrimSuffix(u.Host, defaultPorts[u.Scheme])
	s.URL = u.Scheme + "://" + s.public
	s.cookie = fmt.Sprintf("remit_session_%08x", crc32.ChecksumIEEE([]byte(s.public))) // the same on every replica
	return s, nil
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// isOrigin reports whether a URL is a web address with nothing but a scheme and a host.
func isOrigin(u *url.URL) bool {
	_, isWeb := defaultPorts[u.Scheme]
	return isWeb && u.Host != "" && u.User == nil && strings.Trim(u.Path, "/") == ""
}

func (s Site) accepts(host string) bool {
	host = strings.ToLower(host)
	return s.isPublic(host) || slices.Contains(s.hosts, host) || slices.Contains(s.hosts, host+":80")
}

func (s Site) isPublic(host string) bool {
	return s.public != "" && strings.EqualFold(strings.TrimSuffix(host, ":443"), s.public)
}

// client returns where a request comes from. Behind a proxy, that is the last address in X-Forwarded-For,
// which the proxy adds itself. An IPv6 address stands for its /64, since one subscriber has all of that.
func (s Site) client(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	addr := peer.Addr().Unmap()
	if s.isPublic(r.Host) && (addr.IsLoopback() || addr.IsPrivate()) {
		chain := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
		if forwarded, err := netip.ParseAddr(strings.TrimSpace(chain[strings.LastIndex(chain, ",")+1:])); err == nil {
			addr = forwarded.Unmap()
		}
	}
	if addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}

package cli

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"

	"github.com/skip2/go-qrcode"
	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

const reachFromPhone = `This server answers only on this machine, so a phone cannot reach it yet.
With Tailscale on both devices:

  tailscale serve --bg %[1]s
  remit stop
  remit serve --addr 127.0.0.1:%[1]s --public-url https://MACHINE.TAILNET.ts.net

Any TLS proxy works in the same way, if it passes the Host header on and does not buffer.
Then run remit pair again.
`

func pairCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pair",
		Short: "Show a QR code that signs a phone in",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			link, err := call(s, route.MakeSignInLink, route.None{})
			if err != nil {
				return err
			}
			return showPairing(s.Command, link)
		}),
	}
}

func showPairing(cmd *cobra.Command, link wire.Link) error {
	u, err := url.Parse(link.URL)
	if err != nil {
		return fmt.Errorf("reading the sign-in link: %w", err)
	}
	code, err := qrcode.New(link.URL, qrcode.Low)
	if err != nil {
		return fmt.Errorf("making the QR code: %w", err)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s%s\nIt works once, until %s.\n", code.ToSmallString(false), link.URL, clock(link.ExpiresAt))
	switch {
	case onlyLocal(link.URL):
		cmd.PrintErrf("\n"+reachFromPhone, cmp.Or(u.Port(), "80"))
	case u.Scheme == "http":
		cmd.PrintErrln("\nThis address has no TLS, so others on its network can take the session. " +
			"Put Tailscale or a TLS proxy in front, and name it with --public-url.")
	}
	return nil
}

// onlyLocal reports whether a link leads nowhere from another machine.
func onlyLocal(link string) bool {
	u, err := url.Parse(link)
	if err != nil {
		return false
	}
	addr, _ := netip.ParseAddr(u.Hostname()) // a name is no loopback address
	return addr.IsLoopback() || u.Hostname() == "localhost"
}

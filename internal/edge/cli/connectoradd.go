package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

var connectorPresets = []string{"browser", "desktop", "phone"}

// connectorFlags are those that add and set share.
type connectorFlags struct {
	trust                     bool
	environment, token, price string
	timeout                   time.Duration
	variables, secrets        []string
}

func (f *connectorFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.trust, "trust", false, "believe the tools that say they only read, and run them unasked")
	flags.StringVar(&f.environment, "environment", "", "the `stage` that it is tied to: dev (at first), preview or live")
	flags.StringVar(&f.price, "price", "", "the `amount` that a call costs, unless a rule says otherwise; under a grant it needs one, if only 0")
	flags.DurationVar(&f.timeout, "timeout", 0, "how long a call may take (at first 2m)")
	flags.StringArrayVar(&f.variables, "var", nil, "`NAME=VALUE` for the command's environment, or as a header with --url")
	flags.StringArrayVar(&f.secrets, "secret", nil, "like --var, but stored encrypted; a `NAME` alone takes its value from this shell")
	flags.StringVar(&f.token, "token", "", "a bearer `token` for an address; - reads it from standard input")
	oneOf(cmd, "environment", "dev", "preview", "live")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) != 1) {
			return fmt.Errorf("`%s` takes a NAME, and any command after --", cmd.CommandPath())
		}
		return nil
	}
}

func (f *connectorFlags) seconds() int { return int(math.Ceil(f.timeout.Seconds())) }

func (f *connectorFlags) read() (variables, secrets map[string]string, token string, err error) {
	variables, err = namedValues(f.variables)
	if err == nil {
		secrets, err = namedValues(f.secrets)
	}
	if err == nil {
		token, err = fromInput(f.token)
	}
	return variables, secrets, token, err
}

func namedValues(pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, given := namedValue(pair)
		values[name] = value
		if !given {
			return nil, exit.Usage(errors.New("a --var or --secret has no value: write NAME=VALUE, or export NAME in this shell"))
		}
	}
	return values, nil
}

// fromInput returns a flag's value, or standard input for -.
func fromInput(value string) (string, error) {
	if value != "-" {
		return value, nil
	}
	const limit = 4 << 20
	data, err := io.ReadAll(io.LimitReader(os.Stdin, limit+1))
	if len(data) > limit {
		return "", fmt.Errorf("standard input holds more than %d MiB", limit>>20)
	}
	if err == nil {
		value, err = text.Decode(data)
	}
	return strings.TrimSpace(value), err
}

func addConnector() *cobra.Command {
	var f connectorFlags
	var n wire.NewConnector
	cmd := &cobra.Command{
		Use: "add NAME [--trust] (-- COMMAND... | --url URL | --preset PRESET)", Short: "Add an MCP server, and pin its tools",
		Example: `  remit connector add memory --trust -- npx -y @modelcontextprotocol/server-memory
  remit connector add tickets --url https://mcp.example.com/mcp --oauth
  remit connector add browser`,
		PreRunE: func(_ *cobra.Command, args []string) error {
			n.Name, n.Command = args[0], args[1:]
			if len(n.Command) > 0 || n.URL != "" || n.Preset != "" {
				return nil
			}
			n.Preset = n.Name
			if !slices.Contains(connectorPresets, n.Name) {
				return exit.Usage(errors.New("give a command after --, or --url, or --preset"))
			}
			return nil
		},
		RunE: connected(func(s session, _ []string) (err error) {
			n.Trusted, n.Environment, n.Price, n.Timeout, n.OAuth = f.trust, f.environment, f.price, f.seconds(), n.OAuth || n.ClientID != ""
			n.Variables, n.Secrets, n.Token, err = f.read()
			if err == nil {
				n.ClientSecret, err = fromInput(n.ClientSecret)
			}
			if s.server.Local && n.URL == "" {
				// A command runs as it would in this shell. A preset's runs in a folder of its own, where no agent can plant a package.
				n.Path = os.Getenv("PATH")
				if err == nil && (n.Dir != "" || len(n.Command) > 0) {
					n.Dir, err = filepath.Abs(cmp.Or(n.Dir, "."))
				}
			}
			if err != nil {
				return err
			}
			c, err := send[wire.Connector](s, http.MethodPost, n, "/connectors")
			if err != nil {
				return err
			} else if c.OAuth && !wantsJSON(s.Command) {
				return signInToConnector(s, c.Name)
			}
			return reportConnector(s, "Added", c)
		}),
	}
	f.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&n.Preset, "preset", "", "use what Remit knows of this `server`: browser, phone or desktop")
	flags.StringVar(&n.Dir, "dir", "", "the `folder` in which the command runs, instead of this one")
	flags.StringVar(&n.URL, "url", "", "the `address` of a server that speaks streamable HTTP")
	flags.BoolVar(&n.OAuth, "oauth", false, "sign in to that server with OAuth")
	flags.StringVar(&n.ClientID, "client-id", "", "OAuth's client `id`, if Remit cannot register itself")
	flags.StringVar(&n.ClientSecret, "client-secret", "", "that client's `secret`; - reads it from standard input")
	oneOf(cmd, "preset", connectorPresets...)
	return addJSON(cmd)
}

func setConnector() *cobra.Command {
	var f connectorFlags
	var change wire.ConnectorChange
	cmd := &cobra.Command{
		Use: "set NAME [-- COMMAND...]", Short: "Change a connector's trust, price, environment, variables or command", ValidArgsFunction: connectorNames,
		Example: "  remit connector set memory --trust=false --secret API_KEY",
		RunE: connected(func(s session, args []string) (err error) {
			var token string
			change.Variables, change.Secrets, token, err = f.read()
			if err != nil {
				return err
			}
			change.Token, change.Trusted, change.Price = ifGiven(s, "token", token), ifGiven(s, "trust", f.trust), ifGiven(s, "price", f.price)
			change.Environment, change.Timeout = ifGiven(s, "environment", f.environment), ifGiven(s, "timeout", f.seconds())
			change.Command = args[1:]
			if len(change.Command) > 0 && s.server.Local {
				change.Path = new(os.Getenv("PATH"))
			}
			c, err := send[wire.Connector](s, http.MethodPatch, change, "/connectors/%s", args[0])
			if err == nil {
				c, err = post[wire.Connector](s, "/connectors/%s/check", args[0])
			}
			if err != nil {
				return err
			}
			warnOf(s, c)
			return reportConnector(s, "Changed", c)
		}),
	}
	f.addTo(cmd)
	cmd.Flags().StringArrayVar(&change.Unset, "unset", nil, "remove the variable or secret with this `NAME`")
	return addJSON(cmd)
}

func ifGiven[T any](s session, flag string, value T) *T {
	if !s.Flags().Changed(flag) {
		return nil
	}
	return &value
}

package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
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
	flags.StringVar(&f.price, "price", "",
		"the `amount` that a call costs, unless a rule says otherwise; under a grant it needs one, if only 0")
	flags.DurationVar(&f.timeout, "timeout", 0, "how long a call may take (at first 2m)")
	flags.StringArrayVar(&f.variables, "var", nil, "`NAME=VALUE` for the command's environment, or as a header with --url")
	flags.StringArrayVar(&f.secrets, "secret", nil,
		"like --var, but stored encrypted; a `NAME` alone takes its value from this shell")
	flags.StringVar(&f.token, "token", "", "a bearer `token` for an address; - reads it from standard input")
	oneOf(cmd, "environment", "dev", "preview", "live")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		beforeDash := len(args)
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			beforeDash = dash
		}
		if beforeDash != 1 {
			return fmt.Errorf("`%s` takes a NAME, and any command after --", cmd.CommandPath())
		}
		return nil
	}
}

func (f *connectorFlags) seconds() int { return int(math.Ceil(f.timeout.Seconds())) }

// connectorValues are those of the flags that may come from the shell's variables or from standard input.
type connectorValues struct {
	variables, secrets map[string]string
	token              string
}

func (f *connectorFlags) read() (connectorValues, error) {
	variables, err := namedValues(f.variables)
	if err != nil {
		return connectorValues{}, err
	}
	secrets, err := namedValues(f.secrets)
	if err != nil {
		return connectorValues{}, err
	}
	token, err := fromInput(f.token)
	if err != nil {
		return connectorValues{}, err
	}
	return connectorValues{variables: variables, secrets: secrets, token: token}, nil
}

func namedValues(pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, given := namedValue(pair)
		if !given {
			return nil, exit.Usage(errors.New("a --var or --secret has no value: write NAME=VALUE, or export NAME in this shell"))
		}
		values[name] = value
	}
	return values, nil
}

// fill completes a new connector from the flags that it shares with a change.
func (f *connectorFlags) fill(n *wire.NewConnector) error {
	values, err := f.read()
	if err != nil {
		return err
	}
	n.ClientSecret, err = fromInput(n.ClientSecret)
	if err != nil {
		return err
	}
	n.Variables = values.variables
	n.Secrets = values.secrets
	n.Token = values.token
	n.Trusted = f.trust
	n.Environment = f.environment
	n.Price = f.price
	n.Timeout = f.seconds()
	n.OAuth = n.OAuth || n.ClientID != ""
	return nil
}

// runAsInThisShell has a connector's command run with this shell's PATH, and in this folder. A preset's own command
// runs in a folder of its own instead, where no agent can plant a package.
func runAsInThisShell(n *wire.NewConnector) error {
	n.Path = os.Getenv("PATH")
	if n.Dir == "" && len(n.Command) == 0 {
		return nil
	}
	dir, err := filepath.Abs(n.Dir)
	if err != nil {
		return fmt.Errorf("finding the command's folder: %w", err)
	}
	n.Dir = dir
	return nil
}

func addConnector() *cobra.Command {
	var f connectorFlags
	var n wire.NewConnector
	cmd := &cobra.Command{
		Use:   "add NAME [--trust] (-- COMMAND... | --url URL | --preset PRESET)",
		Short: "Add an MCP server, and pin its tools",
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
		RunE: connected(func(s session, _ []string) error {
			if err := f.fill(&n); err != nil {
				return err
			}
			if s.server.Local && n.URL == "" {
				if err := runAsInThisShell(&n); err != nil {
					return err
				}
			}
			c, err := call(s, route.AddConnector, route.Body(n))
			if err != nil {
				return err
			}
			if c.OAuth && !wantsJSON(s.Command) {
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
	var unset []string
	cmd := &cobra.Command{
		Use:               "set NAME [-- COMMAND...]",
		Short:             "Change a connector's trust, price, environment, variables or command",
		ValidArgsFunction: connectorNames,
		Example:           "  remit connector set memory --trust=false --secret API_KEY",
		RunE: connected(func(s session, args []string) error {
			values, err := f.read()
			if err != nil {
				return err
			}
			change := wire.ConnectorChange{
				Command:     args[1:],
				Variables:   values.variables,
				Secrets:     values.secrets,
				Unset:       unset,
				Token:       flagGiven(s.Command, "token", values.token),
				Trusted:     flagGiven(s.Command, "trust", f.trust),
				Price:       flagGiven(s.Command, "price", f.price),
				Environment: flagGiven(s.Command, "environment", f.environment),
				Timeout:     flagGiven(s.Command, "timeout", f.seconds()),
			}
			if len(change.Command) > 0 && s.server.Local {
				change.Path = new(os.Getenv("PATH"))
			}
			if _, err := call(s, route.ChangeConnector, route.IDAndBody(args[0], change)); err != nil {
				return err
			}
			c, err := call(s, route.CheckConnector, route.ID(args[0]))
			if err != nil {
				return err
			}
			warnOf(s, c)
			return reportConnector(s, "Changed", c)
		}),
	}
	f.addTo(cmd)
	cmd.Flags().StringArrayVar(&unset, "unset", nil, "remove the variable or secret with this `NAME`")
	return addJSON(cmd)
}

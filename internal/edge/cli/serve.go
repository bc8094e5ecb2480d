package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/client"
	"remit/internal/lib/home"
	"remit/internal/lib/text"
)

// Serve runs a server until ctx ends or it is stopped. It calls ready once the server answers at that URL.
type Serve func(ctx context.Context, o ServeOptions, ready func(url string) error) error

// ServeOptions say how to run a server. Empty ones have defaults.
type ServeOptions struct {
	Home                      home.Home
	Addr, Database, PublicURL string
}

func (o *ServeOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.Addr, "addr", "", "listen at `HOST:PORT` (default 127.0.0.1:7420, or a free port)")
	cmd.Flags().StringVar(&o.Database, "database", "", "a postgres:// `URL` or an SQLite file (default $REMIT_DATABASE, or SQLite in REMIT_HOME)")
	cmd.Flags().StringVar(&o.PublicURL, "public-url", "", "the `URL` that people reach it at, behind a proxy or Tailscale (default $REMIT_PUBLIC_URL)")
}

func (o ServeOptions) run(ctx context.Context, serve Serve, ready func(url string) error) (err error) {
	o.Home, err = home.Open()
	if err != nil {
		return err
	}
	o.Database, err = database(o.Database)
	if err != nil {
		return err
	}
	o.PublicURL = cmp.Or(o.PublicURL, os.Getenv("REMIT_PUBLIC_URL"))
	if err = serve(ctx, o, ready); errors.Is(err, home.ErrOwned) {
		other := "REMIT_HOME"
		if o.Home.Replica != "" {
			other = "REMIT_REPLICA"
		}
		err = fmt.Errorf("%w, %s; end it with `remit stop`, or set another %s", err, o.Home.Dir, other)
	}
	return err
}

// database returns the one that the flag or else the variable names, in a form that holds in any folder.
func database(flag string) (string, error) {
	location := cmp.Or(flag, os.Getenv("REMIT_DATABASE"))
	if location == "" || strings.Contains(location, "://") {
		return location, nil
	}
	return filepath.Abs(location)
}

func serveCommand(serve Serve) *cobra.Command {
	var o ServeOptions
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the server in the foreground", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return o.run(cmd.Context(), serve, func(url string) error {
				cmd.PrintErrf("Remit is running at %s. `remit login` prints a sign-in link.\n", url)
				return nil
			})
		},
	}
	o.addFlags(cmd)
	return cmd
}

func startCommand(serve Serve) *cobra.Command {
	var o ServeOptions
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "remit",
		Short: "Agents that work on your files, inside limits that you set",
		Long: "Remit lets AI agents work on your files, inside limits that you set.\n\n" +
			"With no command, it makes this folder a workspace, starts the server, and opens the chat.\n" +
			"Exit codes: 0 done, 1 failed, 2 wrong use, 3 needs approval, 4 denied.",
	}
	open := func(s session, _ []string) error { return openChat(s, !noOpen) }
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := client.Find(cmd.Context()); !errors.Is(err, client.ErrNoServer) {
			if err == nil && o != (ServeOptions{}) {
				return errors.New("a server is running already, so its address and database cannot be chosen; end it with `remit stop`")
			}
			return connected(open)(cmd, nil)
		}
		if h, err := home.Open(); err == nil && o.Database == "" {
			if err := client.SameDatabase(h); err != nil {
				return err
			}
		}
		return o.run(cmd.Context(), serve, func(string) error {
			defer cmd.PrintErrln("Remit is running. Ctrl-C ends it.")
			return connected(open)(cmd, nil)
		})
	}
	o.addFlags(cmd)
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "print the sign-in link, and open no browser")
	return addWorkspace(cmd)
}

func openChat(s session, browse bool) error {
	if err := s.offerProviders(); err != nil {
		return err
	}
	link, err := newLink(s)
	if err != nil {
		return err
	}
	switch w, err := s.workspace(); {
	case hasCode(err, "invalid"):
		s.PrintErrln(text.Visible(text.Sentence(err.Error())), "Choose a folder in the browser.")
	case err != nil:
		return err
	default:
		s.PrintErrf("Workspace: %s, at the level %s\n", text.Line(w.Folders[0]), w.Level)
		link.URL += "&next=" + url.QueryEscape("/?workspace="+w.ID)
	}
	s.PrintErrln("This link signs one browser in:")
	fmt.Fprintln(s.OutOrStdout(), link.URL)
	if browse {
		openBrowser(link.URL)
	}
	return nil
}

// openBrowser does its best: the link has been printed too.
func openBrowser(link string) {
	opener := map[string]string{"darwin": "open", "windows": "explorer"}[runtime.GOOS]
	if os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "" {
		opener = cmp.Or(opener, "xdg-open")
	}
	if cmd := exec.Command(cmp.Or(os.Getenv("BROWSER"), opener), link); cmd.Start() == nil {
		_ = cmd.Process.Release()
	}
}

func stopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "End the server", Args: cobra.NoArgs,
		Long: "Ends the server, with its commands and background jobs. Waiting cards stay, and open turns go on at the next start.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch err := stopServer(cmd.Context()); {
			case errors.Is(err, client.ErrNoServer):
				cmd.PrintErrln("No server is running.")
			case err != nil:
				return err
			case os.Getenv("REMIT_URL") == "":
				cmd.PrintErrln("The server has ended.")
			}
			return nil
		},
	}
}

// stopServer waits for the end of a server on this machine.
func stopServer(ctx context.Context) error {
	server, err := client.Find(ctx)
	if err == nil {
		err = client.Do(ctx, server, http.MethodPost, "/system/stop")
	}
	if err != nil || !server.Local {
		return err
	}
	return awaitEnd(ctx)
}

func awaitEnd(ctx context.Context) error {
	h, err := home.Open()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(15 * time.Millisecond) {
		if owned, err := h.Owned(); !owned {
			return err
		}
	}
	return errors.New("the server was told to stop, and has not ended yet")
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/client"
	"remit/internal/edge/wire/route"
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
	cmd.Flags().StringVar(&o.Database, "database", "",
		"a postgres:// `URL` or an SQLite file (default $REMIT_DATABASE, or SQLite in REMIT_HOME)")
	cmd.Flags().StringVar(&o.PublicURL, "public-url", "",
		"the `URL` that people reach it at, behind a proxy or Tailscale (default $REMIT_PUBLIC_URL)")
}

func (o ServeOptions) run(ctx context.Context, serve Serve, ready func(url string) error) error {
	var err error
	o.Home, err = home.Open()
	if err != nil {
		return err
	}
	o.Database, err = database(o.Database)
	if err != nil {
		return err
	}
	o.PublicURL = cmp.Or(o.PublicURL, os.Getenv("REMIT_PUBLIC_URL"))
	err = serve(ctx, o, ready)
	if !errors.Is(err, home.ErrOwned) {
		return err
	}
	other := "REMIT_HOME"
	if o.Home.Replica != "" {
		other = "REMIT_REPLICA"
	}
	return fmt.Errorf("%w, %s; end it with `remit stop`, or set another %s", err, o.Home.Dir, other)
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
		Use:   "serve",
		Short: "Run the server in the foreground",
		Args:  cobra.NoArgs,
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
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return o.startAndOpen(cmd, serve, !noOpen) }
	o.addFlags(cmd)
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "print the sign-in link, and open no browser")
	return addWorkspace(cmd)
}

// startAndOpen opens the chat. If no server runs, it runs one in the foreground first.
func (o ServeOptions) startAndOpen(cmd *cobra.Command, serve Serve, browse bool) error {
	open := connected(func(s session, _ []string) error { return openChat(s, browse) })
	_, err := client.Find(cmd.Context())
	if err == nil {
		if o != (ServeOptions{}) {
			return errors.New("a server is running already, so its address and database cannot be chosen; end it with `remit stop`")
		}
		return open(cmd, nil)
	}
	if !errors.Is(err, client.ErrNoServer) {
		return err
	}

	if h, err := home.Open(); err == nil && o.Database == "" { // if it cannot be opened, run says so
		if err := client.SameDatabase(h); err != nil {
			return err
		}
	}
	return o.run(cmd.Context(), serve, func(string) error {
		defer cmd.PrintErrln("Remit is running. Ctrl-C ends it.")
		return open(cmd, nil)
	})
}

func openChat(s session, browse bool) error {
	if err := s.offerProviders(); err != nil {
		return err
	}
	link, err := call(s, route.MakeSignInLink, route.None{})
	if err != nil {
		return err
	}
	w, err := s.workspace()
	switch {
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
	cmd := exec.Command(browserOpener(), link)
	if err := cmd.Start(); err == nil {
		_ = cmd.Process.Release()
	}
}

// browserOpener returns the program that opens a link, or nothing on a machine without a desktop.
func browserOpener() string {
	switch {
	case os.Getenv("BROWSER") != "":
		return os.Getenv("BROWSER")
	case runtime.GOOS == "darwin":
		return "open"
	case runtime.GOOS == "windows":
		return "explorer"
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		return "xdg-open"
	}
	return ""
}

func stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop",
		Short: "End the server",
		Args:  cobra.NoArgs,
		Long:  "Ends the server, with its commands and background jobs. Waiting cards stay, and open turns go on at the next start.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := stopServer(cmd.Context())
			if errors.Is(err, client.ErrNoServer) {
				cmd.PrintErrln("No server is running.")
				return nil
			}
			if err != nil {
				return err
			}
			if os.Getenv("REMIT_URL") == "" {
				cmd.PrintErrln("The server has ended.")
			}
			return nil
		},
	}
}

// stopServer tells the server to stop. If it is on this machine, it also waits for its end.
func stopServer(ctx context.Context) error {
	server, err := client.Find(ctx)
	if err != nil {
		return err
	}
	if _, err := client.Call(ctx, server, route.StopServer, route.None{}); err != nil {
		return err
	}
	if !server.Local {
		return nil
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

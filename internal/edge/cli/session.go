package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/account/provider"
	"remit/internal/decide/judge"
	"remit/internal/edge/cli/client"
	"remit/internal/edge/wire"
)

// A session is one command with its server.
type session struct {
	*cobra.Command
	ctx    context.Context
	server *client.Client
}

// connected makes a command's function of one that needs a server.
func connected(f func(s session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		server, err := client.Connect(cmd.Context())
		if err != nil {
			return err
		}
		return f(session{cmd, cmd.Context(), server}, args)
	}
}

func get[Out any](s session, format string, values ...string) (Out, error) {
	return client.Get[Out](s.ctx, s.server, route(format, values...))
}

func send[Out, In any](s session, method string, in In, format string, values ...string) (Out, error) {
	return client.Send[Out](s.ctx, s.server, method, route(format, values...), in)
}

func do(s session, method, format string, values ...string) error {
	return client.Do(s.ctx, s.server, method, route(format, values...))
}

// post sends a request without a body, and returns its answer.
func post[Out any](s session, format string, values ...string) (Out, error) {
	return send[Out, client.Nothing](s, http.MethodPost, nil, format, values...)
}

// list prints a listing that comes whole.
func (t table[T]) list(s session, format string, values ...string) error {
	all, err := get[wire.List[T]](s, format, values...)
	if err != nil {
		return err
	}
	return t.print(s.Command, all.Items)
}

// pages reads a listing up to that many items, or all for 0. Its path ends where another parameter can follow.
func pages[T any](s session, limit uint, path string) (items []T, _ error) {
	size := min(cmp.Or(limit, 500), 500)
	for cursor := ""; ; {
		page, err := client.Get[wire.List[T]](s.ctx, s.server, fmt.Sprintf("%s&limit=%d&cursor=%s", path, size, url.QueryEscape(cursor)))
		items, cursor = append(items, page.Items...), page.Next
		if limit > 0 && uint(len(items)) >= limit {
			return items[:limit], err
		}
		if cursor == "" {
			return items, err
		}
	}
}

// inWorkspace makes a command's function of one that needs this folder's workspace.
func inWorkspace(f func(s session, workspaceID string, args []string) error) func(*cobra.Command, []string) error {
	return connected(func(s session, args []string) error {
		w, err := s.workspace()
		if err != nil {
			return err
		}
		return f(s, w.ID, args)
	})
}

// route fills each %s with a value that stays one part of the address.
func route(format string, values ...string) string {
	escaped := make([]any, len(values))
	for i, v := range values {
		escaped[i] = strings.ReplaceAll(url.QueryEscape(v), "+", "%20")
	}
	return fmt.Sprintf(format, escaped...)
}

func addWorkspace(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().String("workspace", "", "another `workspace` than this folder's: a folder on the server's machine, a name or an id")
	cobra.CheckErr(cmd.MarkFlagDirname("workspace"))
	return cmd
}

// folder returns the folder that the command is about. A word that is no folder here is left as it is, as a workspace's name or id.
func (s session) folder() (string, error) {
	named, _ := s.Flags().GetString("workspace") // a command without that flag is about this folder
	if info, err := os.Stat(named); named != "" && (!s.server.Local || (err != nil || !info.IsDir()) && filepath.Base(named) == named) {
		return named, nil
	}
	return filepath.Abs(named)
}

// workspace returns the workspace of the command's folder, and gives it this shell's variables.
func (s session) workspace() (w wire.Workspace, err error) {
	var open wire.OpenWorkspace
	open.Folder, err = s.folder()
	if err != nil {
		return w, err
	}
	if s.server.Local {
		open.Path, open.Shell = os.Getenv("PATH"), judge.Environment(nil).All()
	}
	return send[wire.Workspace](s, http.MethodPost, open, "/workspaces")
}

// offerProviders hands this shell's model and keys to the local server, which may have started without them.
func (s session) offerProviders() error {
	env := wire.Environment(provider.ReadEnvironment(os.Getenv))
	if !s.server.Local || len(env) == 0 {
		return nil
	}
	_, err := send[client.Nothing](s, http.MethodPut, env, "/system/environment")
	return err
}

// completeFrom completes an argument from a server that is running. It starts none.
func completeFrom(candidates func(session) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		server, err := client.Find(cmd.Context())
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return candidates(session{cmd, cmd.Context(), server}), cobra.ShellCompDirectiveNoFileComp
	}
}

// says ends a command that returns nothing.
func (s session) says(err error, sentence string) error {
	if err != nil {
		return err
	}
	return report(s.Command, client.Nothing(nil), sentence)
}

// tell sends a request whose answer is empty.
func tell[In any](s session, method string, in In, format string, values ...string) error {
	_, err := send[client.Nothing](s, method, in, format, values...)
	return err
}

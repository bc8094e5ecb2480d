package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"remit/internal/account/provider"
	"remit/internal/decide/judge"
	"remit/internal/edge/cli/client"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// A session is one command with its server.
type session struct {
	*cobra.Command
	ctx    context.Context
	server *client.Client
}

// A runFunc is what cobra runs for a command.
type runFunc = func(*cobra.Command, []string) error

// connected makes a command's function of one that needs a server. It starts one if none runs.
func connected(f func(s session, args []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		server, err := client.Connect(cmd.Context())
		if err != nil {
			return err
		}
		return f(session{cmd, cmd.Context(), server}, args)
	}
}

// inWorkspace makes a command's function of one that needs this folder's workspace.
func inWorkspace(f func(s session, workspaceID string, args []string) error) runFunc {
	return connected(func(s session, args []string) error {
		w, err := s.workspace()
		if err != nil {
			return err
		}
		return f(s, w.ID, args)
	})
}

func addWorkspace(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().String("workspace", "",
		"another `workspace` than this folder's: a folder on the server's machine, a name or an id")
	cobra.CheckErr(cmd.MarkFlagDirname("workspace"))
	return cmd
}

// folder returns the folder that the command is about. A word that is no folder here is left as it is, as a
// workspace's name or id.
func (s session) folder() (string, error) {
	named, _ := s.Flags().GetString("workspace") // a command without that flag is about this folder
	if named != "" && (!s.server.Local || isBareName(named)) {
		return named, nil
	}
	return filepath.Abs(named)
}

// isBareName reports whether a word is neither a path nor a folder here.
func isBareName(word string) bool {
	info, err := os.Stat(word)
	isFolder := err == nil && info.IsDir()
	return !isFolder && filepath.Base(word) == word
}

// workspace returns the workspace of the command's folder, and gives it this shell's variables.
func (s session) workspace() (wire.Workspace, error) {
	folder, err := s.folder()
	if err != nil {
		return wire.Workspace{}, err
	}
	open := wire.OpenWorkspace{Folder: folder}
	if s.server.Local {
		open.Path = os.Getenv("PATH")
		open.Shell = judge.Environment(nil).All()
	}
	return call(s, route.OpenWorkspace, route.Body(open))
}

// offerProviders hands this shell's model and keys to the local server, which may have started without them.
func (s session) offerProviders() error {
	env := wire.Environment(provider.ReadEnvironment(os.Getenv))
	if !s.server.Local || len(env) == 0 {
		return nil
	}
	return do(s, route.OfferProviderVariables, route.Body(env))
}

// completeFrom completes an argument with the items that a running server lists. It starts none. If the listing
// fails, there is nothing to offer.
func completeFrom[T any](list func(session) ([]T, error), candidate func(T) string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		server, err := client.Find(cmd.Context())
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		items, _ := list(session{cmd, cmd.Context(), server})
		var candidates []string
		for _, item := range items {
			candidates = append(candidates, candidate(item))
		}
		return candidates, cobra.ShellCompDirectiveNoFileComp
	}
}

// maxCompletions bounds what is offered of a listing that comes in pages.
const maxCompletions = 50

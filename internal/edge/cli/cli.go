// Package cli is the command line. All but check and serve are clients of the API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/check"
	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

// Main runs the command that the arguments name, and returns its exit code.
func Main(version string, serve Serve) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	root := startCommand(serve)
	root.Version = version
	root.SilenceErrors = true
	root.SilenceUsage = true
	addCommands(root, serve)
	// Whatever fails before a command starts is a wrong use of it.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		err = exit.Usage(err)
	}
	status, unsaid := exit.Of(err)
	if unsaid {
		complain(cmd, status, err)
	}
	return int(status)
}

// addCommands lists the commands as the help shows them.
func addCommands(root *cobra.Command, serve Serve) {
	cobra.EnableCommandSorting = false
	under := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	under("Work", runCommand(), undoCommand(), redoCommand(), turnsCommand(), snapshotCommand(), workspaceCommand(), modelCommand())
	under("Decide", approvalsCommand(), levelCommand(), rulesCommand(), grantCommand(), check.Command(), auditCommand(), noticesCommand())
	under("Other agents and tools", connectCommand(), disconnectCommand(), hookCommand(), mcpCommand(), actionCommand(), connectorCommand())
	under("Records", recordCommand(), tableCommand(), guestCommand(), knowledgeCommand())
	under("Automate", taskCommand(), savedAgentCommand(), triggerCommand(), workflowCommand(), scheduleCommand(), mailCommand(), channelCommand(), deliveriesCommand())
	under("People and money", loginCommand(), pairCommand(), accountCommand(), tokenCommand(), peopleCommand(), shareCommand(), orgCommand(), protectionCommand(), usageCommand(), balanceCommand())
	under("The server", serveCommand(serve), stopCommand(), doctorCommand(), backupCommand(), restoreCommand())
}

func complain(cmd *cobra.Command, status exit.Status, err error) {
	cmd.PrintErrln("remit:", text.Visible(strings.TrimSpace(err.Error())))
	if p, ok := errors.AsType[*wire.Problem](err); ok && p.Hint != "" {
		cmd.PrintErrln(text.Visible(p.Hint))
	} else if status == exit.WrongUse {
		cmd.PrintErrf("Run `%s --help` for its use.\n", cmd.CommandPath())
	} else if ok && p.Code == "not_found" && listing(cmd, p.Detail) != "" {
		cmd.PrintErrf("`%s` lists them.\n", listing(cmd, p.Detail))
	}
}

// listing returns the command that lists the kind of thing that was not found, if the user named that thing.
func listing(cmd *cobra.Command, detail string) string {
	names := func(typed string) bool { return typed != "" && strings.HasSuffix(detail, strconv.Quote(typed)) }
	if to := cmd.Flags().Lookup("to"); to != nil && cmd.Name() == "undo" && names(to.Value.String()) {
		return "remit turns"
	}
	if cmd.HasParent() && names(cmd.Flags().Arg(0)) {
		if list, _, _ := cmd.Parent().Find([]string{"list"}); list.Name() == "list" {
			return list.CommandPath()
		}
	}
	return ""
}

// group returns a command that only holds others. Alone it runs the first of them.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: commands[0].RunE}
	cmd.Flags().AddFlagSet(commands[0].Flags())
	cmd.AddCommand(commands...)
	return cmd
}

// takes accepts exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != len(names) {
			return fmt.Errorf("`%s` takes %s, and got %s", cmd.CommandPath(), strings.Join(names, " "), text.Count(len(args), "argument"))
		}
		return nil
	}
}

func hasCode(err error, code string) bool {
	p, ok := errors.AsType[*wire.Problem](err)
	return ok && p.Code == code
}

// oneOf completes a flag with its values.
func oneOf(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

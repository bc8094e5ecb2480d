// Package cli is the command line. Nearly every command is a client of the API; those that work without a server
// are serve, check, backup, restore, doctor, connect, disconnect and schedule.
//
// Start at addCommands, which leads to each command's file. A command that needs the server gets a session from
// connected, calls a route with the functions in request.go, and prints with those in output.go.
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
	under("Work",
		runCommand(), undoCommand(), redoCommand(), turnsCommand(), snapshotCommand(), workspaceCommand(), modelCommand())
	under("Decide",
		approvalsCommand(), levelCommand(), rulesCommand(), grantCommand(), check.Command(), auditCommand(), noticesCommand())
	under("Other agents and tools",
		connectCommand(), disconnectCommand(), hookCommand(), mcpCommand(), actionCommand(), connectorCommand())
	under("Records",
		recordCommand(), tableCommand(), guestCommand(), knowledgeCommand())
	under("Automate",
		taskCommand(), savedAgentCommand(), triggerCommand(), workflowCommand(), scheduleCommand(),
		mailCommand(), channelCommand(), deliveriesCommand())
	under("People and money",
		loginCommand(), pairCommand(), accountCommand(), tokenCommand(), peopleCommand(), shareCommand(),
		orgCommand(), protectionCommand(), usageCommand(), balanceCommand())
	under("The server",
		serveCommand(serve), stopCommand(), doctorCommand(), backupCommand(), restoreCommand())
}

// complain prints an error, and the next step if there is one.
func complain(cmd *cobra.Command, status exit.Status, err error) {
	cmd.PrintErrln("remit:", text.Visible(strings.TrimSpace(err.Error())))
	problem, isProblem := errors.AsType[*wire.Problem](err)
	switch {
	case isProblem && problem.Hint != "":
		cmd.PrintErrln(text.Visible(problem.Hint))
	case status == exit.WrongUse:
		cmd.PrintErrf("Run `%s --help` for its use.\n", cmd.CommandPath())
	case isProblem && problem.Code == "not_found":
		if list := commandThatLists(cmd, problem.Detail); list != "" {
			cmd.PrintErrf("`%s` lists them.\n", list)
		}
	}
}

// commandThatLists returns the command that lists the kind of thing that was not found, if the user named that thing.
func commandThatLists(cmd *cobra.Command, detail string) string {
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

// hasCode reports whether err is the server's refusal with that code.
func hasCode(err error, code string) bool {
	p, ok := errors.AsType[*wire.Problem](err)
	return ok && p.Code == code
}

// theOne returns the only thing that a name has matched.
func theOne[T any](found []T, noun, name string) (T, error) {
	var none T
	list := "`remit " + noun + " list`"
	switch len(found) {
	case 0:
		return none, &wire.Problem{Detail: fmt.Sprintf("there is no %s %q", noun, name), Hint: list + " lists them."}
	case 1:
		return found[0], nil
	}
	several := fmt.Sprintf("%s are called %q", text.Count(len(found), noun), name)
	return none, &wire.Problem{Detail: several, Hint: "Give an id from " + list + "."}
}

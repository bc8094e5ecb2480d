package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/hook"
)

// forClient makes a command that takes the name of a coding agent.
func forClient(name, short string, run func(*cobra.Command, *hook.Client) error) *cobra.Command {
	return &cobra.Command{
		Use:       name + " " + strings.Join(hook.Names(), "|"),
		Short:     short,
		Args:      takes("CLIENT"),
		ValidArgs: hook.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := hook.Named(args[0])
			if err != nil {
				return exit.Usage(err)
			}
			return run(cmd, c)
		},
	}
}

func addKeepPrompts(cmd *cobra.Command, keep *bool) *cobra.Command {
	cmd.Flags().BoolVar(keep, "keep-prompts", false,
		"let the agent still ask its own questions about a call that Remit allows")
	return cmd
}

func hookCommand() *cobra.Command {
	var keep bool
	cmd := forClient("hook", "Answer one event of a connected coding agent", func(cmd *cobra.Command, c *hook.Client) error {
		return runHook(cmd, c, keep)
	})
	return addKeepPrompts(cmd, &keep)
}

func connectCommand() *cobra.Command {
	var keep bool
	cmd := forClient("connect", "Put a coding agent's commands and edits behind the gate", func(cmd *cobra.Command, c *hook.Client) error {
		return connectClient(cmd, c, keep)
	})
	return addKeepPrompts(cmd, &keep)
}

func connectClient(cmd *cobra.Command, c *hook.Client, keepPrompts bool) error {
	setup, err := hook.ThisProgram()
	if err != nil {
		return err
	}
	setup.KeepPrompts = keepPrompts
	changed, err := c.Connect(setup)
	if err != nil {
		return err
	}
	file, err := c.File()
	if err != nil {
		return err
	}

	state, prompts := "is connected", c.Prompts
	if !changed {
		state = "was already connected"
	}
	if keepPrompts {
		prompts = "Its own permission prompts stay, after Remit's cards."
	}
	said := fmt.Sprintf("%s %s, in %s.\n\n- %s\n", c.Title, state, file, prompts)
	said += "- A call that needs your answer waits in `remit approvals`, and the agent seems to hang until then.\n"
	said += "- A notice on the desktop tells you of it. For your phone, see `remit notices set --help` and `remit pair`.\n"
	said += "- The agent runs its own commands, so Remit's sandbox does not hold them.\n"
	if c.Caveat != "" {
		said += "- " + c.Caveat + "\n"
	}
	return report(cmd, file, said+"\nStart the agent anew. `remit doctor` checks the hook, and `remit undo` takes a turn back.")
}

func disconnectCommand() *cobra.Command {
	return forClient("disconnect", "Take Remit's hook out of a coding agent's settings", func(cmd *cobra.Command, c *hook.Client) error {
		changed, err := c.Disconnect()
		if err != nil {
			return err
		}
		if !changed {
			return report(cmd, changed, c.Title+" was not connected.")
		}
		return report(cmd, changed, c.Title+" is disconnected, from its next start.")
	})
}

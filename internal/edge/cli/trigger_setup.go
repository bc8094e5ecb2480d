package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// setupFlags adds the flags that fill a trigger's setup. Each takes the setup's present value as its default.
func (n triggerNoun) setupFlags(flags *pflag.FlagSet, t *wire.TriggerSetup) {
	flags.StringVarP(&t.Prompt, "prompt", "p", t.Prompt, "what is to be done; on a schedule, ! and a command needs no model")
	flags.StringVarP(&t.Schedule, "schedule", "s", t.Schedule, "daily 02:30, weekly mon 08:00, every 90m, or a cron line")
	flags.StringVar(&t.Zone, "zone", t.Zone, "the schedule's IANA time `zone`")
	flags.StringVarP(&t.Model, "model", "m", t.Model, "`PROVIDER/MODEL`, if not the default")
	termFlags(flags, t)
	flags.StringVar(&t.Email, "email", t.Email, "send each result to this `address`")
	flags.StringVar(&t.Channel, "channel", t.Channel, "send each result to the channel with this `name`")
	if n == "trigger" {
		m := &t.Mailbox
		flags.StringVar(&m.Host, "imap-host", m.Host, "start a run for each mail on this `host`; the password is then read from the input")
		flags.IntVar(&m.Port, "imap-port", m.Port, "its `port` (default: 993, or 143 without tls)")
		flags.StringVar(&m.Security, "imap-security", m.Security, "tls (default), starttls or none")
		flags.StringVar(&m.Username, "imap-user", m.Username, "the `name` to sign in with")
		flags.StringVar(&m.Folder, "imap-folder", m.Folder, "the `folder` to read (default: INBOX)")
	}
}

// termFlags adds the flags for what a run may do.
func termFlags(flags *pflag.FlagSet, t *wire.TriggerSetup) {
	flags.StringVar(&t.Level, "level", t.Level, "ask, auto or full, up to the workspace's (default: the workspace's)")
	flags.StringSliceVar(&t.Tools, "tools", t.Tools,
		"the `tools` that it may use (default: its agent's, or the built-in ones and web search)")
	flags.StringSliceVar(&t.Recipients, "recipients", t.Recipients,
		"where its calls may publish: git remotes, `hosts`, addresses or operations")
	flags.StringVar(&t.Limit, "limit", t.Limit, "the most that one run may spend, as an `AMOUNT`")
	flags.StringVar(&t.OnAsk, "on-ask", t.OnAsk, "when a call needs a card: fail (a task's default) or hold")
	flags.StringVar(&t.HoldFor, "hold-for", t.HoldFor, "how `long` a held card waits: 1h, 1d or 7d (default)")
	flags.StringSliceVar(&t.Deputies, "deputies", t.Deputies, "the `people` who also decide its cards and hear of failures")
}

func completeSetup(cmd *cobra.Command) *cobra.Command {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("model", modelNames))
	return completeTerms(addJSON(cmd))
}

func completeTerms(cmd *cobra.Command) *cobra.Command {
	oneOf(cmd, "level", "ask", "auto", "full")
	oneOf(cmd, "on-ask", "fail", "hold")
	oneOf(cmd, "hold-for", "1h", "1d", "7d")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("tools", toolNames))
	return addWorkspace(cmd)
}

// finishSetup adds what no flag holds.
func finishSetup(s session, t *wire.TriggerSetup) error {
	t.Tools = trimmed(t.Tools)
	if slices.ContainsFunc([]string{"imap-host", "imap-port", "imap-security", "imap-user"}, s.Flags().Changed) {
		password, err := readPassword(s.Command, "The mailbox's password")
		if err != nil {
			return err
		}
		t.Mailbox.Password = password
	}
	if t.Workspace == "" || s.Flags().Changed("workspace") {
		w, err := s.workspace()
		if err != nil {
			return err
		}
		t.Workspace = w.ID
	}
	return s.offerProviders()
}

// replaceSetup changes those parts of a stored trigger's setup that the flags name, and returns the trigger.
func replaceSetup(s session, t wire.Trigger, define func(*pflag.FlagSet, *wire.TriggerSetup)) (wire.Trigger, error) {
	if err := overlay(s, &t.TriggerSetup, define); err != nil {
		return wire.Trigger{}, err
	}
	if err := finishSetup(s, &t.TriggerSetup); err != nil {
		return wire.Trigger{}, err
	}
	return call(s, route.ReplaceTrigger, route.IDAndBody(t.ID, t.TriggerSetup))
}

// addTrigger adds a task, or a trigger of the agent that t names by its name or id.
func (n triggerNoun) addTrigger(s session, t wire.NewTrigger) error {
	if n == "trigger" {
		agent, err := findAgent(s, t.Agent)
		if err != nil {
			return err
		}
		t.Agent = agent.ID
	}
	if err := finishSetup(s, &t.TriggerSetup); err != nil {
		return err
	}
	added, err := call(s, route.AddTrigger, route.Body(t))
	if err != nil {
		return err
	}
	return describeTrigger(s, added)
}

func (n triggerNoun) add() *cobra.Command {
	t := wire.NewTrigger{TriggerSetup: wire.TriggerSetup{Zone: localZone()}}
	var webhook bool
	cmd := &cobra.Command{
		Use:     "add NAME --prompt TEXT --schedule SPEC",
		Short:   "Add a task in this workspace",
		Args:    takes("NAME"),
		Example: "  remit task add digest --prompt 'Summarise the last day of commits' --schedule 'daily 08:00' --email me@example.com",
		PreRunE: func(*cobra.Command, []string) error {
			if t.OnAsk != "" && t.OnAsk != "fail" && t.OnAsk != "hold" {
				return exit.Usage(errors.New("--on-ask must be fail or hold"))
			}
			return nil
		},
		RunE: connected(func(s session, args []string) error {
			t.Name = args[0]
			if webhook {
				t.Kind = "webhook"
			} else if t.Mailbox.Host != "" {
				t.Kind = "mail"
			}
			return n.addTrigger(s, t)
		}),
	}
	n.setupFlags(cmd.Flags(), &t.TriggerSetup)
	cmd.Flags().BoolVar(&t.Paused, "paused", false, "add it paused")
	cmd.MarkFlagsMutuallyExclusive("email", "channel")
	needed := "schedule"
	if n == "trigger" {
		cmd.Use = "add NAME --agent AGENT --prompt TEXT"
		cmd.Short = "Give an agent a trigger in this workspace"
		needed = "agent"
		cmd.Example = "  remit trigger add nightly --agent triage --prompt 'Look at new reports' --schedule 'daily 02:00'\n" +
			"  remit trigger add orders --agent clerk --prompt 'File this order' --webhook"
		cmd.Flags().StringVar(&t.Agent, "agent", "", "the saved `agent` that it starts")
		cmd.Flags().BoolVar(&webhook, "webhook", false, "start a run for each signed webhook")
		cmd.MarkFlagsOneRequired("schedule", "webhook", "imap-host")
		cmd.MarkFlagsMutuallyExclusive("schedule", "webhook", "imap-host")
	}
	cobra.CheckErr(cmd.MarkFlagRequired("prompt"))
	cobra.CheckErr(cmd.MarkFlagRequired(needed))
	return completeSetup(cmd)
}

func (n triggerNoun) set() *cobra.Command {
	define := func(flags *pflag.FlagSet, t *wire.TriggerSetup) {
		flags.StringVar(&t.Name, "name", t.Name, "a new `name`")
		n.setupFlags(flags, t)
	}
	cmd := n.about("set NAME", "Change what the flags name", func(s session, t wire.Trigger, _ []string) error {
		if s.Flags().Changed("email") || s.Flags().Changed("channel") {
			t.Email, t.Channel = "", ""
		}
		t, err := replaceSetup(s, t, define)
		if err != nil {
			return err
		}
		return describeTrigger(s, t)
	})
	define(cmd.Flags(), new(wire.TriggerSetup))
	return completeSetup(cmd)
}

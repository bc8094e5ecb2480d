package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/account/provider"
	"remit/internal/edge/cli/client"
	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// maxInput is past every limit of a message, so the server names the one that was passed.
const maxInput = 21 << 20

var modes = []string{"answer", "plan", "execute", "coordinate"}

// limitCodes are those of a turn that a grant or the balance refuses, at its start or later.
var limitCodes = []string{"grant_ended", "grant_used_up", "quota_exceeded", "price_unknown"}

type runOptions struct {
	wire.NewTurn
	conversation string
	files        []string
	variables    variableFlags
	agent        wire.Agent // the saved one that a new conversation is with, if any
}

func runCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run PROMPT",
		Short: "Run one turn in this folder",
		Args:  cobra.MinimumNArgs(1),
		Long: "Runs one turn in this folder. The model's words go to standard output, and its calls to standard error.\n" +
			"On a terminal, cards are answered in place. A PROMPT of - is read from standard input, and one\n" +
			"that starts with ! is a command, which needs no model. Ctrl-C stops the turn.",
		Example: "  remit run 'Fix the failing test'\n" +
			"  remit run --on-ask wait 'Tidy up the build folder'\n" +
			"  remit run '!rm old.log'\n" +
			"  git diff | remit run -f /dev/stdin 'Review this'",
		PreRunE: o.complete,
		RunE:    connected(func(s session, _ []string) error { return o.run(s) }),
	}
	cmd.Flags().StringVarP(&o.conversation, "conversation", "c", "", "go on in the conversation with this `ID`")
	return o.addFlags(cmd)
}

func (o *runOptions) addFlags(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.StringVarP(&o.Model, "model", "m", "",
		"`PROVIDER/MODEL` (default: $REMIT_MODEL, the one in the settings, or one that Remit picks)")
	flags.StringVar(&o.Effort, "effort", "", "how hard the model reasons: "+strings.Join(efforts, ", "))
	flags.StringVar(&o.Mode, "mode", "", "answer or plan to only read, execute (default), or coordinate for sub-agents")
	flags.IntVar(&o.MaxCalls, "max-calls", 0, "stop rather than pass `N` calls (default: the workspace's limit)")
	flags.StringVar(&o.OnAsk, "on-ask", "",
		"when a call needs a card: fail with exit code 3, or wait (default: fail without a terminal)")
	flags.StringArrayVarP(&o.files, "file", "f", nil, "attach a text `file`, a picture or a PDF")
	o.variables.addTo(flags, "env", "this conversation's")
	oneOf(cmd, "effort", efforts...)
	oneOf(cmd, "mode", modes...)
	oneOf(cmd, "on-ask", "fail", "wait")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("model", modelNames))
	return addWorkspace(addJSON(cmd))
}

// complete checks the options and reads the input, before any server is started.
func (o *runOptions) complete(cmd *cobra.Command, args []string) error {
	if o.OnAsk == "" && interactive() {
		o.OnAsk = "wait"
	}
	o.OnAsk = cmp.Or(o.OnAsk, "fail")
	o.Text = strings.Join(args, " ")
	if err := o.check(cmd); err != nil {
		return exit.Usage(err)
	}

	if o.Text == "-" {
		prompt, err := readDecoded(cmd.InOrStdin(), maxInput)
		if err != nil {
			return fmt.Errorf("cannot read the prompt: %w", err)
		}
		o.Text = prompt
	}
	variables, err := o.variables.read()
	if err != nil {
		return err
	}
	o.Variables = variables
	for _, path := range o.files {
		data, err := readUpTo(path, maxInput)
		if err != nil {
			return fmt.Errorf("cannot attach the file: %w", err)
		}
		o.Files = append(o.Files, wire.Upload{Name: filepath.Base(path), Data: data})
	}
	return nil
}

func (o *runOptions) check(cmd *cobra.Command) error {
	switch {
	case o.OnAsk != "wait" && o.OnAsk != "fail":
		return fmt.Errorf("--on-ask must be fail or wait, not %q", o.OnAsk)
	case o.Mode != "" && !slices.Contains(modes, o.Mode):
		return fmt.Errorf("--mode must be answer, plan, execute or coordinate, not %q", o.Mode)
	case o.Effort != "" && !slices.Contains(efforts, o.Effort):
		return fmt.Errorf("--effort must be one of %s, not %q", strings.Join(efforts, ", "), o.Effort)
	case o.MaxCalls < 1 && cmd.Flags().Changed("max-calls"):
		return errors.New("--max-calls must be at least 1")
	case o.Model != "" && !strings.Contains(o.Model, "/"):
		return fmt.Errorf("--model must be PROVIDER/MODEL, as in openai/%s", o.Model)
	case strings.TrimSpace(o.Text) == "" && len(o.files) == 0:
		return errors.New("the prompt is empty")
	}
	return nil
}

func interactive() bool { return isTerminal(os.Stdin) && isTerminal(os.Stderr) }

func (o runOptions) run(s session) error {
	if err := s.offerProviders(); err != nil {
		return err
	}
	if s.server.Local { // the server may also hold the keys of other shells
		o.PickFrom = provider.ReadEnvironment(os.Getenv).First()
	}
	if o.conversation == "" {
		if err := o.newConversation(s); err != nil {
			return err
		}
	}
	// Ctrl-C must not cut this request off, or a turn might run that nobody stops.
	uninterrupted := s
	uninterrupted.ctx = context.WithoutCancel(s.ctx)
	turn, err := call(uninterrupted, route.StartTurn, route.IDAndBody(o.conversation, o.NewTurn))
	if slices.ContainsFunc(limitCodes, func(code string) bool { return hasCode(err, code) }) {
		return exit.With(exit.Denied, err)
	}
	if err != nil {
		return err
	}
	return followToEnd(s, turn, o.OnAsk == "wait")
}

// followToEnd shows a turn until it ends, and stops it at Ctrl-C.
func followToEnd(s session, turn wire.Turn, waits bool) error {
	f := &follower{session: s, turn: turn, asks: waits && interactive(), waits: waits}
	err := f.follow()
	if s.ctx.Err() != nil {
		afterInterrupt, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), 15*time.Second)
		defer cancel()
		f.ctx = afterInterrupt
		err = f.stop()
	}
	if err != nil {
		return err
	}
	return f.conclude()
}

// stop stops the turn, and prints what is left of it.
func (f *follower) stop() error {
	err := do(f.session, route.StopTurn, route.ID(f.turn.ID))
	if errors.Is(err, client.ErrUnreachable) {
		return fmt.Errorf("%w, so the turn was not stopped, and goes on when the server is back", client.ErrUnreachable)
	}
	if err != nil {
		return err
	}
	return f.read()
}

// conversationHere describes a conversation in the command's folder.
func (s session) conversationHere(mode string) (wire.NewConversation, error) {
	w, err := s.workspace()
	if err != nil {
		return wire.NewConversation{}, err
	}
	folder, err := s.folder()
	if err != nil {
		return wire.NewConversation{}, err
	}
	if folder == w.ID || folder == w.Name { // the workspace was named, and no folder in it
		folder = ""
	}
	return wire.NewConversation{Workspace: w.ID, Folder: folder, Mode: mode}, nil
}

func (o *runOptions) newConversation(s session) error {
	here, err := s.conversationHere(o.Mode)
	if err != nil {
		return err
	}
	here.Agent = o.agent.ID
	c, err := call(s, route.OpenConversation, route.Body(here))
	if err != nil {
		return err
	}
	o.conversation = c.ID
	o.Mode = "" // the conversation has it
	if o.Model == "" && o.agent.Model == "" {
		o.Model = os.Getenv("REMIT_MODEL")
	}
	return nil
}

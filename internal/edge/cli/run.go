package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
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
	"remit/internal/lib/text"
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
		Use: "run PROMPT", Short: "Run one turn in this folder", Args: cobra.MinimumNArgs(1),
		Long: "Runs one turn in this folder. The model's words go to standard output, and its calls to standard error.\n" +
			"On a terminal, cards are answered in place. A PROMPT of - is read from standard input, and one\n" +
			"that starts with ! is a command, which needs no model. Ctrl-C stops the turn.",
		Example: "  remit run 'Fix the failing test'\n  remit run --on-ask wait 'Tidy up the build folder'\n  remit run '!rm old.log'\n  git diff | remit run -f /dev/stdin 'Review this'",
		PreRunE: o.complete,
		RunE:    connected(func(s session, _ []string) error { return o.run(s) }),
	}
	cmd.Flags().StringVarP(&o.conversation, "conversation", "c", "", "go on in the conversation with this `ID`")
	return o.addFlags(cmd)
}

func (o *runOptions) addFlags(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.StringVarP(&o.Model, "model", "m", "", "`PROVIDER/MODEL` (default: $REMIT_MODEL, the one in the settings, or one that Remit picks)")
	flags.StringVar(&o.Effort, "effort", "", "how hard the model reasons: "+strings.Join(efforts, ", "))
	flags.StringVar(&o.Mode, "mode", "", "answer or plan to only read, execute (default), or coordinate for sub-agents")
	flags.IntVar(&o.MaxCalls, "max-calls", 0, "stop rather than pass `N` calls (default: the workspace's limit)")
	flags.StringVar(&o.OnAsk, "on-ask", "", "when a call needs a card: fail with exit code 3, or wait (default: fail without a terminal)")
	flags.StringArrayVarP(&o.files, "file", "f", nil, "attach a text `file`, a picture or a PDF")
	o.variables.addTo(flags, "env", "this conversation's")
	oneOf(cmd, "effort", efforts...)
	oneOf(cmd, "mode", modes...)
	oneOf(cmd, "on-ask", "fail", "wait")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("model", modelNames))
	return addWorkspace(addJSON(cmd))
}

// complete checks the options and reads the input, before any server is started.
func (o *runOptions) complete(cmd *cobra.Command, args []string) (err error) {
	if o.OnAsk == "" && interactive() {
		o.OnAsk = "wait"
	}
	o.OnAsk = cmp.Or(o.OnAsk, "fail")
	o.Text = strings.Join(args, " ")
	switch {
	case o.OnAsk != "wait" && o.OnAsk != "fail":
		return exit.Usage(fmt.Errorf("--on-ask must be fail or wait, not %q", o.OnAsk))
	case o.Mode != "" && !slices.Contains(modes, o.Mode):
		return exit.Usage(fmt.Errorf("--mode must be answer, plan, execute or coordinate, not %q", o.Mode))
	case o.Effort != "" && !slices.Contains(efforts, o.Effort):
		return exit.Usage(fmt.Errorf("--effort must be one of %s, not %q", strings.Join(efforts, ", "), o.Effort))
	case o.MaxCalls < 1 && cmd.Flags().Changed("max-calls"):
		return exit.Usage(errors.New("--max-calls must be at least 1"))
	case o.Model != "" && !strings.Contains(o.Model, "/"):
		return exit.Usage(fmt.Errorf("--model must be PROVIDER/MODEL, as in openai/%s", o.Model))
	case strings.TrimSpace(o.Text) == "" && len(o.files) == 0:
		return exit.Usage(errors.New("the prompt is empty"))
	case o.Text == "-":
		data, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxInput))
		if err == nil {
			o.Text, err = text.Decode(data)
		}
		if err != nil {
			return fmt.Errorf("cannot read the prompt: %w", err)
		}
	}
	o.Variables, err = o.variables.read()
	if err != nil {
		return err
	}
	for _, path := range o.files {
		data, err := readUpload(path)
		if err != nil {
			return fmt.Errorf("cannot attach the file: %w", err)
		}
		o.Files = append(o.Files, wire.Upload{Name: filepath.Base(path), Data: data})
	}
	return nil
}

func readUpload(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxInput))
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
	interrupted := s.ctx
	s.ctx = context.WithoutCancel(s.ctx)
	turn, err := send[wire.Turn](s, http.MethodPost, o.NewTurn, "/conversations/%s/turns", o.conversation)
	if slices.ContainsFunc(limitCodes, func(code string) bool { return hasCode(err, code) }) {
		return exit.With(exit.Denied, err)
	}
	if err != nil {
		return err
	}
	s.ctx = interrupted
	return followToEnd(s, turn, o.OnAsk == "wait")
}

// followToEnd shows a turn until it ends, and stops it at Ctrl-C.
func followToEnd(s session, turn wire.Turn, waits bool) (err error) {
	interrupted := s.ctx
	f := &follower{session: s, turn: turn, asks: waits && interactive(), waits: waits}
	if err = f.follow(); interrupted.Err() != nil {
		var cancel context.CancelFunc
		f.ctx, cancel = context.WithTimeout(context.WithoutCancel(interrupted), 15*time.Second)
		defer cancel()
		if err = do(f.session, http.MethodPost, "/turns/%s/stop", turn.ID); err == nil {
			err = f.read()
		} else if errors.Is(err, client.ErrUnreachable) {
			err = fmt.Errorf("%w, so the turn was not stopped, and goes on when the server is back", client.ErrUnreachable)
		}
	}
	if err != nil {
		return err
	}
	return f.conclude()
}

// here describes a conversation in the command's folder.
func (s session) here(mode string) (c wire.NewConversation, err error) {
	w, err := s.workspace()
	if err == nil {
		c.Folder, err = s.folder()
	}
	if c.Folder == w.ID || c.Folder == w.Name {
		c.Folder = ""
	}
	c.Workspace, c.Mode = w.ID, mode
	return c, err
}

func (o *runOptions) newConversation(s session) error {
	here, err := s.here(o.Mode)
	if err != nil {
		return err
	}
	o.Mode, here.Agent = "", o.agent.ID
	c, err := send[wire.Conversation](s, http.MethodPost, here, "/conversations")
	o.conversation = c.ID
	if o.Model == "" && o.agent.Model == "" {
		o.Model = os.Getenv("REMIT_MODEL")
	}
	return err
}

// noteChanges says what undo takes back of the turn, and what it does not. Without the results it says nothing.
func (f *follower) noteChanges() {
	results, err := get[wire.Results](f.session, "/turns/%s/results", f.turn.ID)
	if err != nil {
		return
	}
	if len(results.Paths.Paths) > 0 {
		f.note(dim, "It changed files. `remit undo` takes that back.")
	}
	if len(results.Replaced) > 0 {
		f.note(dim, describeReplaced(results.Replaced, 0, fewNames))
		f.note(dim, findReplaced)
	}
	if len(results.Missed) > 0 {
		f.note(dim, mayBeLost+" "+strings.Join(results.Missed, " "))
	}
	if results.Unknown != "" {
		f.note(dim, results.Unknown)
	}
	for _, effect := range results.Lasting {
		f.note(dim, "No undo takes this back: "+effect)
	}
}

// conclude says how the turn ended, and gives the exit code.
func (f *follower) conclude() error {
	t := f.turn
	if wantsJSON(f.Command) {
		whole, err := get[wire.Turn](f.session, "/turns/%s", t.ID)
		if err = errors.Join(err, printJSON(f.OutOrStdout(), whole)); err != nil {
			return err
		}
	}
	_ = do(f.session, http.MethodPost, "/conversations/%s/read", t.Conversation) // at worst, a dot stays
	f.noteChanges()
	next := "remit run --conversation " + t.Conversation + " '…'"
	switch t.Cause {
	case "":
		if t.Mode == "plan" && t.Model != "" {
			f.note(dim, "To start the plan: remit run --conversation "+t.Conversation+" --mode execute 'Carry out the plan.'")
		} else if t.Model != "" {
			f.note(dim, "To go on: "+next)
		}
		return nil
	case "command_failed":
		return exit.Failed
	case "denied":
		return exit.Denied
	case "needs_approval", "expired":
		if t.Triggered {
			return exit.With(exit.NeedsApproval, errors.New(t.Detail))
		}
		return exit.With(exit.NeedsApproval, &wire.Problem{Detail: t.Detail,
			Hint: "Run it on a terminal, or with --on-ask wait and answer through `remit approvals` or the inbox."})
	}
	if slices.Contains(limitCodes, t.Cause) {
		return exit.With(exit.Denied, errors.New(t.Detail))
	}
	return &wire.Problem{Detail: t.Detail, Hint: "To go on: " + next}
}

package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

type undoOptions struct {
	wire.UndoRequest
	dryRun, yes, filesOnly, diff bool
	keepRecords                  []string
}

func undoCommand() *cobra.Command {
	var o undoOptions
	cmd := &cobra.Command{
		Use:   "undo",
		Short: "Take the last turn back, and keep your own changes",
		Args:  cobra.NoArgs,
		Long: "Shows what taking a turn back would do, and then does it: the files that it changed, by shell commands\n" +
			"too, and its messages. What you changed between its commands stays, and whatever it removes\n" +
			"or overwrites is kept in a snapshot. `remit redo` brings it back.",
		RunE: connected(func(s session, _ []string) error { return o.run(s) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Turn, "to", "",
		"undo this `TURN` and all later ones of its conversation, or what an undo of it has left (default: the last turn here)")
	flags.BoolVar(&o.dryRun, "dry-run", false, "only show what it would do")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask first")
	flags.BoolVar(&o.diff, "diff", false, "show each file's diff")
	flags.BoolVar(&o.ChangesOnly, "changes-only", false, "keep the messages, and tell the model")
	flags.BoolVar(&o.filesOnly, "files-only", false, "leave git's branches and index where they are")
	flags.BoolVar(&o.RecordsOnly, "records-only", false, "leave the files, and keep the messages")
	flags.StringArrayVar(&o.Skip, "keep", nil, "leave this `path` as it is")
	flags.StringArrayVar(&o.keepRecords, "keep-record", nil, "leave the draft of the record with this `name` as it is")
	flags.StringArrayVar(&o.Also, "also", nil,
		"take this `path or record` back too, as the preview names it; . for all paths")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("to", completeFrom(
		func(s session) ([]wire.PastTurn, error) { return turnsOf(s, 20) },
		func(t wire.PastTurn) string { return cobra.CompletionWithDesc(t.ID, text.Line(t.Goal)) },
	)))
	return addWorkspace(addJSON(cmd))
}

func (o undoOptions) run(s session) error {
	if o.Turn == "" {
		last, err := o.lastTurn(s)
		if err != nil {
			return err
		}
		o.Turn = last
	}
	if err := fromHere(s, o.Skip); err != nil {
		return err
	}
	o.Skip = append(o.Skip, o.keepRecords...)
	return o.previewAndUndo(s)
}

// previewAndUndo shows the undo, has it confirmed, and makes exactly that one. If something has changed in
// between, it starts again.
func (o undoOptions) previewAndUndo(s session) error {
	p, err := call(s, route.PreviewUndo, route.Body(o.UndoRequest))
	if err != nil {
		return err
	}
	if o.dryRun {
		return report(s.Command, p, o.describe(p))
	}
	if !wantsJSON(s.Command) {
		if err := report(s.Command, p, o.describe(p)); err != nil {
			return err
		}
	}
	if !o.yes {
		if err := confirm(s, "Undo it?", "nothing was undone"); err != nil {
			return err
		}
	}
	u, err := call(s, route.Undo, route.Body(o.request(p)))
	if hasCode(err, "preview_stale") && (p.Jobs > 0 || !o.yes) { // a job may have written until it was stopped
		s.PrintErrln("Something has changed since that preview. This is how it stands now:")
		return o.previewAndUndo(s)
	}
	if err != nil {
		return err
	}
	if err := concludeUndo(s, u); err != nil {
		return err
	}
	if u.Left > 0 && !wantsJSON(s.Command) {
		s.PrintErrf("Left as it is: %s. `remit undo --to %s` offers that again.\n", text.Count(u.Left, "path"), o.Turn)
	}
	return nil
}

// lastTurn returns the latest turn that is not undone. If the messages are to stay, it must also have changed something.
func (o undoOptions) lastTurn(s session) (string, error) {
	turns, err := turnsOf(s, 500)
	if err != nil {
		return "", err
	}
	keepsMessages := o.ChangesOnly || o.RecordsOnly
	for _, t := range turns {
		if t.Undone == "" && (t.Changed || !keepsMessages) {
			return t.ID, nil
		}
	}
	return "", errors.New("this workspace has no turn to undo" + movedFolderHints(s))
}

// fromHere makes paths start from this folder, as a person means them.
func fromHere(s session, paths []string) error {
	if len(paths) == 0 || !s.server.Local {
		return nil
	}
	dir, err := s.folder()
	if err != nil {
		return err
	}
	if !filepath.IsAbs(dir) { // a workspace's name: the server starts them from its folder
		return nil
	}
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return fmt.Errorf("finding this folder: %w", err)
	}
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			paths[i] = filepath.Join(dir, path)
		}
	}
	return nil
}

func (o undoOptions) request(p wire.UndoPreview) wire.UndoRequest {
	o.Digest = p.Digest
	for _, row := range p.Paths.Paths {
		if o.filesOnly && row.Repository {
			o.Skip = append(slices.Clip(o.Skip), row.ID)
		}
	}
	return o.UndoRequest
}

// concludeUndo fails only for what no preview has foreseen. A redo has none.
func concludeUndo(s session, u wire.Undo) error {
	var b strings.Builder
	isRedo := u.Kind == "redo"
	status := exit.Done
	if u.State == "failed" || (isRedo && u.State == "partial") {
		status = exit.Failed
	}
	for _, row := range u.Paths.Paths {
		if row.Failed || (isRedo && row.Problem != "") {
			status = exit.Failed
			b.WriteString(describePath(row))
		}
	}
	b.WriteString(u.Summary)
	if !isRedo && u.State != "failed" {
		b.WriteString(" `remit redo` brings it back.")
	}
	if u.Snapshot != "" {
		b.WriteString("\n" + keptIn(u.Snapshot))
	}
	return reportWith(s.Command, status, u, b.String())
}

func redoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "redo",
		Short: "Take the last undo back",
		Args:  cobra.NoArgs,
		RunE: inWorkspace(func(s session, id string, _ []string) error {
			u, err := call(s, route.RedoInWorkspace, route.ID(id))
			if err != nil {
				return err
			}
			return concludeUndo(s, u)
		}),
	}
	cmd.Flags().BoolP("yes", "y", false, "accepted as for undo; redo does not ask")
	return addWorkspace(addJSON(cmd))
}

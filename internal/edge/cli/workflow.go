package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

func workflowCommand() *cobra.Command {
	return group("workflow", "Several agents in a row, with branches, loops and approvals",
		listWorkflows(), applyWorkflow(), showWorkflow(), publishWorkflow(), runWorkflow(), listWorkflowRuns(), listWorkflowSteps(), stopWorkflowRun(),
		listWorkflowVersions(), diffWorkflow(), restoreWorkflow(), scheduleWorkflow(), setWorkflow(), workflowSecret(),
		pauseWorkflow("pause", "Pause"), pauseWorkflow("resume", "Resume"), removeWorkflow())
}

// aboutWorkflow makes a command whose first argument is the name of one of the person's workflows, or an id. Those in brackets may be left out.
func aboutWorkflow(use, short string, f func(s session, w wire.WorkflowName, args []string) error) *cobra.Command {
	names := strings.Fields(use)[1:]
	own := func(s session) ([]wire.WorkflowName, error) { return pages[wire.WorkflowName](s, 0, "/workflows?") }
	cmd := &cobra.Command{
		Use: use, Short: short, Args: takes(names...),
		ValidArgsFunction: completeFrom(func(s session) (names []string) {
			all, _ := own(s)
			for _, w := range all {
				names = append(names, text.Line(w.Name))
			}
			return names
		}),
		RunE: connected(func(s session, args []string) error {
			all, err := own(s)
			if err != nil {
				return err
			}
			w, err := theOne(slices.DeleteFunc(all, func(w wire.WorkflowName) bool { return !strings.EqualFold(w.Name, args[0]) }), "workflow", args[0])
			if err != nil {
				byID, unknown := get[wire.Workflow](s, "/workflows/%s", args[0])
				w = byID.WorkflowName
				if unknown != nil {
					return err
				}
			}
			return f(s, w, args[1:])
		}),
	}
	if optional := strings.Count(use, "["); optional > 0 {
		cmd.Args = cobra.RangeArgs(len(names)-optional, len(names))
	}
	return addJSON(cmd)
}

func listWorkflows() *cobra.Command {
	var everyone bool
	cmd := &cobra.Command{
		Use: "list", Short: "List your workflows", Args: cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			all, err := pages[wire.WorkflowName](s, 0, fmt.Sprintf("/workflows?everyone=%t", everyone))
			if err != nil {
				return err
			}
			return table[wire.WorkflowName]{"ID\tNAME\tVERSION", "There is no workflow. `remit workflow apply FILE` makes one.", func(w wire.WorkflowName) []string {
				return []string{w.ID, w.Name, cmp.Or(strings.TrimPrefix(strconv.FormatInt(w.Version, 10), "0"), "not published")}
			}}.print(s.Command, all)
		}),
	}
	cmd.Flags().BoolVar(&everyone, "everyone", false, "list everyone's, for an admin")
	return addJSON(cmd)
}

// maxWorkflowFile bounds a workflow's file, and a run's input.
const maxWorkflowFile = 1 << 20

// readText reads a text file or, for "-", the input.
func readText(s session, path string) (_ string, err error) {
	file := io.NopCloser(s.InOrStdin())
	if path != "-" {
		file, err = os.Open(path)
		if err != nil {
			return "", err
		}
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxWorkflowFile+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxWorkflowFile {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, maxWorkflowFile>>20)
	}
	content, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s cannot be read, since %w; save it as UTF-8", path, err)
	}
	return content, nil
}

func applyWorkflow() *cobra.Command {
	var publish bool
	cmd := &cobra.Command{
		Use: "apply FILE", Short: "Check a YAML file, and make it the draft of the workflow that it names", Args: takes("FILE"),
		Long: "Checks a YAML file, and makes it the draft of the workflow that it names. A new workflow runs in this workspace. A faulty file changes nothing.",
		RunE: connected(func(s session, args []string) error {
			source, err := readText(s, args[0])
			if err != nil {
				return err
			}
			place, err := s.workspace()
			if err != nil {
				return err
			}
			w, err := send[wire.Workflow](s, http.MethodPost, wire.WorkflowFile{YAML: source, Workspace: place.ID}, "/workflows")
			switch {
			case hasCode(err, "faulty_workflow"):
				return fmt.Errorf("%s: %w", args[0], err)
			case err != nil:
				return err
			case publish:
				return publishDraft(s, w.WorkflowName, w.Revision)
			case !w.Changed:
				return report(s.Command, w, fmt.Sprintf("This is version %d of %s already.", w.Version, w.Name))
			}
			return report(s.Command, w, fmt.Sprintf("Saved the draft of %s. `remit workflow publish %q` makes it version %d.", w.Name, w.Name, w.Version+1))
		}),
	}
	cmd.Flags().BoolVar(&publish, "publish", false, "publish it too")
	return addWorkspace(addJSON(cmd))
}

func publishWorkflow() *cobra.Command {
	return aboutWorkflow("publish NAME", "Make its draft the next version", func(s session, w wire.WorkflowName, _ []string) error { return publishDraft(s, w, 0) })
}

func publishDraft(s session, was wire.WorkflowName, revision int64) error {
	w, err := send[wire.Workflow](s, http.MethodPost, wire.Publishing{Revision: revision}, "/workflows/%s/versions", was.ID)
	if err != nil {
		return err
	}
	if w.Version == was.Version {
		return report(s.Command, w, fmt.Sprintf("Nothing has changed since version %d of %s.", w.Version, w.Name))
	}
	return report(s.Command, w, fmt.Sprintf("Published version %d of %s.", w.Version, w.Name))
}

// printSource prints YAML as it is, so that it can be saved, unless it goes to a terminal.
func printSource[T any](s session, value T, source string) error {
	if wantsJSON(s.Command) || isTerminal(os.Stdout) {
		return report(s.Command, value, strings.TrimSuffix(source, "\n"))
	}
	_, err := io.WriteString(s.OutOrStdout(), source)
	return err
}

func showWorkflow() *cobra.Command {
	return aboutWorkflow("show NAME [VERSION]", "Print its draft, or a version, as YAML", func(s session, named wire.WorkflowName, args []string) error {
		if len(args) > 0 {
			v, err := get[wire.WorkflowVersion](s, "/workflows/%s/versions/%s", named.ID, args[0])
			if err != nil {
				return err
			}
			return printSource(s, v, v.YAML)
		}
		w, err := get[wire.Workflow](s, "/workflows/%s", named.ID)
		if err != nil {
			return err
		}
		for _, f := range w.Faults {
			s.PrintErrf("line %d: %s\n", f.Line, text.Line(f.Message))
		}
		return printSource(s, w, w.YAML)
	})
}

func listWorkflowVersions() *cobra.Command {
	return aboutWorkflow("versions NAME", "List its versions, the latest first", func(s session, w wire.WorkflowName, _ []string) error {
		all, err := pages[wire.WorkflowVersion](s, 0, route("/workflows/%s/versions?", w.ID))
		if err != nil {
			return err
		}
		return table[wire.WorkflowVersion]{"VERSION\tWHEN\tBY", "It has not been published yet.", func(v wire.WorkflowVersion) []string {
			return []string{strconv.FormatInt(v.Number, 10), clock(v.CreatedAt), v.Author}
		}}.print(s.Command, all)
	})
}

func diffWorkflow() *cobra.Command {
	return aboutWorkflow("diff NAME [FROM] [TO]", "Compare two versions; by default, the latest with the draft", func(s session, w wire.WorkflowName, args []string) error {
		ends := []string{strconv.FormatInt(w.Version, 10), "0"}
		if copy(ends, args) == 0 && w.Version == 0 {
			return errors.New("it has not been published yet, so there is nothing to compare")
		}
		d, err := get[wire.WorkflowDiff](s, "/workflows/%s/diff?from=%s&to=%s", w.ID, ends[0], ends[1])
		if err != nil {
			return err
		}
		return report(s.Command, d, cmp.Or(strings.TrimSuffix(d.Diff, "\n"), "They are the same."))
	})
}

func restoreWorkflow() *cobra.Command {
	return aboutWorkflow("restore NAME VERSION", "Make an earlier version the draft", func(s session, named wire.WorkflowName, args []string) error {
		w, err := send[wire.Workflow, *struct{}](s, http.MethodPost, nil, "/workflows/%s/versions/%s/restore", named.ID, args[0])
		if err != nil {
			return err
		}
		return report(s.Command, w, fmt.Sprintf("Version %s is the draft now. Runs use it after `remit workflow publish %q`.", args[0], w.Name))
	})
}

func removeWorkflow() *cobra.Command {
	const short = "Delete it, and stop its runs; their conversations stay"
	return aboutWorkflow("remove NAME", short, func(s session, w wire.WorkflowName, _ []string) error {
		if err := do(s, http.MethodDelete, "/workflows/%s", w.ID); err != nil {
			return err
		}
		return report(s.Command, w, "Deleted "+w.Name+".")
	})
}

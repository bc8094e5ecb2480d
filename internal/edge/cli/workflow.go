package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

func workflowCommand() *cobra.Command {
	return group("workflow", "Several agents in a row, with branches, loops and approvals",
		listWorkflows(), applyWorkflow(), showWorkflow(), publishWorkflow(),
		runWorkflow(), listWorkflowRuns(), listWorkflowSteps(), stopWorkflowRun(),
		listWorkflowVersions(), diffWorkflow(), restoreWorkflow(), scheduleWorkflow(), setWorkflow(), workflowSecret(),
		switchWorkflow("pause", "Pause", pauseTrigger), switchWorkflow("resume", "Resume", resumeTrigger), removeWorkflow())
}

func ownWorkflows(s session) ([]wire.WorkflowName, error) {
	return listAll(s, route.ListWorkflows, route.WorkflowFilter{})
}

// findWorkflow takes the name of one of the person's own, or the id of any that they may see.
func findWorkflow(s session, word string) (wire.WorkflowName, error) {
	all, err := ownWorkflows(s)
	if err != nil {
		return wire.WorkflowName{}, err
	}
	named := slices.DeleteFunc(all, func(w wire.WorkflowName) bool { return !strings.EqualFold(w.Name, word) })
	if len(named) != 1 {
		if byID, err := call(s, route.GetWorkflow, route.ID(word)); err == nil {
			return byID.WorkflowName, nil
		}
	}
	return theOne(named, "workflow", word)
}

// aboutWorkflow makes a command whose first argument names a workflow. F gets the other arguments, of which those
// that the use has in brackets may be left out.
func aboutWorkflow(use, short string, f func(s session, w wire.WorkflowName, args []string) error) *cobra.Command {
	names := argumentsIn(use)
	cmd := &cobra.Command{
		Use:               use,
		Short:             short,
		Args:              takes(names...),
		ValidArgsFunction: completeFrom(ownWorkflows, func(w wire.WorkflowName) string { return text.Line(w.Name) }),
		RunE: connected(func(s session, args []string) error {
			w, err := findWorkflow(s, args[0])
			if err != nil {
				return err
			}
			return f(s, w, args[1:])
		}),
	}
	if optional := strings.Count(use, "["); optional > 0 {
		cmd.Args = cobra.RangeArgs(len(names)-optional, len(names))
	}
	return addJSON(cmd)
}

var workflowTable = table[wire.WorkflowName]{
	heading: "ID\tNAME\tVERSION",
	empty:   "There is no workflow. `remit workflow apply FILE` makes one.",
	row: func(w wire.WorkflowName) []string {
		if w.Version == 0 {
			return []string{w.ID, w.Name, "not published"}
		}
		return []string{w.ID, w.Name, strconv.FormatInt(w.Version, 10)}
	},
}

func listWorkflows() *cobra.Command {
	var everyone bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List your workflows",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return printAll(s, workflowTable, route.ListWorkflows, route.WorkflowFilter{Everyone: everyone})
		}),
	}
	cmd.Flags().BoolVar(&everyone, "everyone", false, "list everyone's, for an admin")
	return addJSON(cmd)
}

// maxWorkflowFile bounds a workflow's file, and a run's input.
const maxWorkflowFile = 1 << 20

// readText reads a text file or, for "-", the input.
func readText(s session, path string) (string, error) {
	var data []byte
	var err error
	if path == "-" {
		data, err = io.ReadAll(io.LimitReader(s.InOrStdin(), maxWorkflowFile+1))
	} else {
		data, err = readUpTo(path, maxWorkflowFile+1)
	}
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
		Use:   "apply FILE",
		Short: "Check a YAML file, and make it the draft of the workflow that it names",
		Args:  takes("FILE"),
		Long: "Checks a YAML file, and makes it the draft of the workflow that it names. " +
			"A new workflow runs in this workspace. A faulty file changes nothing.",
		RunE: connected(func(s session, args []string) error {
			w, err := applyFile(s, args[0])
			if err != nil {
				return err
			}
			if publish {
				return publishDraft(s, w.WorkflowName, w.Revision)
			}
			if !w.Changed {
				return report(s.Command, w, fmt.Sprintf("This is version %d of %s already.", w.Version, w.Name))
			}
			const format = "Saved the draft of %s. `remit workflow publish %[1]q` makes it version %d."
			return report(s.Command, w, fmt.Sprintf(format, w.Name, w.Version+1))
		}),
	}
	cmd.Flags().BoolVar(&publish, "publish", false, "publish it too")
	return addWorkspace(addJSON(cmd))
}

func applyFile(s session, path string) (wire.Workflow, error) {
	source, err := readText(s, path)
	if err != nil {
		return wire.Workflow{}, err
	}
	place, err := s.workspace()
	if err != nil {
		return wire.Workflow{}, err
	}
	w, err := call(s, route.ApplyWorkflow, route.Body(wire.WorkflowFile{YAML: source, Workspace: place.ID}))
	if hasCode(err, "faulty_workflow") {
		return wire.Workflow{}, fmt.Errorf("%s: %w", path, err)
	}
	return w, err
}

func publishWorkflow() *cobra.Command {
	return aboutWorkflow("publish NAME", "Make its draft the next version", func(s session, w wire.WorkflowName, _ []string) error {
		return publishDraft(s, w, 0)
	})
}

func publishDraft(s session, was wire.WorkflowName, revision int64) error {
	w, err := call(s, route.PublishWorkflow, route.IDAndBody(was.ID, &wire.Publishing{Revision: revision}))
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
	const short = "Print its draft, or a version, as YAML"
	return aboutWorkflow("show NAME [VERSION]", short, func(s session, w wire.WorkflowName, args []string) error {
		if len(args) == 0 {
			return showDraft(s, w.ID)
		}
		number, err := versionNumber(args[0])
		if err != nil {
			return err
		}
		v, err := call(s, route.GetWorkflowVersion, route.ByVersion{ID: w.ID, Number: number})
		if err != nil {
			return err
		}
		return printSource(s, v, v.YAML)
	})
}

func showDraft(s session, id string) error {
	w, err := call(s, route.GetWorkflow, route.ID(id))
	if err != nil {
		return err
	}
	for _, f := range w.Faults {
		s.PrintErrf("line %d: %s\n", f.Line, text.Line(f.Message))
	}
	return printSource(s, w, w.YAML)
}

var workflowVersionTable = table[wire.WorkflowVersion]{
	heading: "VERSION\tWHEN\tBY",
	empty:   "It has not been published yet.",
	row: func(v wire.WorkflowVersion) []string {
		return []string{strconv.FormatInt(v.Number, 10), clock(v.CreatedAt), v.Author}
	},
}

func listWorkflowVersions() *cobra.Command {
	return aboutWorkflow("versions NAME", "List its versions, the latest first", func(s session, w wire.WorkflowName, _ []string) error {
		return printPages(s, workflowVersionTable, route.ListWorkflowVersions, route.PagingByID{ID: w.ID}, noLimit)
	})
}

func diffWorkflow() *cobra.Command {
	const short = "Compare two versions; by default, the latest with the draft"
	return aboutWorkflow("diff NAME [FROM] [TO]", short, func(s session, w wire.WorkflowName, args []string) error {
		if len(args) == 0 && w.Version == 0 {
			return errors.New("it has not been published yet, so there is nothing to compare")
		}
		ends := []int64{w.Version, 0} // 0 is the draft
		for i, typed := range args {
			number, err := versionNumber(typed)
			if err != nil {
				return err
			}
			ends[i] = number
		}
		d, err := call(s, route.CompareWorkflowVersions, route.VersionPair{ID: w.ID, From: ends[0], To: ends[1]})
		if err != nil {
			return err
		}
		return report(s.Command, d, cmp.Or(strings.TrimSuffix(d.Diff, "\n"), "They are the same."))
	})
}

func restoreWorkflow() *cobra.Command {
	const short = "Make an earlier version the draft"
	return aboutWorkflow("restore NAME VERSION", short, func(s session, named wire.WorkflowName, args []string) error {
		number, err := versionNumber(args[0])
		if err != nil {
			return err
		}
		w, err := call(s, route.RestoreWorkflowVersion, route.ByVersion{ID: named.ID, Number: number})
		if err != nil {
			return err
		}
		const format = "Version %d is the draft now. Runs use it after `remit workflow publish %q`."
		return report(s.Command, w, fmt.Sprintf(format, number, w.Name))
	})
}

func removeWorkflow() *cobra.Command {
	const short = "Delete it, and stop its runs; their conversations stay"
	return aboutWorkflow("remove NAME", short, func(s session, w wire.WorkflowName, _ []string) error {
		if err := do(s, route.DeleteWorkflow, route.ID(w.ID)); err != nil {
			return err
		}
		return report(s.Command, w, "Deleted "+w.Name+".")
	})
}

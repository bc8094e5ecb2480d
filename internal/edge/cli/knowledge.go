package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
	"remit/internal/tools/knowledge"
)

func knowledgeCommand() *cobra.Command {
	// on makes a command whose use names its arguments.
	on := func(use, short string, f func(session, []string) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: takes(argumentsIn(use)...), RunE: connected(f)}
	}
	list := addJSON(on("list", "List the areas that you may read", listAreas))
	list.Args = cobra.NoArgs
	upload := addJSON(on("upload AREA FILE...", "Add text, Markdown, HTML, PDF or DOCX files", uploadSources))
	upload.Args = cobra.MinimumNArgs(2)
	search := addJSON(on("search QUESTION", "Show the passages that fit best", searchKnowledge))
	search.Flags().String("area", "", "search only this `area`")
	share := on("share AREA PERSON", "Let a person, or `everyone`, read an area", shareArea)
	share.Flags().String("access", "read", "read, or edit to add and remove sources too")
	oneOf(share, "access", "read", "edit")
	link := addWorkspace(addJSON(&cobra.Command{
		Use:   "link AREA DOCUMENT",
		Short: "Add a document of this workspace, and keep it current",
		Args:  takes("AREA", "DOCUMENT"),
		RunE:  inWorkspace(linkDocument),
	}))

	return group("knowledge", "Documents that people and their agents can search",
		list, upload, search, share, link,
		addJSON(on("add NAME", "Create an area", createArea)),
		addJSON(on("sources AREA", "List an area's sources", listSources)),
		on("unshare AREA PERSON", "End a person's share, or that of `everyone`", unshareArea),
		on("rename AREA NAME", "Rename an area", renameArea),
		on("remove AREA SOURCE", "Take a source out of an area", removeSource),
		on("delete AREA", "Delete an area with all of its sources", deleteArea),
	)
}

var areaTable = table[wire.Area]{
	heading: "ID\tNAME\tSOURCES\tOWNER\tACCESS",
	empty:   "There is none yet. `remit knowledge add NAME` creates one.",
	row: func(a wire.Area) []string {
		return []string{a.ID, a.Name, strconv.FormatInt(a.Count, 10), a.Owner, a.Access}
	},
}

func listAreas(s session, _ []string) error {
	return printAll(s, areaTable, route.ListAreas, route.Listing{})
}

func createArea(s session, args []string) error {
	a, err := call(s, route.CreateArea, route.Body(wire.NewArea{Name: args[0]}))
	if err != nil {
		return err
	}
	return report(s.Command, a, "Created the knowledge area "+a.Name+".")
}

func renameArea(s session, args []string) error {
	return doAndSay(s, route.ChangeArea, route.IDAndBody(args[0], wire.AreaChange{Name: &args[1]}), "Renamed it.")
}

func deleteArea(s session, args []string) error {
	return doAndSay(s, route.DeleteArea, route.ID(args[0]), "Deleted it.")
}

func removeSource(s session, args []string) error {
	return doAndSay(s, route.RemoveSource, route.ByName{ID: args[0], Name: args[1]}, "Removed it.")
}

var sourceTable = table[wire.Source]{
	heading: "NAME\tFORMAT\tPASSAGES\tNOTE",
	empty:   "No sources.",
	row: func(s wire.Source) []string {
		return []string{s.Name, s.Format, strconv.FormatInt(s.Passages, 10), s.Note}
	},
}

func listSources(s session, args []string) error {
	a, err := call(s, route.GetArea, route.ID(args[0]))
	if err != nil {
		return err
	}
	return sourceTable.print(s.Command, a.Sources)
}

func linkDocument(s session, workspaceID string, args []string) error {
	r, err := findRecord(s, workspaceID, args[1])
	if err != nil {
		return err
	}
	source, err := call(s, route.AddDocumentSource, route.IDAndBody(args[0], wire.NewDocumentSource{Record: r.ID}))
	if err != nil {
		return err
	}
	return report(s.Command, source, "Added "+source.Name+".")
}

// uploadSources goes on after a file that is refused.
func uploadSources(s session, args []string) error {
	var added []wire.Source
	var failures []error
	for _, name := range args[1:] {
		source, err := uploadSource(s, args[0], name)
		if hasCode(err, "not_found") { // the area, so no other file would get in
			return err
		}
		if err != nil {
			failures = append(failures, err)
			continue
		}
		added = append(added, source)
	}
	if len(added) > 0 {
		failures = append(failures, sourceTable.print(s.Command, added))
	}
	return errors.Join(failures...)
}

func uploadSource(s session, area, name string) (wire.Source, error) {
	data, err := readUpTo(name, knowledge.MaxFile+1) // enough for the server to refuse it
	if err != nil {
		return wire.Source{}, err
	}
	return call(s, route.UploadSource, route.IDAndBody(area, wire.Upload{Name: filepath.Base(name), Data: data}))
}

func searchKnowledge(s session, args []string) error {
	passages, err := listAll(s, route.SearchKnowledge, route.KnowledgeQuery{
		Query: args[0],
		Area:  s.Flag("area").Value.String(),
	})
	if err != nil {
		return err
	}
	var shown []string
	for _, p := range passages {
		source := text.Line(joinGiven(", ", p.Source, p.Place))
		shown = append(shown, fmt.Sprintf("%s (in %s)\n  %s", source, p.Area, strings.ReplaceAll(p.Text, "\n", "\n  ")))
	}
	return report(s.Command, passages, cmp.Or(strings.Join(shown, "\n\n"), "No passage holds any of these words."))
}

func shareArea(s session, args []string) error {
	area, person := args[0], args[1]
	access := s.Flag("access").Value.String()
	if access == "" {
		return unshareArea(s, args)
	}
	if person != "everyone" {
		share := route.ByNameWithBody[wire.NewAreaShare]{ID: area, Name: person, Body: wire.NewAreaShare{Access: access}}
		return doAndSay(s, route.ShareArea, share, "Saved.")
	}
	if access != "read" {
		return errors.New("everyone can only be let read; name the people who may edit")
	}
	return doAndSay(s, route.ChangeArea, route.IDAndBody(area, wire.AreaChange{Everyone: new(true)}), "Saved.")
}

func unshareArea(s session, args []string) error {
	area, person := args[0], args[1]
	if person == "everyone" {
		return doAndSay(s, route.ChangeArea, route.IDAndBody(area, wire.AreaChange{Everyone: new(false)}), "Saved.")
	}
	return doAndSay(s, route.UnshareArea, route.ByName{ID: area, Name: person}, "Saved.")
}

package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/client"
	"remit/internal/edge/wire"
	"remit/internal/lib/text"
	"remit/internal/tools/knowledge"
)

func knowledgeCommand() *cobra.Command {
	// on makes a command whose use names its arguments.
	on := func(use, short string, f func(session, []string) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: takes(strings.Fields(use)[1:]...), RunE: connected(f)}
	}
	list := addJSON(on("list", "List the areas that you may read", listAreas))
	list.Args = cobra.NoArgs
	upload := addJSON(on("upload AREA FILE...", "Add text, Markdown, HTML, PDF or DOCX files", uploadSources))
	upload.Args = cobra.MinimumNArgs(2)
	search := addJSON(on("search QUESTION", "Show the passages that fit best", searchKnowledge))
	search.Flags().String("area", "", "search only this `area`")
	share := on("share AREA PERSON", "Let a person, or `everyone`, read an area", func(s session, args []string) error {
		return shareArea(s, args, s.Flag("access").Value.String())
	})
	share.Flags().String("access", "read", "read, or edit to add and remove sources too")
	oneOf(share, "access", "read", "edit")
	return group("knowledge", "Documents that people and their agents can search", list, upload, search, share,
		addWorkspace(addJSON(&cobra.Command{Use: "link AREA DOCUMENT", Short: "Add a document of this workspace, and keep it current", Args: takes("AREA", "DOCUMENT"), RunE: inWorkspace(linkDocument)})),
		addJSON(on("add NAME", "Create an area", func(s session, args []string) error {
			a, err := send[wire.Area](s, http.MethodPost, wire.NewArea{Name: args[0]}, "/knowledge")
			if err != nil {
				return err
			}
			return report(s.Command, a, "Created the knowledge area "+a.Name+".")
		})),
		addJSON(on("sources AREA", "List an area's sources", listSources)),
		on("unshare AREA PERSON", "End a person's share, or that of `everyone`", func(s session, args []string) error { return shareArea(s, args, "") }),
		on("rename AREA NAME", "Rename an area", func(s session, args []string) error {
			return s.says(tell(s, http.MethodPatch, wire.AreaChange{Name: &args[1]}, "/knowledge/%s", args[0]), "Renamed it.")
		}),
		on("remove AREA SOURCE", "Take a source out of an area", func(s session, args []string) error {
			return s.says(do(s, http.MethodDelete, "/knowledge/%s/sources/%s", args...), "Removed it.")
		}),
		on("delete AREA", "Delete an area with all of its sources", func(s session, args []string) error {
			return s.says(do(s, http.MethodDelete, "/knowledge/%s", args[0]), "Deleted it.")
		}),
	)
}

func listAreas(s session, _ []string) error {
	return table[wire.Area]{heading: "ID\tNAME\tSOURCES\tOWNER\tACCESS", empty: "There is none yet. `remit knowledge add NAME` creates one.", row: func(a wire.Area) []string {
		return []string{a.ID, a.Name, strconv.FormatInt(a.Count, 10), a.Owner, a.Access}
	}}.list(s, "/knowledge")
}

var sourceTable = table[wire.Source]{heading: "NAME\tFORMAT\tPASSAGES\tNOTE", empty: "No sources.", row: func(s wire.Source) []string {
	return []string{s.Name, s.Format, strconv.FormatInt(s.Passages, 10), s.Note}
}}

func listSources(s session, args []string) error {
	a, err := get[wire.Area](s, "/knowledge/%s", args[0])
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
	source, err := send[wire.Source](s, http.MethodPost, wire.NewDocumentSource{Record: r.ID}, "/knowledge/%s/documents", args[0])
	if err != nil {
		return err
	}
	return report(s.Command, source, "Added "+source.Name+".")
}

// uploadSources goes on after a file that is refused.
func uploadSources(s session, args []string) (failures error) {
	var added []wire.Source
	for _, name := range args[1:] {
		source, err := uploadSource(s, args[0], name)
		if hasCode(err, "not_found") {
			return err
		}
		failures = errors.Join(failures, err)
		if err == nil {
			added = append(added, source)
		}
	}
	if len(added) == 0 {
		return failures
	}
	return errors.Join(failures, sourceTable.print(s.Command, added))
}

func uploadSource(s session, area, name string) (wire.Source, error) {
	file, err := os.Open(name)
	if err != nil {
		return wire.Source{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, knowledge.MaxFile+1)) // enough for the server to refuse it
	if err != nil {
		return wire.Source{}, err
	}
	return send[wire.Source](s, http.MethodPost, wire.Upload{Name: filepath.Base(name), Data: data}, "/knowledge/%s/sources", area)
}

func searchKnowledge(s session, args []string) error {
	query := url.Values{"query": {args[0]}, "area": {s.Flag("area").Value.String()}}
	found, err := client.Get[wire.List[wire.Passage]](s.Context(), s.server, "/passages?"+query.Encode())
	if err != nil {
		return err
	}
	shown := []string{"No passage holds any of these words."}
	for i, p := range found.Items {
		source := strings.TrimSuffix(p.Source+", "+p.Place, ", ")
		shown = append(shown[:i], fmt.Sprintf("%s (in %s)\n  %s", text.Line(source), p.Area, strings.ReplaceAll(p.Text, "\n", "\n  ")))
	}
	return report(s.Command, found.Items, strings.Join(shown, "\n\n"))
}

// shareArea ends the share if there is no access.
func shareArea(s session, args []string, access string) (err error) {
	switch {
	case args[1] == "everyone" && access != "" && access != "read":
		return errors.New("everyone can only be let read; name the people who may edit")
	case args[1] == "everyone":
		err = tell(s, http.MethodPatch, wire.AreaChange{Everyone: new(access != "")}, "/knowledge/%s", args[0])
	case access == "":
		err = do(s, http.MethodDelete, "/knowledge/%s/shares/%s", args...)
	default:
		err = tell(s, http.MethodPut, wire.NewAreaShare{Access: access}, "/knowledge/%s/shares/%s", args...)
	}
	return s.says(err, "Saved.")
}

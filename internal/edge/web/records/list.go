package records

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/tools/record"
)

// A recordList is a workspace's records.
type recordList struct {
	Workspace workspace.Workspace
	All       []workspace.Workspace
	Section   string // the tab: "bin", "guests", or empty for all records
	Search    string
	Records   []record.Record
	Statuses  map[string]record.Status // by the record's id
	Rights    record.Rights
}

func (p pages) statuses(r ui.Request, all []record.Record) (map[string]record.Status, error) {
	statuses := map[string]record.Status{}
	for _, one := range all {
		status, err := p.records.Status(r.Context(), one)
		if err != nil {
			return nil, err
		}
		statuses[one.ID] = status
	}
	return statuses, nil
}

var errNoWorkspace = fault.New(http.StatusNotFound, "not_found",
	"records belong to a workspace, and you have none yet").
	WithHint("Start a new chat to make one.")

// readList reads the records of the workspace that the request names, or else of the person's first one.
func (p pages) readList(r ui.Request, f ui.Frame, section string) (recordList, error) {
	if len(f.Workspaces) == 0 {
		return recordList{}, errNoWorkspace
	}
	w, err := p.workspaces.Get(r.Context(), r.Who, cmp.Or(r.FormValue("workspace"), f.Workspaces[0].ID))
	if err != nil {
		return recordList{}, err
	}

	s := recordList{Workspace: w, All: f.Workspaces, Section: section, Search: r.FormValue("q")}
	s.Rights, err = p.records.Rights(r.Context(), r.Who, w.ID)
	if err != nil {
		return recordList{}, err
	}
	s.Records, err = p.records.List(r.Context(), r.Who, w.ID, record.Filter{Binned: section == "bin", Search: s.Search})
	if err != nil {
		return recordList{}, err
	}
	s.Statuses, err = p.statuses(r, s.Records)
	if err != nil {
		return recordList{}, err
	}
	return s, nil
}

// publishedTo returns the records that are in an environment.
func (s recordList) publishedTo(env policy.Environment) []record.Record {
	return slices.DeleteFunc(slices.Clone(s.Records), func(r record.Record) bool { return !r.In(env) })
}

// isPublished reports whether a record is in preview or live.
func isPublished(r record.Record) bool { return r.In(policy.Live) || r.In(policy.Preview) }

func (p pages) list(r ui.Request) error {
	f, err := r.OpenFrame("Records", "records")
	if err != nil {
		return err
	}
	if len(f.Workspaces) == 0 {
		return r.Render(f, noWorkspacePage())
	}
	section := ""
	if r.URL.Path == "/records/bin" {
		section = "bin"
	}
	s, err := p.readList(r, f, section)
	if err != nil {
		return err
	}
	if s.Section == "bin" {
		return r.Render(f, binPage(s))
	}
	return r.Render(f, listPage(s))
}

// shortStatuses are for a list, where a status has little room.
var shortStatuses = map[record.Status]string{
	record.Changed:  "Live · edited",
	record.Outdated: "Live · table edited",
	record.Broken:   "Live · broken",
}

func (s recordList) names(ids []string) string {
	var names []string
	for _, r := range s.Records {
		if slices.Contains(ids, r.ID) {
			names = append(names, r.Name)
		}
	}
	return strings.Join(names, ", ")
}

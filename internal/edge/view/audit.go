package view

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// An AuditEntry is an entry with the names of whom and where it is about, as they are called today.
type AuditEntry struct {
	audit.Entry
	ActorName, WorkspaceName, Summary string
	Details                           json.RawMessage
}

// A Judged call is what the gate records of a verdict.
type Judged struct {
	Turn    string         `json:"turn"`
	Card    string         `json:"card,omitempty"`
	Input   policy.Input   `json:"input"`
	Verdict policy.Verdict `json:"verdict"`
}

// Judged returns the verdict that the entry records, if it records one.
func (e AuditEntry) Judged() (Judged, bool) {
	if !strings.HasPrefix(e.Action, "call.") {
		return Judged{}, false
	}
	var j Judged
	if err := json.Unmarshal(e.Details, &j); err != nil {
		return Judged{}, false
	}
	return j, j.Input.Level != ""
}

// Rule returns the remembered decision that settled the verdict, in words, or nothing.
func (j Judged) Rule() string {
	if i := slices.IndexFunc(j.Input.Rules, func(r policy.Rule) bool { return r.ID == j.Verdict.Rule }); i >= 0 {
		return j.Input.Rules[i].Words
	}
	return ""
}

// An AuditIndex holds the people and workspaces that the log can be narrowed to.
type AuditIndex struct {
	People     []org.Person
	Workspaces []workspace.Label

	names map[string]string // by id
}

// AuditIndex returns everyone and every workspace for an admin. Others get themselves and the workspaces that they
// can use.
func (v *Views) AuditIndex(ctx context.Context, who org.Actor) (AuditIndex, error) {
	if err := who.MustBeHuman("read the audit log"); err != nil {
		return AuditIndex{}, err
	}
	people := []org.Person{who.Person}
	if who.IsAdmin() {
		everyone, err := org.Everyone(ctx, v.db.Read)
		if err != nil {
			return AuditIndex{}, fmt.Errorf("listing the people of the audit log: %w", err)
		}
		people = everyone
	}
	workspaces, err := v.auditedWorkspaces(ctx, who)
	if err != nil {
		return AuditIndex{}, fmt.Errorf("listing the workspaces of the audit log: %w", err)
	}

	names := map[string]string{audit.System: "Remit"}
	for _, p := range people {
		names[p.ID] = p.Name
		names[audit.Agent+p.ID] = p.Name + "'s agent"
	}
	for _, w := range workspaces {
		names[w.ID] = w.Name
	}
	return AuditIndex{People: people, Workspaces: workspaces, names: names}, nil
}

// auditedWorkspaces returns the person's workspaces, and for an admin also all that the log names, by name.
func (v *Views) auditedWorkspaces(ctx context.Context, who org.Actor) ([]workspace.Label, error) {
	var ids []string
	if who.IsAdmin() {
		logged, err := audit.Workspaces(ctx, v.db.Read)
		if err != nil {
			return nil, err
		}
		ids = logged
	}
	own, err := v.workspaces.List(ctx, who)
	if err != nil {
		return nil, err
	}
	for _, w := range own {
		ids = append(ids, w.ID)
	}
	slices.Sort(ids)

	var labels []workspace.Label
	for _, id := range slices.Compact(ids) {
		label, err := workspace.LabelOf(ctx, v.db.Read, id)
		if err != nil {
			return nil, err
		}
		labels = append(labels, label)
	}
	slices.SortStableFunc(labels, func(a, b workspace.Label) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	return labels, nil
}

// Name returns what the person, agent or workspace with that id is called, or else the id.
func (x AuditIndex) Name(id string) string { return cmp.Or(x.names[id], id) }

func (x AuditIndex) named(e audit.Entry) AuditEntry {
	summary, details := e.Read()
	return AuditEntry{
		Entry:         e,
		ActorName:     x.Name(e.Actor),
		WorkspaceName: x.Name(e.WorkspaceID),
		Summary:       summary,
		Details:       details,
	}
}

// resolveFilter checks a filter, and turns its person and workspace into ids. It returns the index in which it
// looked them up. A person may be given by address or name, and a workspace by name or folder.
func (v *Views) resolveFilter(ctx context.Context, who org.Actor, f *audit.Filter) (AuditIndex, error) {
	x, err := v.AuditIndex(ctx, who)
	if err != nil {
		return AuditIndex{}, err
	}
	if err := f.Check(); err != nil {
		return AuditIndex{}, err
	}
	if f.PersonID != "" {
		f.PersonID, err = x.findPerson(who, f.PersonID)
		if err != nil {
			return AuditIndex{}, err
		}
	}
	if f.WorkspaceID != "" {
		f.WorkspaceID, err = x.findWorkspace(f.WorkspaceID)
		if err != nil {
			return AuditIndex{}, err
		}
	}
	return x, nil
}

func (x AuditIndex) findPerson(who org.Actor, word string) (string, error) {
	p, err := org.Find(x.People, word)
	if err == nil {
		return p.ID, nil
	}
	// Only an admin's index holds other people, so anyone else learns nothing of who exists.
	if err := who.MustAdminister("see other people's calls"); err != nil {
		return "", err
	}
	return "", err
}

func (x AuditIndex) findWorkspace(word string) (string, error) {
	var matches []string
	for _, w := range x.Workspaces {
		if w.ID == word || w.Root == word || strings.EqualFold(w.Name, word) {
			matches = append(matches, w.ID)
		}
	}
	if len(matches) == 0 {
		return "", fault.NotFound("workspace", word)
	}
	if len(matches) > 1 {
		return "", fault.Invalid("%d workspaces are called %q", len(matches), word).WithHint("Give its folder or its id.")
	}
	return matches[0], nil
}

// Audit lists the audit log, the newest first, for an admin.
func (v *Views) Audit(ctx context.Context, who org.Actor, f audit.Filter, page store.Page) (store.List[AuditEntry], error) {
	if err := who.MustAdminister("read the audit log"); err != nil {
		return store.List[AuditEntry]{}, err
	}
	x, err := v.resolveFilter(ctx, who, &f)
	if err != nil {
		return store.List[AuditEntry]{}, err
	}
	f.Show = newAuditRedactor(v.db.Read, who).show
	entries, err := audit.List(ctx, v.db.Read, f, page)
	if err != nil {
		return store.List[AuditEntry]{}, err
	}

	list := store.List[AuditEntry]{Next: entries.Next}
	for _, e := range entries.Items {
		list.Items = append(list.Items, x.named(e))
	}
	return list, nil
}

// An AuditExport hands each entry of a copy of the log to write, the oldest first.
type AuditExport = func(write func(AuditEntry) error) error

// ExportAudit records that an admin takes a copy of the log, and returns the function that reads that copy.
func (v *Views) ExportAudit(ctx context.Context, who org.Actor, f audit.Filter) (AuditExport, error) {
	if err := who.MustAdminister("export the audit log"); err != nil {
		return nil, err
	}
	x, err := v.resolveFilter(ctx, who, &f)
	if err != nil {
		return nil, err
	}
	err = v.db.Write(ctx, func(tx *store.Tx) error {
		audit.Record(ctx, tx, who.Act("audit.exported", "", "", "Exported the audit log."))
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("recording the export: %w", err)
	}

	f.Show = newAuditRedactor(v.db.Read, who).show
	return func(write func(AuditEntry) error) error {
		return audit.Each(ctx, v.db.Read, f, func(e audit.Entry) error { return write(x.named(e)) })
	}, nil
}

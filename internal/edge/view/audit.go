package view

import (
	"cmp"
	"context"
	"encoding/json"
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
func (e AuditEntry) Judged() (j Judged, ok bool) {
	ok = strings.HasPrefix(e.Action, "call.") && json.Unmarshal(e.Details, &j) == nil && j.Input.Level != ""
	return j, ok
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

// AuditIndex returns everyone and every workspace for an admin. Others get themselves and the workspaces that they can use.
func (v *Views) AuditIndex(ctx context.Context, who org.Actor) (x AuditIndex, err error) {
	if err := who.MustBeHuman("read the audit log"); err != nil {
		return x, err
	}
	var ids []string
	x.People = []org.Person{who.Person}
	if who.IsAdmin() {
		x.People, err = org.Everyone(ctx, v.DB.Read)
		if err != nil {
			return x, err
		}
		ids, err = audit.Workspaces(ctx, v.DB.Read)
		if err != nil {
			return x, err
		}
	}
	own, err := v.Workspaces.List(ctx, who)
	if err != nil {
		return x, err
	}
	for _, w := range own {
		ids = append(ids, w.ID)
	}
	x.names = map[string]string{audit.System: "Remit"}
	for _, p := range x.People {
		x.names[p.ID], x.names[audit.Agent+p.ID] = p.Name, p.Name+"'s agent"
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		label, err := workspace.LabelOf(ctx, v.DB.Read, id)
		if err != nil {
			return x, err
		}
		x.Workspaces, x.names[id] = append(x.Workspaces, label), label.Name
	}
	slices.SortStableFunc(x.Workspaces, func(a, b workspace.Label) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	return x, nil
}

// Name returns what the person, agent or workspace with that id is called, or else the id.
func (x AuditIndex) Name(id string) string { return cmp.Or(x.names[id], id) }

func (x AuditIndex) named(e audit.Entry) AuditEntry {
	summary, details := e.Read()
	return AuditEntry{e, x.Name(e.Actor), x.Name(e.WorkspaceID), summary, details}
}

// narrow returns the index, and turns the filter's person and workspace into ids.
// A person may be given by address or name, and a workspace by name or folder.
func (v *Views) narrow(ctx context.Context, who org.Actor, f *audit.Filter) (AuditIndex, error) {
	x, err := v.AuditIndex(ctx, who)
	if err = cmp.Or(err, f.Check()); err != nil {
		return x, err
	}
	if f.PersonID != "" {
		p, err := org.Find(x.People, f.PersonID)
		if err != nil {
			return x, cmp.Or(who.MustAdminister("see other people's calls"), err)
		}
		f.PersonID = p.ID
	}
	if word := f.WorkspaceID; word != "" {
		found := slices.DeleteFunc(slices.Clone(x.Workspaces), func(w workspace.Label) bool {
			return w.ID != word && w.Root != word && !strings.EqualFold(w.Name, word)
		})
		if len(found) == 0 {
			return x, fault.NotFound("workspace", word)
		}
		if len(found) > 1 {
			return x, fault.Invalid("%d workspaces are called %q", len(found), word).WithHint("Give its folder or its id.")
		}
		f.WorkspaceID = found[0].ID
	}
	return x, nil
}

// Audit lists the audit log, the newest first, for an admin.
func (v *Views) Audit(ctx context.Context, who org.Actor, f audit.Filter, page store.Page) (list store.List[AuditEntry], err error) {
	if err := who.MustAdminister("read the audit log"); err != nil {
		return list, err
	}
	x, err := v.narrow(ctx, who, &f)
	if err != nil {
		return list, err
	}
	f.Show = newAuditScreen(v.DB.Read, who).show
	entries, err := audit.List(ctx, v.DB.Read, f, page)
	for _, e := range entries.Items {
		list.Items = append(list.Items, x.named(e))
	}
	list.Next = entries.Next
	return list, err
}

// ExportAudit records that an admin takes a copy of the log. The function that it returns reads that copy, the oldest entry first.
func (v *Views) ExportAudit(ctx context.Context, who org.Actor, f audit.Filter) (each func(func(AuditEntry) error) error, err error) {
	if err := who.MustAdminister("export the audit log"); err != nil {
		return nil, err
	}
	x, err := v.narrow(ctx, who, &f)
	if err != nil {
		return nil, err
	}
	err = v.DB.Write(ctx, func(tx *store.Tx) error {
		audit.Record(ctx, tx, who.Act("audit.exported", "", "", "Exported the audit log."))
		return nil
	})
	f.Show = newAuditScreen(v.DB.Read, who).show
	return func(write func(AuditEntry) error) error {
		return audit.Each(ctx, v.DB.Read, f, func(e audit.Entry) error { return write(x.named(e)) })
	}, err
}

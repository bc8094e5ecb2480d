package record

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
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/tool"
)

// A desk is where one person, or their agent, reads a workspace's records and works out changes. It writes nothing.
type desk struct {
	q           store.Querier
	who         org.Actor
	workspaceID string
	access      workspace.Access
	// An agent's desk knows its run, and what the earlier calls of its group would leave.
	runID string
	ahead []state
	// closed are the environments of which nothing may be told: to a visitor, or to an agent whose grant does not name them.
	closed []policy.Environment
	// leaf is set while a publication is reviewed.
	leaf *leaf
}

func (d desk) draftClosed() bool { return slices.Contains(d.closed, policy.Dev) }

// A state is a record as one environment holds it.
type state struct {
	Record      Record
	Environment policy.Environment
	Content     Content
}

func openDesk(ctx context.Context, q store.Querier, who org.Actor, workspaceID string) (d desk, err error) {
	d = desk{q: q, who: who, workspaceID: workspaceID}
	_, d.access, err = workspace.Enter(ctx, q, who, workspaceID)
	return d, err
}

// desk admits only people: an agent's credential would otherwise get around the gate.
func (rs *Records) desk(ctx context.Context, who org.Actor, workspaceID string) (desk, error) {
	if err := who.MustBeHuman("use records except through its tools"); err != nil {
		return desk{}, err
	}
	return openDesk(ctx, rs.db.Read, who, workspaceID)
}

// deskToWrite is desk for a person who is about to change that environment.
func (rs *Records) deskToWrite(ctx context.Context, who org.Actor, workspaceID string, env policy.Environment) (desk, error) {
	d, err := rs.desk(ctx, who, workspaceID)
	if err != nil {
		return d, err
	}
	return d, d.mayWrite(env)
}

// deskOf returns the desk of a record's workspace, and the record.
func (rs *Records) deskOf(ctx context.Context, who org.Actor, id string) (desk, Record, error) {
	r, err := on(rs.db.Read).getRecord(ctx, text.Storable(id))
	if err != nil && !store.Missing(err) {
		return desk{}, r, err
	}
	d, err := rs.desk(ctx, who, r.WorkspaceID)
	if fault.Is(err, "not_found") {
		return d, Record{}, fault.NotFound("record", id)
	}
	return d, r, err
}

// mayWrite refuses a person whose role or share does not let them change that environment.
func (d desk) mayWrite(env policy.Environment) error {
	if err := cmp.Or(d.who.Role.Must(org.Work), d.access.MustWork(d.who)); err != nil || env == policy.Dev {
		return err
	}
	if err := d.who.Role.Must(org.Publish); err != nil {
		return err
	}
	if !d.access.Includes(workspace.Publish) {
		return fault.Forbidden("publish_required", "this workspace is not shared with you to publish").WithHint("Its owner can let you.")
	}
	return nil
}

// aheadPrefix starts the names of records among the files that a call leaves. No path starts so.
const aheadPrefix = "record:"

func (d *desk) assume(ahead map[string]tool.File) error {
	for name, file := range ahead {
		if strings.HasPrefix(name, aheadPrefix) {
			var s state
			if err := json.Unmarshal(file.Content, &s); err != nil {
				return err
			}
			d.ahead = append(d.ahead, s)
		}
	}
	return nil
}

// find returns the record with that id or name. One in the bin comes last.
func (d desk) find(ctx context.Context, name string) (Record, error) {
	for _, s := range d.ahead {
		if s.Environment == policy.Dev && (s.Record.ID == name || keyOf(s.Content.Name) == keyOf(name)) {
			return s.Record, nil
		}
	}
	if r, err := on(d.q).getRecord(ctx, text.Storable(name)); err == nil && r.WorkspaceID == d.workspaceID {
		return r, nil
	}
	named, err := on(d.q).recordsNamed(ctx, recordsNamedParams{d.workspaceID, keyOf(name)})
	if err != nil || len(named) == 0 {
		return Record{}, cmp.Or[error](err, fault.NotFound("record", name))
	}
	return named[0], nil
}

// findIn returns the record with that id, or that name in the environment, under the name that it has there.
func (d desk) findIn(ctx context.Context, name string, env policy.Environment) (Record, error) {
	r, err := d.find(ctx, name)
	if env == policy.Dev || err != nil && !fault.Is(err, "not_found") {
		return r, err
	}
	if err == nil && r.ID == name {
		s, err := d.state(ctx, r, env)
		r.Name = cmp.Or(s.Content.Name, r.Name)
		if d.draftClosed() && s.Content.Absent() {
			r.Name = r.ID
		}
		return r, err
	}
	held, failure := d.held(ctx, env)
	held = slices.DeleteFunc(held, func(r Record) bool { return r.NameKey != keyOf(name) })
	switch {
	case failure != nil:
		return Record{}, failure
	case len(held) == 1:
		return held[0], nil
	case len(held) > 1:
		return Record{}, fault.Invalid("%d records are named %s in %s", len(held), quote(name), env).WithHint("Give an id, such as %s or %s.", held[0].ID, held[1].ID)
	case err == nil && !d.draftClosed() && !r.In(env): // it is only not published
		return r, nil
	}
	return Record{}, fault.NotFound("record", name)
}

// held returns the records of preview or live, under the names that they have there.
func (d desk) held(ctx context.Context, env policy.Environment) (held []Record, _ error) {
	all, err := on(d.q).listRecords(ctx, d.workspaceID)
	for _, s := range d.ahead {
		if !slices.ContainsFunc(all, func(r Record) bool { return r.ID == s.Record.ID }) {
			all = append(all, s.Record)
		}
	}
	for _, r := range all {
		s, failure := d.stateToReplace(ctx, r, env) // one damaged record must not hide the others
		if s.Content.lost != "" && d.draftClosed() {
			s.Content.Name = r.ID
		}
		if err = cmp.Or(err, failure); !s.Content.Absent() {
			r.Name, r.NameKey = s.Content.Name, keyOf(s.Content.Name)
			held = append(held, r)
		}
	}
	return held, err
}

// version returns an empty one for the number 0.
func (d desk) version(ctx context.Context, r Record, number int64) (Version, error) {
	v, err := d.uncheckedVersion(ctx, r, number)
	if err != nil {
		return Version{}, err
	}
	if err := v.check(r); err != nil {
		return Version{}, err
	}
	return v, nil
}

// uncheckedVersion is for callers that do not use the content.
func (d desk) uncheckedVersion(ctx context.Context, r Record, number int64) (Version, error) {
	if number == 0 {
		return Version{}, nil
	}
	v, err := on(d.q).getVersion(ctx, getVersionParams{r.ID, number})
	if store.Missing(err) && number > 0 && number <= r.latest() {
		return v, errDamagedVersion(r, number)
	}
	return v, store.Found(err, "version", fmt.Sprint(number))
}

// state returns what an environment holds, which may be nothing.
func (d desk) state(ctx context.Context, r Record, env policy.Environment) (state, error) {
	for _, s := range d.ahead {
		if s.Record.ID == r.ID && s.Environment == env {
			return s, nil
		}
	}
	number, digest := r.slot(env)
	v, err := d.version(ctx, r, *number)
	if err == nil && v.Digest != *digest {
		return state{Record: r, Environment: env}, errDamagedVersion(r, *number)
	}
	return state{r, env, v.Content}, err
}

// stateToReplace is state for work that needs nothing of the content, so that a damaged record can be restored or deleted.
func (d desk) stateToReplace(ctx context.Context, r Record, env policy.Environment) (state, error) {
	s, err := d.state(ctx, r, env)
	if !store.IsDamage(err) {
		return s, err
	}
	if r.In(env) {
		_, digest := r.slot(env)
		s.Content = Content{Name: r.Name, lost: *digest}
	}
	return s, nil
}

// open returns a record that the environment holds. If a kind is given, it must be of it.
func (d desk) open(ctx context.Context, name string, env policy.Environment, kind Kind) (s state, err error) {
	r, err := d.findIn(ctx, name, env)
	if err == nil {
		s, err = d.state(ctx, r, env)
	}
	switch {
	case err != nil:
	case s.Content.Absent() && env == policy.Dev:
		err = fault.Conflict("record_binned", "%s is in the bin", quote(r.Name)).WithHint("Restore it first.")
	case s.Content.Absent():
		err = fault.Conflict("not_published", "%s is not published to %s", quote(r.Name), env).WithHint("Publish it there first.")
	case kind != "" && r.Kind != kind:
		err = fault.Invalid("%s is a %s, and not a %s", quote(r.Name), r.Kind, kind)
	}
	return s, err
}

// fresh starts a record. An agent's gets the same id each time that it is planned, so later calls of the group can name it.
func (d desk) fresh(ctx context.Context, kind Kind, name string) (c change, err error) {
	name, err = d.freeName(ctx, "", name)
	if err != nil {
		return c, err
	}
	r := Record{ID: store.NewID("rec"), WorkspaceID: d.workspaceID, Kind: kind, Name: name}
	for n := 0; d.runID != ""; n++ {
		r.ID = "rec_" + hash([]string{d.runID, name, fmt.Sprint(n)})[:16]
		if _, err := on(d.q).getRecord(ctx, r.ID); store.Missing(err) {
			break
		} else if err != nil {
			return c, err
		}
	}
	return change{state: state{Record: r, Environment: policy.Dev}, after: Content{Name: name}, summary: "Created"}, nil
}

// freeName returns a name that no record but that one has, outside the bin.
func (d desk) freeName(ctx context.Context, id, typed string) (string, error) {
	name, err := cleanName(typed, "a record")
	if err != nil {
		return "", err
	}
	switch other, err := d.open(ctx, name, policy.Dev, ""); {
	case fault.Is(err, "not_found"), fault.Is(err, "record_binned"), err == nil && other.Record.ID == id:
		return name, nil
	case err != nil:
		return "", err
	default:
		return "", errTaken(other.Record)
	}
}

func errTaken(r Record) error {
	return fault.Conflict("name_taken", "there is a %s named %s already", r.Kind, quote(r.Name)).WithHint("Choose another name.")
}

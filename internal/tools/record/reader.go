package record

import (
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

// A reader reads a workspace's records for one person, or for their agent, and works out changes. It writes nothing.
type reader struct {
	q           store.Querier
	who         org.Actor
	workspaceID string
	access      workspace.Access
	// For an agent it knows the run, and what the earlier calls of the same reply would leave.
	runID string
	ahead []state
	// closed are the environments of which nothing may be told: to a visitor, or to an agent whose grant does not name them.
	closed []policy.Environment
	// reviewPage is set while a publication is reviewed.
	reviewPage *reviewPage
}

func (rd reader) draftClosed() bool { return slices.Contains(rd.closed, policy.Dev) }

// A state is a record as one environment holds it.
type state struct {
	Record      Record
	Environment policy.Environment
	Content     Content
}

func newReader(ctx context.Context, q store.Querier, who org.Actor, workspaceID string) (reader, error) {
	_, access, err := workspace.Enter(ctx, q, who, workspaceID)
	if err != nil {
		return reader{}, err
	}
	return reader{q: q, who: who, workspaceID: workspaceID, access: access}, nil
}

// newReaderOf returns a record, and the reader of its workspace. A record that does not exist gets the same answer as
// one in a workspace that the actor may not see.
func newReaderOf(ctx context.Context, q store.Querier, who org.Actor, id string) (reader, Record, error) {
	r, err := on(q).getRecord(ctx, text.Storable(id))
	if store.Missing(err) {
		return reader{}, Record{}, fault.NotFound("record", id)
	}
	if err != nil {
		return reader{}, Record{}, fmt.Errorf("reading the record: %w", err)
	}
	rd, err := newReader(ctx, q, who, r.WorkspaceID)
	if fault.Is(err, "not_found") {
		return reader{}, Record{}, fault.NotFound("record", id)
	}
	if err != nil {
		return reader{}, Record{}, err
	}
	return rd, r, nil
}

// mustBePerson refuses an agent, whose credential would otherwise get around the gate.
func mustBePerson(who org.Actor) error {
	return who.MustBeHuman("use records except through its tools")
}

// readerForPerson is newReader for a person.
func (rs *Records) readerForPerson(ctx context.Context, who org.Actor, workspaceID string) (reader, error) {
	if err := mustBePerson(who); err != nil {
		return reader{}, err
	}
	return newReader(ctx, rs.db.Read, who, workspaceID)
}

// readerToWrite is readerForPerson for a person who is about to change that environment.
func (rs *Records) readerToWrite(ctx context.Context, who org.Actor, workspaceID string, env policy.Environment) (reader, error) {
	rd, err := rs.readerForPerson(ctx, who, workspaceID)
	if err != nil {
		return reader{}, err
	}
	if err := rd.mayWrite(env); err != nil {
		return reader{}, err
	}
	return rd, nil
}

// readerOf is newReaderOf for a person.
func (rs *Records) readerOf(ctx context.Context, who org.Actor, id string) (reader, Record, error) {
	if err := mustBePerson(who); err != nil {
		return reader{}, Record{}, err
	}
	return newReaderOf(ctx, rs.db.Read, who, id)
}

// readerToChange is readerOf for a person who is about to change the record in that environment.
func (rs *Records) readerToChange(ctx context.Context, who org.Actor, id string, env policy.Environment) (reader, Record, error) {
	rd, r, err := rs.readerOf(ctx, who, id)
	if err != nil {
		return reader{}, Record{}, err
	}
	if err := rd.mayWrite(env); err != nil {
		return reader{}, Record{}, err
	}
	return rd, r, nil
}

// mayWrite refuses a person whose role or share does not let them change that environment.
func (rd reader) mayWrite(env policy.Environment) error {
	if err := rd.who.Role.Must(org.Work); err != nil {
		return err
	}
	if err := rd.access.MustWork(rd.who); err != nil {
		return err
	}
	if env == policy.Dev {
		return nil
	}
	if err := rd.who.Role.Must(org.Publish); err != nil {
		return err
	}
	if !rd.access.Includes(workspace.Publish) {
		return fault.Forbidden("publish_required", "this workspace is not shared with you to publish").
			WithHint("Its owner can let you.")
	}
	return nil
}

// aheadPrefix starts the names of records among the files that a call leaves. No path starts so.
const aheadPrefix = "record:"

// assume makes the reader see records as the earlier calls of a reply would leave them.
func (rd *reader) assume(ahead map[string]tool.File) error {
	for name, file := range ahead {
		if !strings.HasPrefix(name, aheadPrefix) {
			continue
		}
		var s state
		if err := json.Unmarshal(file.Content, &s); err != nil {
			return fmt.Errorf("reading what an earlier call would leave: %w", err)
		}
		rd.ahead = append(rd.ahead, s)
	}
	return nil
}

// all returns the workspace's stored records, with those in the bin.
func (rd reader) all(ctx context.Context) ([]Record, error) {
	all, err := on(rd.q).listRecords(ctx, rd.workspaceID)
	if err != nil {
		return nil, fmt.Errorf("listing the records: %w", err)
	}
	return all, nil
}

// find returns the record with that id or name. One in the bin comes last.
func (rd reader) find(ctx context.Context, name string) (Record, error) {
	for _, s := range rd.ahead {
		if s.Environment == policy.Dev && (s.Record.ID == name || keyOf(s.Content.Name) == keyOf(name)) {
			return s.Record, nil
		}
	}
	if r, err := on(rd.q).getRecord(ctx, text.Storable(name)); err == nil && r.WorkspaceID == rd.workspaceID {
		return r, nil
	}
	named, err := on(rd.q).recordsNamed(ctx, recordsNamedParams{rd.workspaceID, keyOf(name)})
	if err != nil {
		return Record{}, fmt.Errorf("looking for the record: %w", err)
	}
	if len(named) == 0 {
		return Record{}, fault.NotFound("record", name)
	}
	return named[0], nil
}

// findIn returns the record with that id, or that name in the environment, under the name that it has there.
func (rd reader) findIn(ctx context.Context, name string, env policy.Environment) (Record, error) {
	draft, err := rd.find(ctx, name)
	if env == policy.Dev {
		return draft, err
	}
	if err != nil && !fault.Is(err, "not_found") {
		return Record{}, err
	}
	hasDraft := err == nil
	if hasDraft && draft.ID == name {
		return rd.namedAsIn(ctx, draft, env)
	}

	held, err := rd.held(ctx, env)
	if err != nil {
		return Record{}, err
	}
	held = slices.DeleteFunc(held, func(r Record) bool { return r.NameKey != keyOf(name) })
	switch {
	case len(held) == 1:
		return held[0], nil
	case len(held) > 1:
		return Record{}, fault.Invalid("%d records are named %s in %s", len(held), quote(name), env).
			WithHint("Give an id, such as %s or %s.", held[0].ID, held[1].ID)
	case hasDraft && !rd.draftClosed() && !draft.In(env): // it is only not published
		return draft, nil
	}
	return Record{}, fault.NotFound("record", name)
}

// namedAsIn gives a record the name that it has in an environment. It never shows the name of a closed draft.
func (rd reader) namedAsIn(ctx context.Context, r Record, env policy.Environment) (Record, error) {
	s, err := rd.state(ctx, r, env)
	if err != nil {
		return Record{}, err
	}
	switch {
	case !s.Content.Absent():
		r.Name = s.Content.Name
	case rd.draftClosed():
		r.Name = r.ID
	}
	return r, nil
}

// held returns the records of preview or live, under the names that they have there.
func (rd reader) held(ctx context.Context, env policy.Environment) ([]Record, error) {
	all, err := rd.all(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range rd.ahead {
		if !slices.ContainsFunc(all, func(r Record) bool { return r.ID == s.Record.ID }) {
			all = append(all, s.Record)
		}
	}
	var held []Record
	for _, r := range all {
		s, err := rd.stateToReplace(ctx, r, env) // one damaged record must not hide the others
		if err != nil {
			return nil, err
		}
		if s.Content.lost != "" && rd.draftClosed() {
			s.Content.Name = r.ID
		}
		if !s.Content.Absent() {
			r.Name = s.Content.Name
			r.NameKey = keyOf(r.Name)
			held = append(held, r)
		}
	}
	return held, nil
}

// version returns an empty one for the number 0.
func (rd reader) version(ctx context.Context, r Record, number int64) (Version, error) {
	v, err := rd.uncheckedVersion(ctx, r, number)
	if err != nil {
		return Version{}, err
	}
	if err := v.check(r); err != nil {
		return Version{}, err
	}
	return v, nil
}

// uncheckedVersion is for callers that do not use the content.
func (rd reader) uncheckedVersion(ctx context.Context, r Record, number int64) (Version, error) {
	if number == 0 {
		return Version{}, nil
	}
	v, err := on(rd.q).getVersion(ctx, getVersionParams{r.ID, number})
	if store.Missing(err) && number > 0 && number <= r.latest() {
		return Version{}, errDamagedVersion(r, number)
	}
	return v, store.Found(err, "version", fmt.Sprint(number))
}

// state returns what an environment holds, which may be nothing. Beside an error it returns the record without content.
func (rd reader) state(ctx context.Context, r Record, env policy.Environment) (state, error) {
	for _, s := range rd.ahead {
		if s.Record.ID == r.ID && s.Environment == env {
			return s, nil
		}
	}
	number, digest := r.slot(env)
	v, err := rd.version(ctx, r, *number)
	if err != nil {
		return state{Record: r, Environment: env}, err
	}
	if v.Digest != *digest {
		return state{Record: r, Environment: env}, errDamagedVersion(r, *number)
	}
	return state{Record: r, Environment: env, Content: v.Content}, nil
}

// stateToReplace is state for work that needs nothing of the content, so that a damaged record can be restored or deleted.
func (rd reader) stateToReplace(ctx context.Context, r Record, env policy.Environment) (state, error) {
	s, err := rd.state(ctx, r, env)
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
func (rd reader) open(ctx context.Context, name string, env policy.Environment, kind Kind) (state, error) {
	r, err := rd.findIn(ctx, name, env)
	if err != nil {
		return state{}, err
	}
	s, err := rd.state(ctx, r, env)
	if err != nil {
		return state{}, err
	}
	switch {
	case s.Content.Absent() && env == policy.Dev:
		return state{}, fault.Conflict("record_binned", "%s is in the bin", quote(r.Name)).WithHint("Restore it first.")
	case s.Content.Absent():
		return state{}, fault.Conflict("not_published", "%s is not published to %s", quote(r.Name), env).
			WithHint("Publish it there first.")
	case kind != "" && r.Kind != kind:
		return state{}, fault.Invalid("%s is a %s, and not a %s", quote(r.Name), r.Kind, kind)
	}
	return s, nil
}

// isUnused reports whether open failed because no record outside the bin has that name.
func isUnused(err error) bool { return fault.Is(err, "not_found") || fault.Is(err, "record_binned") }

// fresh returns the change that creates an empty record.
func (rd reader) fresh(ctx context.Context, kind Kind, typed string) (change, error) {
	name, err := rd.freeName(ctx, "", typed)
	if err != nil {
		return change{}, err
	}
	id, err := rd.newID(ctx, name)
	if err != nil {
		return change{}, err
	}
	r := Record{ID: id, WorkspaceID: rd.workspaceID, Kind: kind, Name: name}
	return change{state: state{Record: r, Environment: policy.Dev}, after: Content{Name: name}, summary: "Created"}, nil
}

// newID returns the id of a new record. An agent's gets the same id each time that it is planned, so that later
// calls of the same reply can name it.
func (rd reader) newID(ctx context.Context, name string) (string, error) {
	if rd.runID == "" {
		return store.NewID("rec"), nil
	}
	for n := 0; ; n++ {
		id := "rec_" + hash([]string{rd.runID, name, fmt.Sprint(n)})[:16]
		_, err := on(rd.q).getRecord(ctx, id)
		if store.Missing(err) {
			return id, nil
		}
		if err != nil {
			return "", fmt.Errorf("looking for a free id: %w", err)
		}
	}
}

// freeName returns a name that no record but that one has, outside the bin.
func (rd reader) freeName(ctx context.Context, id, typed string) (string, error) {
	name, err := cleanName(typed, "a record")
	if err != nil {
		return "", err
	}
	other, err := rd.open(ctx, name, policy.Dev, "")
	if isUnused(err) {
		return name, nil
	}
	if err != nil {
		return "", err
	}
	if other.Record.ID != id {
		return "", errTaken(other.Record)
	}
	return name, nil
}

func errTaken(r Record) error {
	return fault.Conflict("name_taken", "there is a %s named %s already", r.Kind, quote(r.Name)).
		WithHint("Choose another name.")
}

package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

const (
	// replayed is how far back "What if" looks.
	replayed = 7 * 24 * time.Hour
	// maxListed is how many calls of each outcome it names.
	maxListed = 50
)

// A WhatIf is the past week's calls, decided again at one level. It cannot know what an agent would have done next.
type WhatIf struct {
	Level policy.Level
	Since time.Time
	Own   bool // it covers only the calls of the one who asked
	Calls int
	Cards int // how many of the calls had one

	Spared    Outcome // had a card, and would have run unasked
	Remaining Outcome // had a card, and would have had one
	Added     Outcome // had none, and would have had one
	Blocked   Outcome // ran or had a card, and would have been denied
	Released  Outcome // was denied, and would have run unasked
}

// An Outcome counts the calls that would have fared alike, and lists the newest of them first.
type Outcome struct {
	Count int
	Calls []Replay
}

// A Replay is one call with the verdict that it would have had.
type Replay struct {
	AuditEntry
	Line  string
	Was   policy.Effect
	Would policy.Verdict
}

// WhatIf replays the calls of a workspace and a person, or of all if these are empty. Only an admin gets other
// people's.
func (v *Views) WhatIf(ctx context.Context, who org.Actor, level, workspace, person string) (WhatIf, error) {
	if !who.IsAdmin() {
		person = cmp.Or(person, who.ID)
	}
	since := store.At(time.Now().Add(-replayed)).Time
	f := audit.Filter{PersonID: person, WorkspaceID: workspace, Action: "call", Since: since}
	x, err := v.resolveFilter(ctx, who, &f)
	if err != nil {
		return WhatIf{}, err
	}
	parsed, err := policy.ParseLevel(level)
	if err != nil {
		return WhatIf{}, fault.Invalid("%v", err)
	}

	w := WhatIf{Level: parsed, Since: since, Own: f.PersonID == who.ID}
	if f.PersonID == "" { // everyone's calls are their own for someone who is alone
		w.Own = !slices.ContainsFunc(x.People, func(p org.Person) bool { return p.Joined() && p.ID != who.ID })
	}

	redactor := newAuditRedactor(v.db.Read, who)
	held := map[string]bool{} // by the call's id
	err = audit.Each(ctx, v.db.Read, f, func(entry audit.Entry) error {
		e := x.named(entry)
		j, ok := e.Judged()
		// A call counts as it was first judged. Later entries know what its card led to: an edit, a rule, a raised
		// level.
		if !ok || held[e.Subject] {
			return nil
		}
		if e.Action == "call.held" {
			held[e.Subject] = true
		} else if j.Card != "" { // it was held before the week began
			return nil
		}

		shown, hidden, err := redactor.call(ctx, entry)
		if err != nil {
			return err
		}
		if hidden {
			e = x.named(shown)
		}
		w.replay(e, j, hidden)
		return nil
	})
	if err != nil {
		return WhatIf{}, fmt.Errorf("replaying the past week: %w", err)
	}
	return w, nil
}

// ToReplay returns how many entries of the log WhatIf goes through.
func (v *Views) ToReplay(ctx context.Context) (int64, error) {
	return audit.CountSince(ctx, v.db.Read, time.Now().Add(-replayed))
}

// replay decides a call again from all of its verdict, and lists it as the reader may see it.
func (w *WhatIf) replay(e AuditEntry, j Judged, hidden bool) {
	r := Replay{AuditEntry: e, Was: j.Verdict.Effect, Would: j.Verdict}
	_, r.Line, _ = strings.Cut(e.Summary, ": ")
	// A verdict that its input does not give had a cause that no level changes, such as invalid arguments.
	if policy.Decide(j.Input).Effect == r.Was {
		j.Input.Level = policy.Lowest(w.Level, j.Input.Bounds.Mode.Ceiling())
		r.Would = policy.Decide(j.Input)
	}
	if hidden {
		r.Would.Reason = hiddenReason
	}
	w.Calls++
	if r.Was == policy.Ask {
		w.Cards++
	}
	would := r.Would.Effect
	switch {
	case would == policy.Ask && r.Was == policy.Ask:
		w.Remaining.add(r)
	case would == r.Was: // nothing would have changed
	case would == policy.Ask:
		w.Added.add(r)
	case would == policy.Deny:
		w.Blocked.add(r)
	case r.Was == policy.Ask:
		w.Spared.add(r)
	default:
		w.Released.add(r)
	}
}

func (o *Outcome) add(r Replay) {
	o.Count++
	newest := o.Calls[:min(len(o.Calls), maxListed-1)]
	o.Calls = slices.Insert(newest, 0, r)
}

// Summary says it all in a sentence or two.
func (w WhatIf) Summary() string {
	if w.Calls == 0 {
		return "There were no calls in the past week to replay."
	}
	var parts []string
	say := func(o Outcome, format string, args ...any) {
		if o.Count > 0 {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	you := ""
	if w.Own {
		you = "you "
	}
	say(w.Spared, "spared %s%d of %s", you, w.Spared.Count, text.Count(w.Cards, "card"))
	say(w.Added, "asked about %s", text.Count(w.Added.Count, "more call"))
	say(w.Blocked, "denied %s", text.Count(w.Blocked.Count, "more call"))
	say(w.Released, "run %s unasked", text.Count(w.Released.Count, "denied call"))
	if len(parts) == 0 {
		parts = []string{"changed nothing for " + text.Count(w.Calls, "call")}
	}
	sentence := fmt.Sprintf("In the past week, %s would have %s", w.Level, strings.Join(parts, ", and "))
	if w.Remaining.Count > 0 {
		sentence += "; " + text.Count(w.Remaining.Count, "card") + " would remain"
	}
	return sentence + "."
}

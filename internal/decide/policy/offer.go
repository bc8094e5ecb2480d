package policy

import (
	"path/filepath"
	"slices"
	"strings"
)

// A Reach is how much a remembered decision covers.
type Reach string

// The reaches, from the narrowest.
const (
	ReachExact Reach = "exact"
	ReachWider Reach = "wider"
	ReachTool  Reach = "tool"
)

// An Offer is one way to remember a decision on a call.
type Offer struct {
	Reach Reach
	Words string // what it covers: "deleting build/a.o and git push origin main"
	Rules []Rule
}

// A Place says how to name paths, and which folders are too wide for a rule.
type Place struct {
	Roots []string
	Home  string
}

// Name shortens a path: relative to the workspace, or else to the home folder.
func (p Place) Name(path string) string {
	if len(p.Roots) > 0 {
		if path == p.Roots[0] {
			return "the workspace"
		}
		if within(Read, path, p.Roots[0]) {
			return path[len(p.Roots[0])+1:]
		}
	}
	if within(Read, path, p.Home) {
		return "~" + path[len(p.Home):]
	}
	return path
}

// tooWide reports whether a folder is a whole workspace, the home folder or above.
func (p Place) tooWide(folder string) bool {
	return slices.ContainsFunc(append([]string{p.Home}, p.Roots...), func(top string) bool {
		return folder == top || folder == filepath.Dir(folder) || within(Read, top, folder) && within(Read, p.Home, folder)
	})
}

// Offers returns the ways in which a decision on a call can be remembered, the
// narrowest first. An allow is offered only if it would spare the same card.
func Offers(in Input, effect Effect, place Place) []Offer {
	var asking []Finding
	for _, f := range in.Findings {
		if decideOne(in, f).effect == Ask {
			asking = append(asking, f)
		}
	}
	if len(asking) == 0 || effect == Allow && slices.ContainsFunc(asking, func(f Finding) bool { return !f.canBeAllowed() }) {
		return nil
	}
	exact, wider := Offer{Reach: ReachExact}, Offer{Reach: ReachWider}
	for _, f := range asking {
		if f.Target == "" || effect == Deny && f.OnlyEndangers() { // that would reject nearly every command
			continue
		}
		rule := Rule{Effect: effect, Match: Exact, Class: f.Class, Action: f.Action, Target: f.Path(), Tool: in.Tool, ToolDigest: in.ToolDigest}
		if effect == Allow {
			rule.How = f.How
		}
		exact.add(rule, place)
		if folder := filepath.Dir(f.Path()); f.Action != Run && !f.Unknown && !place.tooWide(folder) {
			rule.Match, rule.Target = Under, folder
		} else if f.Action == Run && f.Wider != "" {
			rule.Match, rule.Target = Under, f.Wider
		}
		wider.add(rule, place)
	}
	var offers []Offer
	if len(exact.Rules) > 0 {
		offers = append(offers, exact)
	}
	if wider.Words != exact.Words {
		offers = append(offers, wider)
	}
	// Allowing all that a shell or a file tool can do would be the level full by another name.
	if effect == Deny || !slices.ContainsFunc(asking, func(f Finding) bool { return f.Class != Unlabelled && f.Class != Change }) {
		whole := Offer{Reach: ReachTool}
		whole.add(Rule{Effect: effect, Match: AnyCall, Tool: in.Tool, ToolDigest: in.ToolDigest}, place)
		offers = append(offers, whole)
	}
	return offers
}

func (o *Offer) add(r Rule, place Place) {
	r.Words = r.describe(place)
	if slices.Contains(o.Rules, r) {
		return
	}
	o.Rules = append(o.Rules, r)
	o.Words = strings.TrimPrefix(o.Words+", and "+r.Words, ", and ")
}

var doing = map[Action]string{List: "listing", Read: "reading", Write: "writing", Remove: "deleting"}

func (r Rule) describe(place Place) string {
	what := doing[r.Action]
	switch r.How {
	case ToSignIn:
		what = "signing in with"
	case ByPrograms:
		what = "programs to use"
	}
	if r.Match == Under && (r.Class == Secret || r.Class == Script) {
		what += " " + string(r.Class) + "s"
	}
	switch {
	case r.Match == AnyCall:
		return "every use of " + r.Tool
	case r.How == WithoutUndo && r.Match == Under:
		return r.Target + " any file that undo does not cover"
	case r.How == WithoutUndo:
		return r.Target + " " + WithoutUndo
	case r.Action == Run && r.Match == Under:
		return strings.TrimSpace("“" + r.Target + " …” " + r.How)
	case r.Action == Run:
		return strings.TrimSpace("“" + r.Target + "” " + r.How)
	case r.Match == Under:
		what += " under " + place.Name(r.Target) + "/"
	default:
		what += " " + place.Name(r.Target)
	}
	if r.How == "" || r.How == ToSignIn || r.How == ByPrograms {
		return what
	}
	return what + " " + r.How
}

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
	if folder == p.Home || folder == filepath.Dir(folder) {
		return true
	}
	return slices.Contains(p.Roots, folder) || within(Read, p.Home, folder)
}

// Offers returns the ways in which a decision on a call can be remembered, the
// narrowest first. An allow is offered only if it would spare the same card.
func Offers(in Input, effect Effect, place Place) []Offer {
	var asking []Finding
	for _, f := range in.Findings {
		if decideOne(in, f).effect != Ask {
			continue
		}
		if effect == Allow && !f.canBeAllowed() {
			return nil
		}
		asking = append(asking, f)
	}
	if len(asking) == 0 {
		return nil
	}

	var offers []Offer
	exact, wider := offersByTarget(in, asking, effect, place)
	if len(exact.Rules) > 0 {
		offers = append(offers, exact)
	}
	if wider.Words != exact.Words {
		offers = append(offers, wider)
	}
	if effect == Deny || mayAllowWholeTool(asking) {
		whole := Offer{Reach: ReachTool}
		whole.add(Rule{Effect: effect, Match: AnyCall, Tool: in.Tool, ToolDigest: in.ToolDigest}, place)
		offers = append(offers, whole)
	}
	return offers
}

// offersByTarget makes one offer for just the findings' targets, and one for their folders and leading words.
func offersByTarget(in Input, asking []Finding, effect Effect, place Place) (exact, wider Offer) {
	exact = Offer{Reach: ReachExact}
	wider = Offer{Reach: ReachWider}
	for _, f := range asking {
		if f.Target == "" {
			continue
		}
		if effect == Deny && f.OnlyEndangers() {
			continue // that would reject nearly every command
		}
		rule := Rule{
			Effect: effect, Match: Exact, Class: f.Class, Action: f.Action, Target: f.Path(),
			Tool: in.Tool, ToolDigest: in.ToolDigest,
		}
		if effect == Allow {
			rule.How = f.How
		}
		exact.add(rule, place)

		if target := widerTarget(f, place); target != "" {
			rule.Match, rule.Target = Under, target
		}
		wider.add(rule, place)
	}
	return exact, wider
}

// widerTarget returns an operation's leading words or a path's folder, or nothing if no wider rule is sensible.
func widerTarget(f Finding, place Place) string {
	if f.Action == Run {
		return f.Wider
	}
	folder := filepath.Dir(f.Path())
	if f.Unknown || place.tooWide(folder) {
		return ""
	}
	return folder
}

// mayAllowWholeTool reports whether every finding is of the kind that a connector's or a record's tool gives.
// Allowing all that a shell or a file tool can do would be the level full by another name.
func mayAllowWholeTool(asking []Finding) bool {
	for _, f := range asking {
		if f.Class != Unlabelled && f.Class != Change {
			return false
		}
	}
	return true
}

// add puts a rule into the offer, unless it is there already.
func (o *Offer) add(r Rule, place Place) {
	r.Words = r.describe(place)
	if slices.Contains(o.Rules, r) {
		return
	}
	o.Rules = append(o.Rules, r)
	if o.Words != "" {
		o.Words += ", and "
	}
	o.Words += r.Words
}

// describe says what a rule covers, for the person who chooses it.
func (r Rule) describe(place Place) string {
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
	}
	return r.describePath(place)
}

var gerunds = map[Action]string{List: "listing", Read: "reading", Write: "writing", Remove: "deleting"}

func (r Rule) describePath(place Place) string {
	what := place.Name(r.Target)
	if r.Match == Under {
		what = "under " + what + "/"
		if r.Class == Secret || r.Class == Script {
			what = string(r.Class) + "s " + what
		}
	}
	switch r.How {
	case "":
		return gerunds[r.Action] + " " + what
	case ToSignIn:
		return "signing in with " + what
	case ByPrograms:
		return "programs to use " + what
	}
	return gerunds[r.Action] + " " + what + " " + r.How
}

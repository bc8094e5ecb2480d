package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"remit/internal/decide/policy"
	"remit/internal/lib/text"
)

// Find is the tool with which Remit's own agent loads the tools that its requests do not carry.
// It is in no box, since what it finds depends on who asks.
const Find = "find_tools"

var core = []string{
	"shell", "job_output", "job_stop", "read_file", "list_files", "search_files", "write_file", "edit_file", "delete_file",
	"fetch_url", "web_search", policy.TodoTool, policy.DelegateTool,
}

// IsCore reports whether every request carries that tool, if its agent may use it.
func IsCore(name string) bool { return slices.Contains(core, name) }

// The most tools that one search loads.
const (
	maxFound = 8  // by words
	maxNamed = 24 // by their names
)

// FindArgs are the arguments of Find.
type FindArgs struct {
	Query string `json:"query" jsonschema:"the tools' names, as the note lists them, or else a few words for what you need"`
}

// Finder returns Find over those tools.
func Finder(among []Spec) Tool {
	spec := Spec{
		Name:        Find,
		Description: "Loads more tools: for tables, documents, knowledge, workflows and the user's connected services.",
		Annotations: Annotations{ReadOnly: true},
	}
	return Typed(spec, func(_ context.Context, _ Env, a FindArgs) (Plan, error) {
		if strings.TrimSpace(a.Query) == "" {
			return Plan{}, errors.New("the query needs the tools' names, or a few words for what you need")
		}
		return Plan{
			Findings:   []policy.Finding{{Class: policy.Routine, Action: policy.Run, Target: Find, Text: "looks for tools"}},
			Preview:    Preview{Verb: "Find tools", Subject: text.Shorten(a.Query, 200)},
			KeepsFiles: true,
			Run:        func(context.Context) Result { return Result{Text: describeFound(Search(among, a.Query))} },
		}, nil
	})
}

func describeFound(found []Spec) string {
	if len(found) == 0 {
		return "No tool matches. Name one from the note, or tell the user what you lack."
	}
	lines := []string{"You can now call these:"}
	for _, spec := range found {
		lines = append(lines, fmt.Sprintf("%s: %s", spec.Name, text.Shorten(spec.Description, 120)))
	}
	return strings.Join(append(lines, "If none of them fits, name another from the note."), "\n")
}

// Search returns the tools that a query names or, unless it holds only names, those that match its words best.
func Search(among []Spec, query string) []Spec {
	query = text.Cut(query, 4<<10)
	words := strings.FieldsFunc(query, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	var named, rest []Spec
	for _, spec := range among {
		if slices.Contains(words, spec.Name) {
			named = append(named, spec)
		} else {
			rest = append(rest, spec)
		}
	}
	if onlyNames := len(named) >= len(words); onlyNames || len(named) >= maxFound {
		return named[:min(len(named), maxNamed)]
	}
	matches := bestMatches(rest, query)
	return append(named, matches[:min(len(matches), maxFound-len(named))]...)
}

// bestMatches returns the tools that match at least half as well as the best, the best first.
func bestMatches(among []Spec, query string) []Spec {
	scores := score(among, query)
	best := 0.0
	for _, s := range scores {
		best = max(best, s)
	}
	if best == 0 {
		return nil
	}
	matches := slices.DeleteFunc(slices.Clone(among), func(spec Spec) bool { return scores[spec.Name] < best/2 })
	slices.SortStableFunc(matches, func(a, b Spec) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return matches
}

// score says, by name, how well each tool matches the query. A word counts three times as much in a name as
// elsewhere, and for less the more tools have it.
func score(among []Spec, query string) map[string]float64 {
	inName := make([]map[string]bool, len(among))
	anywhere := make([]map[string]bool, len(among))
	toolsWith := map[string]int{}
	for i, spec := range among {
		inName[i] = stems(spec.Name)
		anywhere[i] = stems(spec.Name + " " + spec.Description + " " + string(spec.Schema))
		for word := range anywhere[i] {
			toolsWith[word]++
		}
	}

	scores := map[string]float64{}
	for _, word := range slices.Sorted(maps.Keys(stems(query))) { // in order, so that the sums are always the same
		weight := math.Log1p(float64(len(among)) / float64(max(toolsWith[word], 1)))
		for i, spec := range among {
			if inName[i][word] {
				scores[spec.Name] += 3 * weight
			} else if anywhere[i][word] {
				scores[spec.Name] += weight
			}
		}
	}
	return scores
}

// fillers are words that say nothing of what is wanted.
var fillers = strings.Fields("the and for with from into that this use get can tool tools need want")

// usualVerbs maps a verb to the one that tools' names tend to have in its place.
var usualVerbs = map[string]string{
	"make": "create", "new": "create", "remove": "delete", "change": "edit", "update": "edit", "find": "search",
}

// stems returns the words of a text in small letters, without a plural's s, and without those too short to mean much.
func stems(s string) map[string]bool {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	set := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(s), separates) {
		if len(word) > 2 && !slices.Contains(fillers, word) {
			stem := strings.TrimSuffix(word, "s")
			set[cmp.Or(usualVerbs[stem], stem)] = true
		}
	}
	return set
}

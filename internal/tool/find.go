package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"remit/internal/policy"
	"remit/internal/text"
)

// Find is the tool with which Remit's own agent loads the tools that its requests do not carry.
// It is in no box, since what it finds depends on who asks.
const Find = "find_tools"

// maxFound bounds how many tools one search by words loads, and maxNamed one by names.
const maxFound, maxNamed = 8, 24

// FindArgs are the arguments of Find.
type FindArgs struct {
	Query string `json:"query" jsonschema:"the tools' names, or a few words for what you need"`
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
		return "No tool matches. Try other words, or tell the user what you lack."
	}
	lines := []string{"You can now call these:"}
	for _, spec := range found {
		lines = append(lines, fmt.Sprintf("%s: %s", spec.Name, text.Shorten(spec.Description, 120)))
	}
	return strings.Join(lines, "\n")
}

// Search returns the tools that a query names or, unless it holds only names, those that match its words best.
func Search(among []Spec, query string) []Spec {
	query = text.Cut(query, 4<<10)
	names := strings.FieldsFunc(query, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	named := slices.DeleteFunc(slices.Clone(among), func(spec Spec) bool { return !slices.Contains(names, spec.Name) })
	if len(named) >= len(names) || len(named) >= maxFound {
		return named[:min(len(named), maxNamed)]
	}
	wanted, scores := stems(query), map[string]int{}
	var matches []Spec
	for _, spec := range among {
		// A word says more in a name than in a description.
		score := 3*shared(wanted, stems(spec.Name)) + shared(wanted, stems(spec.Description))
		if score > 0 && !slices.Contains(names, spec.Name) {
			scores[spec.Name] = score
			matches = append(matches, spec)
		}
	}
	slices.SortStableFunc(matches, func(a, b Spec) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return append(named, matches[:min(len(matches), maxFound-len(named))]...)
}

// stems returns the words of a text in small letters, without a plural's s, and without those too short to mean much.
func stems(s string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) > 2 && word != "the" && word != "and" && word != "for" {
			set[strings.TrimSuffix(word, "s")] = true
		}
	}
	return set
}

func shared(a, b map[string]bool) (count int) {
	for word := range a {
		if b[word] {
			count++
		}
	}
	return count
}

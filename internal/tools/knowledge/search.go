package knowledge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// The limits of one search.
const (
	maxHits  = 8
	maxQuery = 1000
	maxWords = 40
)

// A Hit is a passage that fits a question.
type Hit struct {
	AreaID, Area string
	Source       string
	Place        string // its page or heading, if it has one
	Text         string
}

// Cite names the hit's source.
func (h Hit) Cite() string {
	if h.Place == "" {
		return h.Source
	}
	return h.Source + ", " + h.Place
}

// Search returns the passages that fit a question best, from one area or, if that is empty, from all that the person may read.
// An agent searches with its tool, through the gate.
func (k *Areas) Search(ctx context.Context, who org.Actor, area, query string) ([]Hit, error) {
	areas, err := k.List(ctx, who)
	if err != nil {
		return nil, err
	}
	areas, err = narrow(areas, area)
	if err != nil {
		return nil, err
	}
	return k.search(ctx, who, areas, query, true)
}

func narrow(areas []Listed, word string) ([]Listed, error) {
	if word == "" {
		return areas, nil
	}
	a, err := pick(areas, word)
	if err != nil {
		return nil, err
	}
	return []Listed{a}, nil
}

func queryWords(query string) ([]string, error) {
	if len(query) <= maxQuery {
		if words := telling(terms(query)); len(words) > 0 && len(words) <= maxWords {
			return words, nil
		}
	}
	return nil, fault.Invalid("a search takes 1 to %d words, in at most %d bytes", maxWords, maxQuery)
}

// search leaves documents out unless drafts may be read.
func (k *Areas) search(ctx context.Context, who org.Actor, areas []Listed, query string, drafts bool) ([]Hit, error) {
	words, err := queryWords(query)
	if err != nil {
		return nil, err
	}
	areaNames := map[string]string{}
	for _, a := range areas {
		if err := k.refresh(ctx, who, a.ID); err != nil {
			return nil, err
		}
		areaNames[a.ID] = a.Name
	}

	var hits []Hit
	err = k.db.View(ctx, func(q store.Querier) error {
		sources, passages, err := searchable(ctx, q, who, areas, drafts)
		if err != nil {
			return err
		}
		best, err := k.rank(ctx, q, words, sources, float64(passages))
		if err != nil {
			return err
		}
		for _, id := range best {
			p, err := on(q).getPassage(ctx, id)
			if err != nil {
				return fmt.Errorf("reading passage %s: %w", id, err)
			}
			hit := Hit{AreaID: p.AreaID, Area: areaNames[p.AreaID], Source: sources[p.SourceID], Place: p.Place, Text: p.Text}
			hits = append(hits, hit)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}

// searchable returns the names of the sources that the person may search, by id, and how many passages they have.
func searchable(ctx context.Context, q store.Querier, who org.Actor, areas []Listed, drafts bool) (map[string]string, int64, error) {
	names := map[string]string{}
	var passages int64
	for _, a := range areas {
		all, err := seenBy(ctx, q, who, a.ID)
		if err != nil {
			return nil, 0, err
		}
		for _, s := range all {
			if !s.closed && (drafts || s.Kind != Document) {
				names[s.ID] = s.Name
				passages += s.Passages
			}
		}
	}
	return names, passages, nil
}

// rank returns the best passages. Each word that one holds counts the more, the rarer it is in
// those sources: once in any of its forms, and half as much again in the form that was asked for.
func (k *Areas) rank(ctx context.Context, q store.Querier, words []string, sources map[string]string, total float64) ([]string, error) {
	weights := map[string]float64{}
	for _, word := range words {
		exact := fmt.Sprintf(k.index.word, word)
		weights[exact] = 1.5
		if stem(word) != "" {
			weights[exact] = 0.5
			weights[fmt.Sprintf(k.index.prefix, stem(word))] = 1
		}
	}
	scores := map[string]float64{}
	for _, expression := range slices.Sorted(maps.Keys(weights)) {
		ids, err := k.index.find(ctx, q, expression, sources)
		if err != nil {
			return nil, fmt.Errorf("searching the full-text index: %w", err)
		}
		n := float64(len(ids))
		for _, id := range ids {
			scores[id] += weights[expression] * math.Log(1+(total-n+0.5)/(n+0.5))
		}
	}
	best := slices.SortedFunc(maps.Keys(scores), func(a, b string) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b))
	})
	return best[:min(len(best), maxHits)], nil
}

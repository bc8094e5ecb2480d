// Package catalog knows the sizes, limits and list prices of models. Of its three sources the first that knows a
// fact gives it: the provider's own listing, the Catwalk catalogue as it was last fetched, and the copy of that
// catalogue which is built in.
package catalog

import (
	"context"
	"database/sql/driver"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"remit/internal/lib/model"
	"remit/internal/storage/store"
)

// The sources that are stored.
const (
	fromProvider  = "provider"
	fromCatalogue = "catalogue"
)

// An Entry is what is known of one model.
type Entry struct {
	Name string // PROVIDER/MODEL
	model.Facts
	PricedOn string // the day on which its price was taken, if it has one
}

// filledFrom returns the entry, with what the other knows where it knows nothing.
func (e Entry) filledFrom(other Entry) Entry {
	if e.Price == nil {
		e.PricedOn = other.PricedOn
	}
	e.Facts = e.Or(other.Facts)
	return e
}

// storedFacts are facts in a column.
type storedFacts model.Facts

func (f storedFacts) Value() (driver.Value, error) { return store.JSONValue(f) }
func (f *storedFacts) Scan(column any) error       { return store.ScanJSON(column, f) }

var dateSuffix = regexp.MustCompile(`-(\d{8}|\d{4}-\d\d-\d\d)$`)

// Undated returns a model's name without the date that names one of its versions.
func Undated(name string) string { return dateSuffix.ReplaceAllString(name, "") }

// Find returns what is known of PROVIDER/MODEL, which may be nothing. A dated version is like its model.
// A maker's model behind a gateway of another name has the maker's sizes, but not its price.
func Find(ctx context.Context, q store.Querier, name string) (Entry, error) {
	rows, err := on(q).factsOf(ctx, factsOfParams{name, Undated(name)})
	if err != nil {
		return Entry{}, fmt.Errorf("reading what is known of %s: %w", name, err)
	}
	entry := combine(name, rows)
	entry.Facts = entry.Or(makersSizes(name))
	return entry, nil
}

func combine(name string, rows []row) Entry {
	entry := Entry{Name: name}
	for _, source := range []string{fromProvider, fromCatalogue} {
		for _, spelling := range []string{name, Undated(name)} {
			i := slices.IndexFunc(rows, func(r row) bool { return r.Source == source && r.Name == spelling })
			if i >= 0 {
				entry = entry.filledFrom(Entry{Facts: model.Facts(rows[i].Facts), PricedOn: rows[i].FetchedAt.Format(time.DateOnly)})
			}
		}
	}
	return entry.filledFrom(builtIn()[name]).filledFrom(builtIn()[Undated(name)])
}

func makersSizes(name string) model.Facts {
	id := Undated(name[strings.LastIndexByte(name, '/')+1:])
	for _, maker := range makers {
		if entry, ok := builtIn()[maker+"/"+id]; ok {
			entry.Price = nil
			return entry.Facts
		}
	}
	return model.Facts{}
}

// All returns every model of which something is known, by name.
func All(ctx context.Context, q store.Querier) ([]Entry, error) {
	rows, err := on(q).allFacts(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading what is known of models: %w", err)
	}
	byName := map[string][]row{}
	for name := range builtIn() {
		byName[name] = nil
	}
	for _, r := range rows {
		byName[r.Name] = append(byName[r.Name], r)
	}
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		entries = append(entries, combine(name, slices.Concat(byName[name], byName[Undated(name)])))
	}
	return entries, nil
}

// SaveListing replaces what a provider has said of its models.
func SaveListing(ctx context.Context, tx *store.Tx, provider string, models []model.Listed) error {
	if err := on(tx).deleteFacts(ctx, deleteFactsParams{fromProvider, provider}); err != nil {
		return fmt.Errorf("forgetting the models of %s: %w", provider, err)
	}
	return save(ctx, tx, fromProvider, provider, models)
}

func save(ctx context.Context, tx *store.Tx, source, provider string, models []model.Listed) error {
	for _, m := range models {
		err := on(tx).putFacts(ctx, putFactsParams{provider + "/" + m.ID, source, provider, storedFacts(m.Facts), store.Now()})
		if err != nil {
			return fmt.Errorf("saving what is known of %s/%s: %w", provider, m.ID, err)
		}
	}
	return nil
}

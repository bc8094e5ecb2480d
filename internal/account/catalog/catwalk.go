package catalog

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"remit/internal/lib/model"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// Address is where the Catwalk catalogue is served.
const Address = "https://catwalk.charm.land"

// builtInDate is the day of the Catwalk release in go.mod.
const builtInDate = "2026-08-19"

// makers are the providers whose entries we take. OpenRouter's own listing says all that its entries do.
var makers = []string{"anthropic", "openai", "gemini", "deepseek", "xai", "groq", "mistral"}

// builtIn holds the catalogue that comes with the program, by name.
var builtIn = sync.OnceValue(func() map[string]Entry {
	entries := map[string]Entry{}
	for provider, models := range convert(embedded.GetAll()) {
		for _, m := range models {
			entries[provider+"/"+m.ID] = Entry{provider + "/" + m.ID, m.Facts, builtInDate}
		}
	}
	for name, facts := range recent {
		entries[name] = Entry{name, facts, recentDate}
	}
	return entries
})

// Refresh fetches the catalogue, unless that was done in the last day. The request says nothing of who asks or what
// they use. Only facts are taken from the answer, and never an address.
func Refresh(ctx context.Context, db *store.DB, address string) error {
	last, err := on(db.Read).lastFetched(ctx, fromCatalogue)
	if err != nil {
		return fmt.Errorf("reading when the catalogue was fetched: %w", err)
	}
	if time.Since(time.UnixMilli(last)) < 24*time.Hour {
		return nil
	}
	providers, err := catwalk.NewWithURL(address).GetProviders(ctx, "")
	if err != nil {
		return fmt.Errorf("fetching the catalogue: %w", err)
	}
	byMaker := convert(providers)
	return db.Write(ctx, func(tx *store.Tx) error {
		for _, maker := range makers {
			if err := save(ctx, tx, fromCatalogue, maker, byMaker[maker]); err != nil {
				return err
			}
		}
		return nil
	})
}

// convert returns the makers' models under their undated names, by maker.
func convert(providers []catwalk.Provider) map[string][]model.Listed {
	byMaker := map[string][]model.Listed{}
	for _, p := range providers {
		maker := string(p.ID)
		for _, m := range p.Models {
			if slices.Contains(makers, maker) && m.ID == text.Storable(m.ID) {
				byMaker[maker] = append(byMaker[maker], model.Listed{ID: Undated(m.ID), Facts: factsFrom(m)})
			}
		}
	}
	return byMaker
}

func factsFrom(m catwalk.Model) model.Facts {
	f := model.Facts{Context: int(m.ContextWindow), Output: int(m.DefaultMaxTokens), Pictures: &m.SupportsImages, Price: priceOf(m)}
	for _, effort := range model.Efforts {
		if slices.Contains(m.ReasoningLevels, string(effort)) {
			f.Efforts = append(f.Efforts, effort)
		}
	}
	return f
}

// priceOf tells the two prices for the cache apart by their size, since the catalogue puts them in either field.
// Reading costs less than other input, and writing at most twice as much. One that is not given costs what input does.
func priceOf(m catwalk.Model) *model.Price {
	if m.CostPer1MIn <= 0 || m.CostPer1MOut <= 0 {
		return nil // a maker's model is never free, so the price is missing
	}
	p := model.Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut, CacheRead: m.CostPer1MIn, CacheWrite: m.CostPer1MIn}
	for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		switch {
		case cached > 0 && cached < p.CacheRead:
			p.CacheRead = cached
		case cached > p.Input && cached <= 2*p.Input && cached != p.Output:
			p.CacheWrite = cached
		}
	}
	return &p
}

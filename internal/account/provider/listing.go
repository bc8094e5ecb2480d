package provider

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"remit/internal/account/catalog"
	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/model"
	"remit/internal/storage/store"
)

const (
	// How long a provider's answer is relied on, and how long its failure is.
	listingLife, failureLife = time.Hour, time.Minute
	// How long a person who asks for a list waits, and how long anything else does.
	askedWait, unaskedWait = 15 * time.Second, 4 * time.Second
)

// A listing is a provider's last answer about its models.
type listing struct {
	account account // a listing is void once the address or the key is another
	models  []model.Listed
	failure error
	until   time.Time
}

// recentListing asks the provider, unless it was asked lately. Those who need it at once share one request.
func (ps *Providers) recentListing(ctx context.Context, a account) listing {
	if last, ok := ps.lastListing(a); ok {
		return last
	}
	answer, _, _ := ps.asking.Do(a.purpose()+" "+a.key, func() (any, error) {
		return ps.askForListing(context.WithoutCancel(ctx), a, unaskedWait), nil
	})
	return answer.(listing)
}

func (ps *Providers) lastListing(a account) (listing, bool) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	last := ps.listings[a.Name]
	return last, last.account == a && time.Now().Before(last.until)
}

func (ps *Providers) askForListing(ctx context.Context, a account, wait time.Duration) listing {
	l := listing{account: a, until: time.Now().Add(listingLife)}
	l.models, l.failure = ps.fetchListing(ctx, a, wait)
	if l.failure == nil {
		l.failure = ps.db.Write(ctx, func(tx *store.Tx) error { return catalog.SaveListing(ctx, tx, a.Name, l.models) })
	}
	if last, _ := ps.lastListing(a); l.failure != nil && last.account == a {
		l.models = last.models // an outage takes no model away
	}
	if l.failure != nil || a.kind().Name == Ollama { // where people add and load models all the time
		l.until = time.Now().Add(failureLife)
	}
	if ctx.Err() == nil {
		ps.mu.Lock()
		defer ps.mu.Unlock()
		ps.listings[a.Name] = l
	}
	return l
}

func (ps *Providers) fetchListing(ctx context.Context, a account, wait time.Duration) ([]model.Listed, error) {
	client, err := ps.connect(a)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	models, err := client.Models(ctx)
	if err != nil {
		failure, ok := errors.AsType[*model.Error](err)
		if !ok {
			failure = &model.Error{Cause: model.TimedOut}
		}
		what, hint := Explain(a.Name, failure)
		if failure.Cause == model.UnknownModel {
			what = "the provider " + a.Name + " does not list its models"
			hint = "Check its address, or name a model: --model " + a.Name + "/NAME."
		}
		return nil, fault.New(http.StatusBadGateway, "provider_failed", "%s", what).WithHint("%s", hint)
	}
	return slices.DeleteFunc(models, func(m model.Listed) bool {
		_, _, invalid := org.SplitModel(a.Name + "/" + m.ID)
		return invalid != nil
	}), nil
}

// refreshCatalogue goes on with what is known if the catalogue cannot be had, and tries again after an hour.
func (ps *Providers) refreshCatalogue(ctx context.Context, a account) {
	address := ps.config.Catalogue
	if address == NoCatalogue || (address == "" && !a.isPublic()) {
		return
	}
	ps.mu.Lock()
	due := time.Since(ps.catalogueTried) > time.Hour
	if due {
		ps.catalogueTried = time.Now()
	}
	ps.mu.Unlock()
	if !due {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, unaskedWait)
	defer cancel()
	if err := catalog.Refresh(ctx, ps.db, cmp.Or(address, catalog.Address)); err != nil {
		slog.WarnContext(ctx, "the sizes and prices of new models may be missing", "error", err)
	}
}

// Models asks a provider for its models, which also shows that its key works. They are sorted by name.
func (ps *Providers) Models(ctx context.Context, _ org.Actor, name string) ([]catalog.Entry, error) {
	a, err := ps.find(ctx, name)
	if err != nil {
		return nil, err
	}
	l := ps.askForListing(ctx, a, askedWait)
	if l.failure != nil {
		return nil, l.failure
	}
	ps.refreshCatalogue(ctx, a)
	var entries []catalog.Entry
	for _, name := range l.names() {
		entry, err := catalog.Find(ctx, ps.db.Read, name)
		if err != nil {
			return nil, err
		}
		entry.Context = cmp.Or(int(a.ContextTokens), entry.Context)
		entries = append(entries, entry)
	}
	return entries, nil
}

// names returns the models as PROVIDER/MODEL, sorted.
func (l listing) names() []string {
	names := make([]string, len(l.models))
	for i, m := range l.models {
		names[i] = l.account.Name + "/" + m.ID
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// A Choice is one provider's part of a list to choose a model from.
type Choice struct {
	Provider string
	Models   []string // as PROVIDER/MODEL; none if the provider does not list them
}

// Choices returns the models of every provider that is set up, as each last listed them.
func (ps *Providers) Choices(ctx context.Context) ([]Choice, error) {
	infos, err := ps.list(ctx)
	if err != nil {
		return nil, err
	}
	choices := make([]Choice, len(infos))
	var asking sync.WaitGroup
	for i, info := range infos {
		choices[i].Provider = info.Name
		asking.Go(func() {
			a, err := ps.find(ctx, info.Name)
			if err != nil {
				return // the settings say what is wrong
			}
			// No page waits twice for a provider that has failed. A turn or the settings ask it again.
			last, _ := ps.lastListing(a)
			if last.account != a || last.failure == nil {
				last = ps.recentListing(ctx, a)
			}
			choices[i].Models = last.names()
		})
	}
	asking.Wait()
	return choices, nil
}

package catalog_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"remit/internal/account/catalog"
	"remit/internal/lib/model"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
)

func find(t *testing.T, db *store.DB, name string) catalog.Entry {
	t.Helper()
	entry, err := catalog.Find(t.Context(), db.Read, name)
	if err != nil {
		t.Fatal(err)
	}
	return entry
}

func TestWhatIsBuiltInKnowsDatedVersionsAndGateways(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		haiku := find(t, db, "anthropic/claude-haiku-4-5-20251001")
		if want := (model.Price{Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25}); haiku.Context != 200_000 || *haiku.Price != want {
			t.Errorf("got %+v at %+v", haiku, haiku.Price)
		}
		if behind := find(t, db, "company/anthropic/claude-haiku-4-5"); behind.Context != 200_000 || behind.Price != nil {
			t.Errorf("behind a gateway, it is %+v", behind)
		}
		if unknown := find(t, db, "local/my-own"); unknown.Context != 0 || unknown.Price != nil {
			t.Errorf("a model that nobody knows is %+v", unknown)
		}
	})
}

func TestTheProviderComesBeforeTheCatalogueWhichIsFetchedOnceADay(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		var fetched atomic.Int32
		served := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fetched.Add(1)
			fmt.Fprint(w, `[{"id":"anthropic","models":[
				{"id":"claude-new-9","context_window":3000000,"default_max_tokens":9000,"cost_per_1m_in":7,"cost_per_1m_out":9},
				{"id":"claude-haiku-4-5","context_window":300000}]}]`)
		}))
		defer served.Close()
		for range 2 {
			if err := catalog.Refresh(t.Context(), db, served.URL); err != nil {
				t.Fatal(err)
			}
		}
		listed := []model.Listed{{ID: "claude-new-9", Facts: model.Facts{Context: 500_000}}}
		if err := db.Write(t.Context(), func(tx *store.Tx) error {
			return catalog.SaveListing(t.Context(), tx, "anthropic", listed)
		}); err != nil {
			t.Fatal(err)
		}
		if got := find(t, db, "anthropic/claude-new-9"); got.Context != 500_000 || got.Output != 9000 ||
			got.Price.Output != 9 || fetched.Load() != 1 {
			t.Errorf("got %+v after %d requests", got, fetched.Load())
		}
		if got := find(t, db, "anthropic/claude-haiku-4-5"); got.Context != 300_000 || got.Price.Input != 1 {
			t.Errorf("a missing price should not make a model free: %+v at %+v", got, got.Price)
		}
	})
}

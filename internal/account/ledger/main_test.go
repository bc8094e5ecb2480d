package ledger_test

import (
	"testing"

	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/lib/money"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
)

// books are the ledger of a new organisation.
type books struct {
	*testing.T
	*ledger.Ledger
	db    *store.DB
	owner org.Actor
}

// each runs a test on SQLite and on PostgreSQL.
func each(t *testing.T, test func(b books)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		b := books{T: t, Ledger: ledger.New(db), db: db}
		_, err := org.Open(t.Context(), org.Config{DB: db, OwnerName: "Ada"})
		b.must(err)
		people, err := org.Everyone(t.Context(), db.Read)
		b.must(err)
		b.owner = org.Actor{Person: people[0], Human: true}
		test(b)
	})
}

func (b books) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b books) write(f func(*store.Tx) error) {
	b.Helper()
	b.must(b.db.Write(b.Context(), f))
}

// use is the owner's, in a run without a limit of its own.
func (b books) use() ledger.Use {
	return ledger.Use{RunID: "run_1", PersonID: b.owner.ID, WorkspaceID: "ws_1", Item: "acme/model"}
}

// limited is use in a turn that may spend that much.
func (b books) limited(limit money.Amount) ledger.Use {
	use := b.use()
	use.GrantID, use.Limit = store.NewID("turn"), &limit
	return use
}

func (b books) reserve(use ledger.Use, q ledger.Quote) (charge ledger.Charge, err error) {
	err = b.db.Write(b.Context(), func(tx *store.Tx) (err error) {
		charge, err = ledger.Reserve(b.Context(), tx, use, func(ledger.Room) ledger.Quote { return q })
		return err
	})
	return charge, err
}

// hold reserves an amount that must fit. Its estimate is half as much.
func (b books) hold(use ledger.Use, most money.Amount) ledger.Charge {
	b.Helper()
	charge, err := b.reserve(use, ledger.Quote{Most: most, Estimate: most / 2})
	b.must(err)
	return charge
}

func (b books) settle(charge ledger.Charge, cost money.Amount) {
	b.Helper()
	b.write(func(tx *store.Tx) error { return charge.Settle(b.Context(), tx, cost, 100) })
}

// has checks the balance, and that its figures agree with each other.
func (b books) has(funds, held money.Amount) {
	b.Helper()
	got, err := b.Balance(b.Context(), b.owner)
	b.must(err)
	if got.Funds != funds || got.Held != held || got.Funds != got.ToppedUp-got.Drawn {
		b.Errorf("the balance is %+v, want %s with %s held", got, funds, held)
	}
}

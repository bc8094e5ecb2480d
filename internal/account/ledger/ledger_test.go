package ledger_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/money"
	"remit/internal/storage/store"
)

const unit = money.Unit

func TestAHoldBecomesItsCostOnce(t *testing.T) {
	each(t, func(b books) {
		b.must(b.TopUp(b.Context(), b.owner, 10*unit))
		charge := b.hold(b.use(), 4*unit)
		b.has(10*unit, 4*unit)

		b.settle(charge, 3*unit)
		b.has(7*unit, 0)
		b.settle(charge, 3*unit)
		b.has(7*unit, 0)
	})
}

func TestAHoldThatIsReleasedCostsNothing(t *testing.T) {
	each(t, func(b books) {
		b.must(b.TopUp(b.Context(), b.owner, 10*unit))
		unused, spent := b.hold(b.use(), 4*unit), b.hold(b.use(), unit)
		b.settle(spent, unit)
		for _, charge := range []ledger.Charge{unused, spent} {
			b.write(func(tx *store.Tx) error { return charge.Release(b.Context(), tx) })
		}
		b.has(9*unit, 0)
	})
}

func TestTheHoldsOfARunThatEndsAreChargedAtTheirEstimates(t *testing.T) {
	each(t, func(b books) {
		b.must(b.TopUp(b.Context(), b.owner, 10*unit))
		other := b.use()
		other.RunID = "run_2"
		b.hold(b.use(), 2*unit)
		b.hold(b.use(), 4*unit)
		b.hold(other, unit)
		b.write(func(tx *store.Tx) error { return ledger.SettleRun(b.Context(), tx, b.use().RunID) })
		b.has(7*unit, unit)
	})
}

func TestCallsSideBySideCannotPassALimitTogether(t *testing.T) {
	each(t, func(b books) {
		fit := func(use ledger.Use, refusal string) int64 {
			var held atomic.Int64
			var calls sync.WaitGroup
			for range 12 {
				calls.Go(func() {
					_, err := b.reserve(use, ledger.Quote{Most: unit})
					if err == nil {
						held.Add(1)
					} else if !fault.Is(err, refusal) {
						b.Error(err)
					}
				})
			}
			calls.Wait()
			return held.Load()
		}
		b.must(b.TopUp(b.Context(), b.owner, 8*unit))
		if held := fit(b.limited(3*unit), ledger.CodeUsedUp); held != 3 {
			b.Errorf("%d calls fit a turn's limit of 3", held)
		}
		if held := fit(b.use(), ledger.CodeQuota); held != 5 {
			b.Errorf("%d calls fit the 5 that were left of the balance", held)
		}
		b.has(8*unit, 8*unit)
	})
}

func TestWhatIsSpentCountsAgainstATurnsLimit(t *testing.T) {
	each(t, func(b books) {
		use := b.limited(3 * unit)
		b.settle(b.hold(use, 3*unit), 2*unit)
		if _, err := b.reserve(use, ledger.Quote{Most: unit + 1}); !fault.Is(err, ledger.CodeUsedUp) {
			b.Errorf("more than is left gives %v", err)
		}
		b.hold(use, unit)
	})
}

func TestWithoutALimitSpendingIsOnlyCounted(t *testing.T) {
	each(t, func(b books) {
		b.settle(b.hold(b.use(), 1000*unit), 900*unit)
		usage, err := b.Usage(b.Context(), b.owner, 1)
		b.must(err)
		if usage.Total.Spent != 900*unit || usage.Total.Calls != 1 || usage.ByModel[0].Name != "acme/model" {
			b.Errorf("the usage is %+v", usage)
		}
		b.has(0, 0)
	})
}

func TestAnUnknownPriceIsRefusedOnlyUnderALimit(t *testing.T) {
	each(t, func(b books) {
		unpriced := ledger.Quote{Unpriced: true}
		_, err := b.reserve(b.use(), unpriced)
		b.must(err)
		if _, err := b.reserve(b.limited(unit), unpriced); !fault.Is(err, ledger.CodeUnpriced) {
			b.Errorf("under a turn's limit: %v", err)
		}
		b.must(b.TopUp(b.Context(), b.owner, unit))
		if _, err := b.reserve(b.use(), unpriced); !fault.Is(err, ledger.CodeUnpriced) {
			b.Errorf("with a prepaid balance: %v", err)
		}
	})
}

func TestALockedBalanceRefusesEvenWhatIsFree(t *testing.T) {
	each(t, func(b books) {
		b.must(b.Configure(b.Context(), b.owner, ledger.Change{Locked: new(true)}))
		if _, err := b.reserve(b.use(), ledger.Quote{}); !fault.Is(err, ledger.CodeQuota) {
			b.Errorf("got %v", err)
		}
	})
}

func TestATopUpIsForThoseWhoPayAndCannotOverdraw(t *testing.T) {
	each(t, func(b books) {
		agent, editor := b.owner, b.owner
		agent.Human = false
		editor.Role = org.Editor
		b.must(b.TopUp(b.Context(), b.owner, 5*unit))
		for code, err := range map[string]error{
			"person_required": b.TopUp(b.Context(), agent, unit),
			"role_required":   b.TopUp(b.Context(), editor, unit),
			"invalid":         b.TopUp(b.Context(), b.owner, -6*unit),
		} {
			if !fault.Is(err, code) {
				b.Errorf("got %v, want %s", err, code)
			}
		}
		b.must(b.TopUp(b.Context(), b.owner, -unit))
		b.has(4*unit, 0)
	})
}

func TestAMemberSeesOnlyTheirOwnSpending(t *testing.T) {
	each(t, func(b books) {
		b.settle(b.hold(b.use(), unit), unit)
		member := org.Actor{Person: org.Person{ID: "per_bo", Role: org.Member}, Human: true}
		usage, err := b.Usage(b.Context(), member, 1)
		b.must(err)
		if usage.Everyone || usage.Total != (ledger.Sum{}) {
			b.Errorf("they see %+v", usage)
		}
	})
}

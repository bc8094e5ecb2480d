package audit_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

func TestAFilterFindsTheSameInAListAndAnExport(t *testing.T) {
	each(t, func(l log) {
		l.record(
			audit.Act{Actor: "per_ada", Action: "card.allowed", WorkspaceID: "ws_1", Subject: "card_1", Summary: `Allowed “rm "Notes"”.`},
			audit.Act{Actor: audit.Agent + "per_ada", Action: "call.done", WorkspaceID: "ws_1", Summary: "Ran it."},
			audit.Act{Actor: "per_bob", Action: "card.rejected", WorkspaceID: "ws_2", Summary: "Rejected a push."},
			audit.Act{Actor: "per_bob", Action: "person.invited", Subject: "per_ada", Summary: "Invited Ada."},
			audit.Act{Actor: "per_bob", Action: "cardboard.cut", Summary: "100% done."},
		)
		now := time.Now()
		around := audit.Filter{Since: now.Add(-time.Hour), Until: now.Add(time.Hour)}
		for name, c := range map[string]struct {
			filter audit.Filter
			want   []int64
		}{
			"none":                               {audit.Filter{}, []int64{5, 4, 3, 2, 1}},
			"a person, their agent, and to them": {audit.Filter{PersonID: "per_ada"}, []int64{4, 2, 1}},
			"a workspace":                        {audit.Filter{WorkspaceID: "ws_1"}, []int64{2, 1}},
			"an action":                          {audit.Filter{Action: "card.rejected"}, []int64{3}},
			"a noun, and not a longer one":       {audit.Filter{Action: "card"}, []int64{3, 1}},
			"all of them together":               {audit.Filter{Action: "card", PersonID: "per_bob", WorkspaceID: "ws_2"}, []int64{3}},
			"text in any case, with quotes":      {audit.Filter{Text: ` "NOTES" `}, []int64{1}},
			"text that SQL would take as wild":   {audit.Filter{Text: "%"}, []int64{5}},
			"a subject":                          {audit.Filter{Text: "card_1"}, []int64{1}},
			"not the name of a stored field":     {audit.Filter{Text: "summary"}, nil},
			"a period around them":               {around, []int64{5, 4, 3, 2, 1}},
			"a period before them":               {audit.Filter{Until: now.Add(-time.Hour)}, nil},
			"a period after them":                {audit.Filter{Since: now.Add(time.Hour)}, nil},
		} {
			var exported []audit.Entry
			l.must(audit.Each(l.Context(), l.db.Read, c.filter, func(e audit.Entry) error {
				exported = append(exported, e)
				return nil
			}))
			slices.Reverse(exported)
			listed := l.list(c.filter, store.Page{}).Items
			if !slices.Equal(numbers(listed), c.want) || !slices.Equal(numbers(exported), c.want) {
				l.Errorf("%s: listed %v and exported %v, want %v", name, numbers(listed), numbers(exported), c.want)
			}
		}
	})
}

func TestPagesHoldEveryEntryOnceWhileTheLogGrows(t *testing.T) {
	each(t, func(l log) {
		l.fill(7)
		var seen []int64
		for page := (store.Page{Limit: 3}); ; {
			list := l.list(audit.Filter{Action: "card"}, page)
			seen = append(seen, numbers(list.Items)...)
			if list.Next == "" {
				break
			}
			page.Cursor = list.Next
			l.fill(1)
		}
		if !slices.Equal(seen, []int64{7, 6, 5, 4, 3, 2, 1}) {
			l.Errorf("the pages hold %v", seen)
		}
	})
}

func TestASearchThatEndsAtItsReachGoesOnFromThere(t *testing.T) {
	each(t, func(l log) {
		l.record(audit.Act{Actor: audit.System, Action: "call.done", Summary: "The needle."})
		l.fill(5)
		search := audit.Filter{Text: "needle", Reach: 4}
		first := l.list(search, store.Page{})
		second := l.list(search, store.Page{Cursor: first.Next})
		if len(first.Items) != 0 || first.Next == "" || !slices.Equal(numbers(second.Items), []int64{1}) || second.Next != "" {
			l.Errorf("the pages are %+v and %+v", first, second)
		}
	})
}

func TestASearchFindsNothingThatItsReaderMayNotSee(t *testing.T) {
	each(t, func(l log) {
		l.record(audit.Act{Actor: audit.System, Action: "call.done", Summary: "Read salaries.csv."})
		screened := audit.Filter{Show: func(_ context.Context, e audit.Entry) (audit.Entry, error) {
			return audit.Reworded[struct{}](e, "Read a file.", nil)
		}}
		if summary, _ := l.list(screened, store.Page{}).Items[0].Read(); summary != "Read a file." {
			l.Errorf("the reader sees %q", summary)
		}
		screened.Text = "salaries"
		if found := l.list(screened, store.Page{}).Items; len(found) > 0 {
			l.Errorf("the search finds %+v", found)
		}
	})
}

func TestAFilterThatMakesNoSenseIsRefused(t *testing.T) {
	now := time.Now()
	for _, f := range []audit.Filter{{Action: "card' OR 1=1"}, {Since: now, Until: now.Add(-time.Second)}} {
		if err := f.Check(); !fault.Is(err, "invalid") {
			t.Errorf("%+v gives %v", f, err)
		}
	}
}

package api

import (
	"strconv"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// pageAsked returns the page that a request asks for, as operations take it.
func pageAsked(p route.Paging) store.Page { return store.Page(p) }

// listOf renders a page that an operation has read.
func listOf[From, To any](page store.List[From], render func(From) To) wire.List[To] {
	return wire.List[To]{Items: each(page.Items, render), Next: page.Next}
}

// listPart renders the part that a request asks for of a listing that an operation returns whole.
func listPart[From, To any](all []From, asked route.Listing, render func(From) To) (wire.List[To], error) {
	page, err := cutPage(all, asked)
	if err != nil {
		return wire.List[To]{}, err
	}
	return listOf(page, render), nil
}

// cutPage returns everything if the request has neither a limit nor a cursor, and otherwise one page.
//
// The cursor is the number of items before the page. So if an earlier item comes or goes between two requests,
// one item is repeated or missed. A caller who cannot have that asks for the whole listing.
func cutPage[T any](all []T, asked route.Listing) (store.List[T], error) {
	if asked == (route.Listing{}) {
		return store.List[T]{Items: all}, nil
	}
	rest := all
	if asked.Cursor != "" {
		before, err := strconv.Atoi(asked.Cursor)
		if err != nil || before < 0 {
			return store.List[T]{}, fault.Invalid("%q is not a cursor", asked.Cursor).WithHint("Use the next value of the page before.")
		}
		rest = all[min(before, len(all)):]
	}
	size := store.Page(asked).Size()
	if len(rest) <= size {
		return store.List[T]{Items: rest}, nil
	}
	return store.List[T]{Items: rest[:size], Next: strconv.Itoa(len(all) - len(rest) + size)}, nil
}

// each converts a slice. It never returns nil, which JSON would write as null.
func each[From, To any](items []From, convert func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

// asString is the conversion for a slice of any kind of string.
func asString[T ~string](s T) string { return string(s) }

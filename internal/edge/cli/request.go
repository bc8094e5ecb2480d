package cli

import (
	"remit/internal/edge/cli/client"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// The ways in which a command calls the API. They would be methods of session, if methods could have type parameters.

// call sends a request, and returns its answer.
func call[In, Out any](s session, r route.Route[In, Out], in In) (Out, error) {
	return client.Call(s.ctx, s.server, r, in)
}

// do sends a request whose answer has no content.
func do[In any](s session, r route.Route[In, route.None], in In) error {
	_, err := call(s, r, in)
	return err
}

// doAndSay is do, and then prints the sentence. With --json it prints null.
func doAndSay[In any](s session, r route.Route[In, route.None], in In, sentence string) error {
	if err := do(s, r, in); err != nil {
		return err
	}
	return report(s.Command, wire.JSON("null"), sentence)
}

// listAll returns the items of a listing that comes whole.
func listAll[In route.Whole, T any](s session, r route.Route[In, wire.List[T]], in In) ([]T, error) {
	list, err := call(s, r, in)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// printAll prints a listing that comes whole.
func printAll[In route.Whole, T any](s session, t table[T], r route.Route[In, wire.List[T]], in In) error {
	items, err := listAll(s, r, in)
	if err != nil {
		return err
	}
	return t.print(s.Command, items)
}

// noLimit has listPages read every page.
const noLimit = 0

// listPages returns the first items of a listing that comes in pages, up to the limit.
func listPages[In route.Paged, T any](s session, r route.Route[In, wire.List[T]], in In, limit uint) ([]T, error) {
	return client.Pages(s.ctx, s.server, r, in, limit)
}

// printPages prints the first items of a listing that comes in pages, up to the limit.
func printPages[In route.Paged, T any](s session, t table[T], r route.Route[In, wire.List[T]], in In, limit uint) error {
	items, err := listPages(s, r, in, limit)
	if err != nil {
		return err
	}
	return t.print(s.Command, items)
}

// download copies a file to standard output.
func download[In any](s session, r route.Route[In, route.File], in In) error {
	return client.Download(s.ctx, s.server, r, in, s.OutOrStdout())
}

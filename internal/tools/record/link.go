package record

import (
	"context"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/tools/record/sheet"
)

// links knows what the link columns of a table may hold: the first column of their table, in the same environment.
type links struct {
	reader
	env    policy.Environment
	values map[string]map[string]bool
}

func (rd reader) links(env policy.Environment) *links {
	return &links{reader: rd, env: env, values: map[string]map[string]bool{}}
}

// has reports whether a cell of that column may hold the value. It reads a linked table once.
func (l *links) has(ctx context.Context, c sheet.Column, value string) (bool, error) {
	if c.Type != sheet.Link || value == "" {
		return true, nil
	}
	if l.values[c.Table] == nil {
		target, err := l.open(ctx, c.Table, l.env, Table)
		if err != nil {
			return false, err
		}
		values := map[string]bool{}
		err = target.Content.Grid.source(l.q)(ctx, func(r Row) error {
			values[strings.Clone(r.Cells[0])] = true
			return nil
		})
		if err != nil {
			return false, err
		}
		l.values[c.Table] = values
	}
	return l.values[c.Table][value], nil
}

func errNoTarget(c sheet.Column, value string) error {
	return fault.Invalid("in %s, %s is not in the first column of the linked table", quote(c.Name), quote(value))
}

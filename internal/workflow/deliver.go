package workflow

import (
	"cmp"
	"context"
	"strings"

	"remit/internal/deliver"
	"remit/internal/store"
	"remit/internal/text"
	"remit/internal/workflow/flow"
)

// deliver puts a text into the outbox in the commit that ends the step, and so once.
func (m *machine) deliver(ctx context.Context, s *flow.Step, p *Pass) error {
	body, err := m.fill(ctx, s.Text)
	if err != nil {
		return err
	}
	subject, err := m.fill(ctx, s.Subject)
	if err != nil {
		return err
	}
	if p.Input, p.Output = cmp.Or(subject, m.Name), body; body == "" {
		p.Detail = "Its text was empty, so nothing was sent."
		return nil
	}
	m.effects = append(m.effects, func(tx *store.Tx) error {
		return m.Outbox.Queue(ctx, tx, m.RunID, m.Targets[s.ID], deliver.Message{Subject: p.Input, Text: body, Path: p.Path()})
	})
	return nil
}

// fill makes a text for people.
func (m *machine) fill(ctx context.Context, template string) (string, error) {
	filled, err := m.Fill(ctx, template, m.lookup(ctx), text.Storable)
	return strings.TrimSpace(filled), err
}

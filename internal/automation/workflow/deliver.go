package workflow

import (
	"cmp"
	"context"
	"strings"

	"remit/internal/automation/deliver"
	"remit/internal/automation/workflow/flow"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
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
	p.Input, p.Output = cmp.Or(subject, m.Name), body
	if body == "" {
		p.Detail = "Its text was empty, so nothing was sent."
		return nil
	}
	m.effects = append(m.effects, func(tx *store.Tx) error {
		result := deliver.Message{From: source(m.WorkflowID, m.Name), Subject: p.Input, Text: body, Path: p.Path()}
		return m.outbox.Queue(ctx, tx, m.RunID, m.Targets[s.ID], result)
	})
	return nil
}

func source(id, name string) deliver.Source {
	return deliver.Source{ID: id, Noun: "workflow", Name: name}
}

// fill makes a text for people.
func (m *machine) fill(ctx context.Context, template string) (string, error) {
	filled, err := m.Fill(ctx, template, m.lookup(ctx), text.Storable)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(filled), nil
}

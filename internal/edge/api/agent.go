package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/automation/trigger"
	"remit/internal/edge/wire"
)

func savedAgents(a huma.API, ro *roster.Roster, ts *trigger.Triggers) {
	save := func(ctx context.Context, who org.Actor, id string, s wire.AgentSetup) (wire.Agent, error) {
		saved, err := ro.Save(ctx, who, id, roster.Draft{
			Name: s.Name, Purpose: s.Purpose, Instructions: s.Instructions, Model: s.Model,
			Tools: s.Tools, Areas: s.Knowledge, WarnCalls: s.WarnCalls, MaxCalls: s.MaxCalls,
		})
		return agentOf(saved), err
	}
	type share struct {
		ByID
		Person string `path:"person" doc:"An id, an e-mail address or a name"`
	}
	answer(a, "GET /agents", "List saved agents", func(ctx context.Context, who org.Actor, _ *nothing) (wire.List[wire.Agent], error) {
		all, err := ro.List(ctx, who)
		return list(all, "", agentOf), err
	})
	answer(a, "POST /agents", "Save an agent", func(ctx context.Context, who org.Actor, in *body[wire.AgentSetup]) (wire.Agent, error) {
		return save(ctx, who, "", in.Body)
	})
	answer(a, "GET /agents/{id}", "Get a saved agent", func(ctx context.Context, who org.Actor, in *ByID) (wire.Agent, error) {
		saved, err := ro.Get(ctx, who, in.ID)
		return agentOf(saved), err
	})
	answer(a, "PUT /agents/{id}", "Replace a saved agent", func(ctx context.Context, who org.Actor, in *byIDWith[wire.AgentSetup]) (wire.Agent, error) {
		return save(ctx, who, in.ID, in.Body)
	})
	act(a, "DELETE /agents/{id}", "Delete a saved agent", func(ctx context.Context, who org.Actor, in *ByID) error {
		return ro.Delete(ctx, who, in.ID)
	})
	act(a, "PUT /agents/{id}/shares/{person}", "Share an agent", func(ctx context.Context, who org.Actor, in *share) error {
		return ro.Share(ctx, who, in.ID, in.Person)
	})
	act(a, "DELETE /agents/{id}/shares/{person}", "Stop sharing an agent", func(ctx context.Context, who org.Actor, in *share) error {
		return ro.Unshare(ctx, who, in.ID, in.Person)
	})
	act(a, "PUT /agents/{id}/owner", "Hand an agent over", func(ctx context.Context, who org.Actor, in *byIDWith[wire.HandingOver]) error {
		return ro.HandOver(ctx, who, in.ID, in.Body.Person)
	})
	answer(a, "GET /agents/{id}/runs", "List an agent's runs", func(ctx context.Context, who org.Actor, in *pageOf) (wire.List[wire.Firing], error) {
		page, err := ts.RunsOfAgent(ctx, who, in.ID, in.page())
		return list(page.Items, page.Next, firingOf), err
	})
	answer(a, "GET /agents/{id}/forecasts", "Foresee an agent's deliveries", func(ctx context.Context, who org.Actor, in *ByID) (wire.List[wire.Forecast], error) {
		all, err := ts.Forecasts(ctx, who, in.ID)
		return list(all, "", func(f trigger.Forecast) wire.Forecast { return wire.Forecast{Trigger: f.Name, Blocked: f.Blocked} }), err
	})
}

func agentOf(a roster.Listed) wire.Agent {
	return wire.Agent{
		ID: a.ID, Owner: a.OwnerID, OwnerName: a.OwnerName, CreatedAt: a.CreatedAt.Time,
		SharedWith: each(a.SharedWith, func(p org.Person) string { return p.ID }),
		AgentSetup: wire.AgentSetup{
			Name: a.Name, Purpose: a.Purpose, Instructions: a.Instructions, Model: a.Model,
			Tools: a.Tools, Knowledge: a.Areas, WarnCalls: int(a.WarnCalls), MaxCalls: int(a.MaxCalls),
		},
	}
}

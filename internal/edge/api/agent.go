package api

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/automation/trigger"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// Agents adds the routes of saved agents.
func (a *API) Agents(agents *roster.Roster, triggers *trigger.Triggers) {
	save := func(ctx context.Context, who org.Actor, id string, s wire.AgentSetup) (wire.Agent, error) {
		saved, err := agents.Save(ctx, who, id, roster.Draft{
			Name:         s.Name,
			Purpose:      s.Purpose,
			Instructions: s.Instructions,
			Model:        s.Model,
			Tools:        s.Tools,
			Areas:        s.Knowledge,
			WarnCalls:    s.WarnCalls,
			MaxCalls:     s.MaxCalls,
		})
		if err != nil {
			return wire.Agent{}, err
		}
		return agentOf(saved), nil
	}

	answer(a, route.ListAgents, func(ctx context.Context, who org.Actor, in route.Listing) (wire.List[wire.Agent], error) {
		all, err := agents.List(ctx, who)
		if err != nil {
			return wire.List[wire.Agent]{}, err
		}
		return listPart(all, in, agentOf)
	})

	answer(a, route.AddAgent, func(ctx context.Context, who org.Actor, in route.WithBody[wire.AgentSetup]) (wire.Agent, error) {
		return save(ctx, who, "", in.Body)
	})

	answer(a, route.GetAgent, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Agent, error) {
		saved, err := agents.Get(ctx, who, in.ID)
		if err != nil {
			return wire.Agent{}, err
		}
		return agentOf(saved), nil
	})

	answer(a, route.ReplaceAgent, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.AgentSetup]) (wire.Agent, error) {
		return save(ctx, who, in.ID, in.Body)
	})

	act(a, route.DeleteAgent, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return agents.Delete(ctx, who, in.ID)
	})

	act(a, route.ShareAgent, func(ctx context.Context, who org.Actor, in route.ByShare) error {
		return agents.Share(ctx, who, in.ID, in.Person)
	})

	act(a, route.UnshareAgent, func(ctx context.Context, who org.Actor, in route.ByShare) error {
		return agents.Unshare(ctx, who, in.ID, in.Person)
	})

	act(a, route.HandOverAgent, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.HandingOver]) error {
		return agents.HandOver(ctx, who, in.ID, in.Body.Person)
	})

	answer(a, route.ListAgentRuns, func(ctx context.Context, who org.Actor, in route.PagingByID) (wire.List[wire.Firing], error) {
		page, err := triggers.RunsOfAgent(ctx, who, in.ID, pageAsked(in.Paging))
		if err != nil {
			return wire.List[wire.Firing]{}, err
		}
		return listOf(page, firingOf), nil
	})

	answer(a, route.ListAgentForecasts, func(ctx context.Context, who org.Actor, in route.ListingByID) (wire.List[wire.Forecast], error) {
		all, err := triggers.Forecasts(ctx, who, in.ID)
		if err != nil {
			return wire.List[wire.Forecast]{}, err
		}
		return listPart(all, in.Listing, forecastOf)
	})
}

func forecastOf(f trigger.Forecast) wire.Forecast {
	return wire.Forecast{Trigger: f.Name, Blocked: f.Blocked}
}

func agentOf(a roster.Listed) wire.Agent {
	return wire.Agent{
		ID: a.ID, Owner: a.OwnerID, OwnerName: a.OwnerName, CreatedAt: a.CreatedAt.Time,
		SharedWith: each(a.SharedWith, func(p org.Person) string { return p.ID }),
		AgentSetup: wire.AgentSetup{
			Name:         a.Name,
			Purpose:      a.Purpose,
			Instructions: a.Instructions,
			Model:        a.Model,
			Tools:        a.Tools,
			Knowledge:    a.Areas,
			WarnCalls:    int(a.WarnCalls),
			MaxCalls:     int(a.MaxCalls),
		},
	}
}

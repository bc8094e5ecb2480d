package api

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/automation/deliver"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// Deliveries adds the routes of the mail server, the channels and the outbox.
func (a *API) Deliveries(outbox *deliver.Outbox) {
	answer(a, route.GetMailServer, func(ctx context.Context, who org.Actor, _ route.None) (wire.MailServer, error) {
		s, err := outbox.MailServer(ctx, who)
		if err != nil {
			return wire.MailServer{}, err
		}
		return wire.MailServer{
			Host:     s.Host,
			Port:     s.Port,
			Security: string(s.Security),
			Username: s.Username,
			Sender:   s.Sender,
		}, nil
	})

	act(a, route.SetMailServer, func(ctx context.Context, who org.Actor, in route.WithBody[wire.MailServer]) error {
		s := in.Body
		return outbox.SetMailServer(ctx, who, deliver.MailSettings{
			Host:     s.Host,
			Port:     s.Port,
			Security: deliver.Security(s.Security),
			Username: s.Username,
			Password: s.Password,
			Sender:   s.Sender,
		})
	})

	act(a, route.RemoveMailServer, func(ctx context.Context, who org.Actor, _ route.None) error {
		return outbox.RemoveMailServer(ctx, who)
	})

	act(a, route.SendTestMail, func(ctx context.Context, who org.Actor, in route.WithBody[wire.MailTest]) error {
		return outbox.TestMail(ctx, who, in.Body.To)
	})

	answer(a, route.ListChannels, func(ctx context.Context, who org.Actor, in route.Listing) (wire.List[wire.Channel], error) {
		all, err := outbox.Channels(ctx, who)
		if err != nil {
			return wire.List[wire.Channel]{}, err
		}
		return listPart(all, in, func(c deliver.Channel) wire.Channel { return channelOf(c, "") })
	})

	answer(a, route.AddChannel, func(ctx context.Context, who org.Actor, in route.WithBody[wire.NewChannel]) (wire.Channel, error) {
		c, secret, err := outbox.AddChannel(ctx, who, deliver.NewChannel{
			Name:    in.Body.Name,
			Kind:    deliver.Kind(in.Body.Kind),
			Address: in.Body.Address,
		})
		if err != nil {
			return wire.Channel{}, err
		}
		return channelOf(c, secret), nil
	})

	answer(a, route.ChangeChannel,
		func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.ChannelChange]) (wire.Channel, error) {
			c, secret, err := outbox.ChangeChannel(ctx, who, in.ID, in.Body.Address, in.Body.NewSecret)
			if err != nil {
				return wire.Channel{}, err
			}
			return channelOf(c, secret), nil
		})

	act(a, route.TestChannel, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return outbox.TestChannel(ctx, who, in.ID)
	})

	act(a, route.DeleteChannel, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return outbox.DeleteChannel(ctx, who, in.ID)
	})

	answer(a, route.ListDeliveries, func(ctx context.Context, who org.Actor, in route.Paging) (wire.List[wire.Delivery], error) {
		page, err := outbox.List(ctx, who, pageAsked(in))
		if err != nil {
			return wire.List[wire.Delivery]{}, err
		}
		return listOf(page, deliveryOf), nil
	})
}

func channelOf(c deliver.Channel, secret string) wire.Channel {
	return wire.Channel{ID: c.ID, Name: c.Name, Kind: string(c.Kind), Place: c.Place, Secret: secret}
}

func deliveryOf(d deliver.Delivery) wire.Delivery {
	return wire.Delivery{
		ID:        d.ID,
		Run:       d.RunID,
		Purpose:   string(d.Purpose),
		Subject:   d.Subject,
		Recipient: d.Recipient,
		State:     string(d.State),
		Detail:    d.Detail,
		Attempts:  d.Attempts,
		CreatedAt: d.CreatedAt.Time,
	}
}

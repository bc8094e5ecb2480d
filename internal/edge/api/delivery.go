package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/automation/deliver"
	"remit/internal/edge/wire"
)

func deliveries(a huma.API, o *deliver.Outbox) {
	answer(a, "GET /mail", "Show the mail server", func(ctx context.Context, who org.Actor, _ *nothing) (wire.MailServer, error) {
		s, err := o.MailServer(ctx, who)
		return wire.MailServer{Host: s.Host, Port: s.Port, Security: string(s.Security), Username: s.Username, Sender: s.Sender}, err
	})
	act(a, "PUT /mail", "Set the mail server", func(ctx context.Context, who org.Actor, in *body[wire.MailServer]) error {
		s := in.Body
		return o.SetMailServer(ctx, who, deliver.MailSettings{
			Host: s.Host, Port: s.Port, Security: deliver.Security(s.Security), Username: s.Username, Password: s.Password, Sender: s.Sender,
		})
	})
	act(a, "DELETE /mail", "Remove the mail server", func(ctx context.Context, who org.Actor, _ *nothing) error {
		return o.RemoveMailServer(ctx, who)
	})
	act(a, "POST /mail/test", "Send a test mail", func(ctx context.Context, who org.Actor, in *body[wire.MailTest]) error {
		return o.TestMail(ctx, who, in.Body.To)
	})
	answer(a, "GET /channels", "List channels", func(ctx context.Context, who org.Actor, _ *nothing) (wire.List[wire.Channel], error) {
		all, err := o.Channels(ctx, who)
		return list(all, "", func(c deliver.Channel) wire.Channel { return channelOf(c, "") }), err
	})
	answer(a, "POST /channels", "Add a channel", func(ctx context.Context, who org.Actor, in *body[wire.NewChannel]) (wire.Channel, error) {
		c, secret, err := o.AddChannel(ctx, who, deliver.NewChannel{Name: in.Body.Name, Kind: deliver.Kind(in.Body.Kind), Address: in.Body.Address})
		return channelOf(c, secret), err
	})
	answer(a, "PATCH /channels/{id}", "Change a channel", func(ctx context.Context, who org.Actor, in *byIDWith[wire.ChannelChange]) (wire.Channel, error) {
		c, secret, err := o.ChangeChannel(ctx, who, in.ID, in.Body.Address, in.Body.NewSecret)
		return channelOf(c, secret), err
	})
	act(a, "POST /channels/{id}/test", "Test a channel", func(ctx context.Context, who org.Actor, in *ByID) error {
		return o.TestChannel(ctx, who, in.ID)
	})
	act(a, "DELETE /channels/{id}", "Delete a channel", func(ctx context.Context, who org.Actor, in *ByID) error {
		return o.DeleteChannel(ctx, who, in.ID)
	})
	answer(a, "GET /deliveries", "List deliveries", func(ctx context.Context, who org.Actor, in *Paging) (wire.List[wire.Delivery], error) {
		page, err := o.List(ctx, who, in.page())
		return list(page.Items, page.Next, deliveryOf), err
	})
}

func channelOf(c deliver.Channel, secret string) wire.Channel {
	return wire.Channel{ID: c.ID, Name: c.Name, Kind: string(c.Kind), Place: c.Place, Secret: secret}
}

func deliveryOf(d deliver.Delivery) wire.Delivery {
	return wire.Delivery{
		ID: d.ID, Run: d.RunID, Purpose: string(d.Purpose), Subject: d.Subject, Recipient: d.Recipient,
		State: string(d.State), Detail: d.Detail, Attempts: d.Attempts, CreatedAt: d.CreatedAt.Time,
	}
}

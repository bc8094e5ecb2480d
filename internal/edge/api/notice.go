package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/automation/deliver"
	"remit/internal/automation/notice"
	"remit/internal/edge/wire"
)

func notices(a huma.API, n *notice.Notices) {
	outcome := func(o notice.Outcome) wire.NoticeOutcome {
		return wire.NoticeOutcome{Way: string(o.Way), Failure: o.Failure}
	}
	answer(a, "GET /notices", "Show your notice settings", func(ctx context.Context, who org.Actor, _ *nothing) (wire.NoticeSettings, error) {
		s, err := n.Get(ctx, who)
		return wire.NoticeSettings{
			HasDesktop: s.HasDesktop, Desktop: string(s.Desktop), NtfyURL: s.NtfyURL, HasToken: s.HasToken, Failed: each(s.Failed, outcome),
			HasMail: s.HasMail, Mail: string(s.Mail), Channel: s.ChannelID,
			Alerts: each(s.Alerts, func(a deliver.Alert) wire.Alert {
				return wire.Alert{Text: a.Text, Path: a.Path, CreatedAt: a.CreatedAt.Time}
			}),
		}, err
	})
	act(a, "PATCH /notices", "Change your notice settings", func(ctx context.Context, who org.Actor, in *body[wire.NoticeChange]) error {
		return n.Configure(ctx, who, notice.Change{
			Desktop: (*notice.When)(in.Body.Desktop), NtfyURL: in.Body.NtfyURL, Token: in.Body.Token, Mail: (*notice.When)(in.Body.Mail), Channel: in.Body.Channel,
		})
	})
	answer(a, "POST /notices/test", "Send a test notice", func(ctx context.Context, who org.Actor, _ *nothing) (wire.List[wire.NoticeOutcome], error) {
		outcomes, err := n.Test(ctx, who)
		return list(outcomes, "", outcome), err
	})
}

package api

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/automation/deliver"
	"remit/internal/automation/notice"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// Notices adds the routes with which a person chooses how they hear of cards and failures.
func (a *API) Notices(notices *notice.Notices) {
	answer(a, route.GetNotices, func(ctx context.Context, who org.Actor, _ route.None) (wire.NoticeSettings, error) {
		s, err := notices.Get(ctx, who)
		if err != nil {
			return wire.NoticeSettings{}, err
		}
		return wire.NoticeSettings{
			HasDesktop: s.HasDesktop,
			Desktop:    string(s.Desktop),
			NtfyURL:    s.NtfyURL,
			HasToken:   s.HasToken,
			Failed:     each(s.Failed, outcomeOf),
			HasMail:    s.HasMail,
			Mail:       string(s.Mail),
			Channel:    s.ChannelID,
			Alerts:     each(s.Alerts, alertOf),
		}, nil
	})

	act(a, route.ChangeNotices, func(ctx context.Context, who org.Actor, in route.WithBody[wire.NoticeChange]) error {
		return notices.Configure(ctx, who, notice.Change{
			Desktop: (*notice.When)(in.Body.Desktop),
			NtfyURL: in.Body.NtfyURL,
			Token:   in.Body.Token,
			Mail:    (*notice.When)(in.Body.Mail),
			Channel: in.Body.Channel,
		})
	})

	answer(a, route.SendTestNotice, func(ctx context.Context, who org.Actor, _ route.None) (wire.List[wire.NoticeOutcome], error) {
		outcomes, err := notices.Test(ctx, who)
		if err != nil {
			return wire.List[wire.NoticeOutcome]{}, err
		}
		return wire.List[wire.NoticeOutcome]{Items: each(outcomes, outcomeOf)}, nil
	})
}

func outcomeOf(o notice.Outcome) wire.NoticeOutcome {
	return wire.NoticeOutcome{Way: string(o.Way), Failure: o.Failure}
}

func alertOf(a deliver.Alert) wire.Alert {
	return wire.Alert{Text: a.Text, Path: a.Path, CreatedAt: a.CreatedAt.Time}
}

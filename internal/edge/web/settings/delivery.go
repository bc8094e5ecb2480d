package settings

import (
	"remit/internal/automation/deliver"
	"remit/internal/edge/web/ui"
)

const deliveryPath = "/settings/delivery"

type deliveryPages struct {
	outbox *deliver.Outbox
}

type deliveryView struct {
	Mail     deliver.MailServer
	Channels []deliver.Channel
	Email    string // the admin's own
	Tested   string // "mail", or the id of a channel

	Made channelSecret
}

// A channelSecret is a webhook's signing secret that has just been made.
type channelSecret struct{ Channel, Secret string }

var kindLabels = map[deliver.Kind]string{
	deliver.Mattermost: "Mattermost",
	deliver.Slack:      "Slack",
	deliver.Webhook:    "Signed webhook",
	deliver.Email:      "E-mail",
}

// RegisterDelivery adds the pages of channels, the mail server and the outbox.
func RegisterDelivery(site *ui.Site, outbox *deliver.Outbox) {
	p := deliveryPages{outbox: outbox}
	site.Handle("GET "+deliveryPath, p.settings)
	site.Handle("POST "+deliveryPath, p.saveChannel)
	site.Handle("POST "+deliveryPath+"/mail", p.saveMail)
	site.Handle("POST "+deliveryPath+"/mail/remove", p.removeMail)
	site.Handle("POST "+deliveryPath+"/channels/{id}/test", p.testChannel)
	site.Handle("POST "+deliveryPath+"/channels/{id}/remove", p.removeChannel)
	site.Handle("GET /settings/deliveries", p.listSent)
}

func (p deliveryPages) removeMail(r ui.Request) error {
	if err := p.outbox.RemoveMailServer(r.Context(), r.Who); err != nil {
		return err
	}
	return r.Redirect(deliveryPath)
}

func (p deliveryPages) testChannel(r ui.Request) error {
	if err := p.outbox.TestChannel(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.Redirect(string(ui.Link(deliveryPath+"?tested=%s", r.ID())))
}

func (p deliveryPages) removeChannel(r ui.Request) error {
	if err := p.outbox.DeleteChannel(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.Redirect(deliveryPath)
}

func (p deliveryPages) listSent(r ui.Request) error {
	sent, err := p.outbox.List(r.Context(), r.Who, r.Page())
	if err != nil {
		return err
	}
	return r.Show("Outbox", "settings", outboxPage(sent))
}

func (p deliveryPages) settings(r ui.Request) error {
	v := deliveryView{Email: r.Who.Email, Tested: r.FormValue("tested")}
	var err error
	v.Mail, err = p.outbox.MailServer(r.Context(), r.Who)
	if err != nil {
		return err
	}
	v.Channels, err = p.outbox.Channels(r.Context(), r.Who)
	if err != nil {
		return err
	}
	v.Made, err = ui.TakeNote[channelSecret](r)
	if err != nil {
		return err
	}
	return r.Show("Delivery", "settings", deliveryPage(v))
}

// saveMail also sends the test, so that it tries what the form shows.
func (p deliveryPages) saveMail(r ui.Request) error {
	port, err := r.Number("port")
	if err != nil {
		return err
	}
	settings := deliver.MailSettings{
		Host:     r.FormValue("host"),
		Port:     int64(port),
		Security: deliver.Security(r.FormValue("security")),
		Username: r.FormValue("username"),
		Password: r.FormValue("password"),
		Sender:   r.FormValue("sender"),
	}
	if err := p.outbox.SetMailServer(r.Context(), r.Who, settings); err != nil {
		return err
	}

	if !r.Ticked("test") {
		return r.Redirect(deliveryPath)
	}
	if err := p.outbox.TestMail(r.Context(), r.Who, r.FormValue("to")); err != nil {
		return err
	}
	return r.Redirect(deliveryPath + "?tested=mail")
}

// saveChannel leaves a signing secret, if one was made, for the next page to show.
func (p deliveryPages) saveChannel(r ui.Request) error {
	channel, secret, err := p.addOrChangeChannel(r)
	if err != nil {
		return err
	}
	if secret == "" {
		return r.Redirect(deliveryPath)
	}
	return ui.RedirectWithNote(r, deliveryPath, channelSecret{Channel: channel.Name, Secret: secret})
}

func (p deliveryPages) addOrChangeChannel(r ui.Request) (channel deliver.Channel, secret string, err error) {
	if id := r.FormValue("channel"); id != "" {
		return p.outbox.ChangeChannel(r.Context(), r.Who, id, r.Trimmed("address"), r.Ticked("rotate"))
	}
	return p.outbox.AddChannel(r.Context(), r.Who, deliver.NewChannel{
		Name:    r.FormValue("name"),
		Kind:    deliver.Kind(r.FormValue("kind")),
		Address: r.FormValue("address"),
	})
}

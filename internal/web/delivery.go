package web

import (
	"strings"

	"remit/internal/deliver"
	"remit/internal/edge"
	"remit/internal/store"
)

const deliveryPath = "/settings/delivery"

type deliveryPages struct {
	frames
	outbox *deliver.Outbox
}

type deliveryView struct {
	Mail     deliver.MailServer
	Channels []deliver.Channel
	Email    string // the admin's own
	Tested   string // "mail", or the id of a channel

	Secret, SecretOf string // that has just been made
	Typed            deliver.NewChannel
	Problem          string
}

var kindLabels = map[deliver.Kind]string{deliver.Mattermost: "Mattermost", deliver.Slack: "Slack", deliver.Webhook: "Signed webhook", deliver.Email: "E-mail"}

func (p deliveryPages) register(route router) {
	route("GET "+deliveryPath, func(r request) error { return p.settings(r, deliveryView{Tested: r.FormValue("tested")}) })
	route("POST "+deliveryPath, p.saveChannel)
	route("POST "+deliveryPath+"/mail", p.saveMail)
	route("POST "+deliveryPath+"/mail/remove", func(r request) error { return r.to(deliveryPath, p.outbox.RemoveMailServer(r.ctx, r.who)) })
	route("POST "+deliveryPath+"/channels/{id}/test", func(r request) error {
		return r.to(string(link(deliveryPath+"?tested=%s", r.id())), p.outbox.TestChannel(r.ctx, r.who, r.id()))
	})
	route("POST "+deliveryPath+"/channels/{id}/remove", func(r request) error { return r.to(deliveryPath, p.outbox.DeleteChannel(r.ctx, r.who, r.id())) })
	route("GET /settings/deliveries", func(r request) error {
		sent, err := p.outbox.List(r.ctx, r.who, store.Page{Cursor: r.FormValue("cursor")})
		if err != nil {
			return err
		}
		return p.show(r, "Outbox", "settings", outboxPage(sent))
	})
}

func (p deliveryPages) settings(r request, v deliveryView) (err error) {
	if v.Mail, err = p.outbox.MailServer(r.ctx, r.who); err != nil {
		return err
	}
	if v.Channels, err = p.outbox.Channels(r.ctx, r.who); err != nil {
		return err
	}
	v.Email = r.who.Email
	return p.show(r, "Delivery", "settings", deliveryPage(v))
}

// saveMail also sends the test, so that it tries what the form shows.
func (p deliveryPages) saveMail(r request) error {
	port, err := r.number("port")
	if err == nil {
		err = p.outbox.SetMailServer(r.ctx, r.who, deliver.MailSettings{
			Host: r.FormValue("host"), Port: int64(port), Security: deliver.Security(r.FormValue("security")),
			Username: r.FormValue("username"), Password: r.FormValue("password"), Sender: r.FormValue("sender"),
		})
	}
	if err != nil || !r.ticked("test") {
		return r.to(deliveryPath, err)
	}
	return r.to(deliveryPath+"?tested=mail", p.outbox.TestMail(r.ctx, r.who, r.FormValue("to")))
}

// saveChannel answers with the page itself, since a secret is shown only once.
func (p deliveryPages) saveChannel(r request) (err error) {
	var (
		v deliveryView
		c deliver.Channel
	)
	if r.ticked("channel") {
		c, v.Secret, err = p.outbox.ChangeChannel(r.ctx, r.who, r.FormValue("channel"), strings.TrimSpace(r.FormValue("address")), r.ticked("rotate"))
	} else {
		typed := deliver.NewChannel{Name: r.FormValue("name"), Kind: deliver.Kind(r.FormValue("kind")), Address: r.FormValue("address")}
		if c, v.Secret, err = p.outbox.AddChannel(r.ctx, r.who, typed); err != nil {
			v.Typed = typed
		}
	}
	switch v.SecretOf = c.Name; {
	case err != nil:
		v.Secret, v.Problem = "", edge.Fault(r.ctx, err).Sentences()
	case v.Secret == "":
		return r.done(deliveryPath)
	}
	return p.settings(r, v)
}

package web

import (
	"strings"

	"remit/internal/automation/deliver"
	"remit/internal/storage/store"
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

	Made channelSecret
}

// A channelSecret is a webhook's signing secret that has just been made.
type channelSecret struct{ Channel, Secret string }

var kindLabels = map[deliver.Kind]string{deliver.Mattermost: "Mattermost", deliver.Slack: "Slack", deliver.Webhook: "Signed webhook", deliver.Email: "E-mail"}

func (p deliveryPages) register(route router) {
	route("GET "+deliveryPath, p.settings)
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

func (p deliveryPages) settings(r request) (err error) {
	v := deliveryView{Email: r.who.Email, Tested: r.FormValue("tested")}
	v.Mail, err = p.outbox.MailServer(r.ctx, r.who)
	if err != nil {
		return err
	}
	v.Channels, err = p.outbox.Channels(r.ctx, r.who)
	if err != nil {
		return err
	}
	v.Made, err = takeNote[channelSecret](r)
	if err != nil {
		return err
	}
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

func (p deliveryPages) saveChannel(r request) (err error) {
	var (
		c      deliver.Channel
		secret string
	)
	if r.ticked("channel") {
		address := strings.TrimSpace(r.FormValue("address"))
		c, secret, err = p.outbox.ChangeChannel(r.ctx, r.who, r.FormValue("channel"), address, r.ticked("rotate"))
	} else {
		typed := deliver.NewChannel{Name: r.FormValue("name"), Kind: deliver.Kind(r.FormValue("kind")), Address: r.FormValue("address")}
		c, secret, err = p.outbox.AddChannel(r.ctx, r.who, typed)
	}
	if err != nil || secret == "" {
		return r.to(deliveryPath, err)
	}
	return doneWith(r, deliveryPath, channelSecret{Channel: c.Name, Secret: secret})
}

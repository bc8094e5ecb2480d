package wire

import "time"

// A MailServer is where Remit hands in its mail. Its host is empty if there is none.
type MailServer struct {
	Host     string `json:"host"`
	Port     int64  `json:"port,omitempty" doc:"587, 465 or 25 if left out, by its security"`
	Security string `json:"security,omitempty" doc:"starttls if left out; tls or none"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty" doc:"Never shown. If left out, the stored one stays."`
	Sender   string `json:"sender"`
}

// A MailTest names who gets a test.
type MailTest struct {
	To string `json:"to,omitempty" doc:"Your own address if left out"`
}

// A Channel is a named place that results and notices can go to.
type Channel struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Kind   string `json:"kind" doc:"mattermost, slack, webhook or email"`
	Place  string `json:"place,omitempty" doc:"Its host or e-mail address, for admins"`
	Secret string `json:"secret,omitempty" doc:"A webhook's signing secret, only when it has just been made"`
}

// A NewChannel is a channel to add.
type NewChannel struct {
	Name    string `json:"name"`
	Kind    string `json:"kind" doc:"mattermost, slack, webhook or email"`
	Address string `json:"address" doc:"A URL, which is never shown again, or an e-mail address"`
}

// A ChannelChange holds what is to change.
type ChannelChange struct {
	Address   string `json:"address,omitempty"`
	NewSecret bool   `json:"new_secret,omitempty" doc:"Replaces a webhook's signing secret at once"`
}

// A Delivery is one thing in the outbox, without its text.
type Delivery struct {
	ID        string    `json:"id" doc:"Its webhook-id, and the start of its Message-ID"`
	Run       string    `json:"run,omitempty"`
	Purpose   string    `json:"purpose" doc:"result, notice or link"`
	Subject   string    `json:"subject" doc:"For anyone but its owner, only what it comes from"`
	Recipient string    `json:"recipient"`
	State     string    `json:"state" doc:"pending, sending, sent, failed, blocked or withdrawn"`
	Detail    string    `json:"detail,omitempty" doc:"Why it has not arrived"`
	Attempts  int64     `json:"attempts"`
	CreatedAt time.Time `json:"created_at"`
}

// Protection says which personal data is kept from models. With no kind and no pattern it is off.
type Protection struct {
	Kinds    []string `json:"kinds" doc:"Of email, phone, iban, card and ip"`
	Patterns []string `json:"patterns,omitempty" doc:"Regular expressions in the syntax of RE2"`
	NoMail   bool     `json:"no_mail,omitempty" doc:"Keeps the result of a run that met such data even from the organisation's own people"`
}

// A Sample is a text to try the protection on, or that text as a model would see it.
type Sample struct {
	Text string `json:"text"`
}

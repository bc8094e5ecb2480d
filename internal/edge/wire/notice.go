package wire

import "time"

// NoticeSettings say how a person learns that a card waits, or that something has failed.
type NoticeSettings struct {
	HasDesktop bool            `json:"has_desktop" doc:"Set for the owner, on whose machine the server runs"`
	Desktop    string          `json:"desktop" doc:"off, external for the cards that hold an external agent, or all"`
	NtfyURL    string          `json:"ntfy_url"`
	HasToken   bool            `json:"has_token"`
	Failed     []NoticeOutcome `json:"failed" doc:"The ways in which the latest notice did not arrive"`
	HasMail    bool            `json:"has_mail" doc:"Set if there is a mail server, and you have an address"`
	Mail       string          `json:"mail" doc:"off, lasting for failures and the cards that wait an hour or longer, or all"`
	Channel    string          `json:"channel" doc:"The id of a channel, or empty"`
	Alerts     []Alert         `json:"alerts" doc:"The latest notices of failures"`
}

// An Alert is the notice of a failure, a skip or a blocked delivery.
type Alert struct {
	Text      string    `json:"text"`
	Path      string    `json:"path" doc:"Of the page that says more"`
	CreatedAt time.Time `json:"created_at"`
}

// A NoticeChange holds the settings that are to change.
type NoticeChange struct {
	Desktop *string `json:"desktop,omitempty" doc:"off, external or all"`
	NtfyURL *string `json:"ntfy_url,omitempty" doc:"A topic's address. Empty turns pushes off."`
	Token   *string `json:"ntfy_token,omitempty" doc:"Empty removes it"`
	Mail    *string `json:"mail,omitempty" doc:"off, lasting or all"`
	Channel *string `json:"channel,omitempty" doc:"A channel's name or id. Empty for none."`
}

// A NoticeOutcome is what became of a notice.
type NoticeOutcome struct {
	Way     string `json:"way" doc:"desktop, ntfy, mail or channel"`
	Failure string `json:"failure,omitempty" doc:"Left out if it was sent"`
}

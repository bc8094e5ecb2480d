package deliver

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// A Kind is what stands behind a channel.
type Kind string

// The kinds.
const (
	Mattermost Kind = "mattermost"
	Slack      Kind = "slack"
	Webhook    Kind = "webhook"
	Email      Kind = "email"
)

// Kinds lists every kind.
var Kinds = []Kind{Mattermost, Slack, Webhook, Email}

// A NewChannel is what an admin enters.
type NewChannel struct {
	Name    string
	Kind    Kind
	Address string // a URL, or an e-mail address
}

var channelName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

func tidyName(typed string) string {
	return strings.ToLower(strings.TrimPrefix(strings.TrimSpace(typed), "#"))
}

// FindChannel returns the channel with that id or name.
func FindChannel(ctx context.Context, q store.Querier, word string) (Channel, error) {
	c, err := on(q).findChannel(ctx, text.Storable(tidyName(word)))
	return c, store.Found(err, "channel", word)
}

// Channels lists the channels by name. Only an admin sees where they lead.
func (o *Outbox) Channels(ctx context.Context, who org.Actor) ([]Channel, error) {
	if err := who.MustBeHuman("list channels"); err != nil {
		return nil, err
	}
	all, err := on(o.db.Read).allChannels(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the channels: %w", err)
	}
	if !who.IsAdmin() {
		for i := range all {
			all[i].Place = ""
		}
	}
	return all, nil
}

// AddChannel stores a channel, for an admin. For a webhook it also returns the signing secret, this once.
func (o *Outbox) AddChannel(ctx context.Context, who org.Actor, in NewChannel) (c Channel, secret string, err error) {
	if err := who.MustAdminister("add a channel"); err != nil {
		return Channel{}, "", err
	}
	c = Channel{ID: store.NewID("chn"), Name: tidyName(in.Name), Kind: in.Kind, CreatedAt: store.Now()}
	if utf8.RuneCountInString(c.Name) > 64 || !channelName.MatchString(c.Name) {
		return Channel{}, "", fault.Invalid("%q is not a channel's name", in.Name).
			WithHint("Use up to 64 letters, digits, dots and dashes, as in ops-alerts.")
	}
	if !slices.Contains(Kinds, c.Kind) {
		return Channel{}, "", fault.Invalid("%q is no kind of channel: use mattermost, slack, webhook or email", in.Kind)
	}
	if err := o.setAddress(&c, in.Address); err != nil {
		return Channel{}, "", err
	}
	if c.Kind == Webhook {
		secret = o.newSecret(&c)
	}
	err = o.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := on(tx).findChannel(ctx, c.Name); err == nil {
			return fault.Conflict("name_taken", "there is a channel called %s already", c.Name)
		}
		record(ctx, tx, who, "channel.added", c.ID, "Added the channel "+c.Name+", to "+c.Place+".")
		return c.save(ctx, tx)
	})
	if err != nil {
		return Channel{}, "", err
	}
	return c, secret, nil
}

// ChangeChannel gives a channel another address, if that is not empty. With rotate, it returns a webhook's new secret.
func (o *Outbox) ChangeChannel(ctx context.Context, who org.Actor, word, address string, rotate bool) (Channel, string, error) {
	if err := who.MustAdminister("change a channel"); err != nil {
		return Channel{}, "", err
	}
	var c Channel
	var secret string
	err := o.db.Write(ctx, func(tx *store.Tx) (err error) {
		c, err = FindChannel(ctx, tx, word)
		if err != nil {
			return err
		}
		if address != "" {
			if err := o.setAddress(&c, address); err != nil {
				return err
			}
		}
		if rotate {
			if c.Kind != Webhook {
				return fault.Invalid("only a webhook has a signing secret")
			}
			secret = o.newSecret(&c)
		}
		record(ctx, tx, who, "channel.changed", c.ID, "Changed the channel "+c.Name+", to "+c.Place+".")
		return c.save(ctx, tx)
	})
	if err != nil {
		return Channel{}, "", err
	}
	return c, secret, nil
}

func (c Channel) save(ctx context.Context, tx *store.Tx) error {
	if err := on(tx).putChannel(ctx, putChannelParams(c)); err != nil {
		return fmt.Errorf("saving the channel %s: %w", c.Name, err)
	}
	return nil
}

func (o *Outbox) newSecret(c *Channel) string {
	key := make([]byte, 32)
	rand.Read(key)
	secret := "whsec_" + base64.StdEncoding.EncodeToString(key)
	c.SealedSecret = o.vault.Seal(secret, "secret "+c.ID)
	return secret
}

// setAddress seals a URL, since whoever knows it can post there.
func (o *Outbox) setAddress(c *Channel, typed string) error {
	if c.Kind == Email {
		address, err := cleanAddress(typed)
		if err != nil {
			return err
		}
		c.Place = address
		return nil
	}
	u, ok := channelURL(typed)
	if !ok {
		return fault.Invalid("the address must be a URL that starts with https:// or http://, and names a host")
	}
	c.Place = u.Host
	c.SealedAddress = o.vault.Seal(u.String(), "address "+c.ID)
	return nil
}

func channelURL(typed string) (*url.URL, bool) {
	u, err := url.Parse(strings.TrimSpace(typed))
	if err != nil || len(typed) > 2000 {
		return nil, false
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return nil, false
	}
	_, err = permit(u.Hostname(), portOf(u))
	return u, err == nil
}

// DeleteChannel removes a channel, for an admin. What is still to go there fails, and its owner is told.
func (o *Outbox) DeleteChannel(ctx context.Context, who org.Actor, word string) error {
	if err := who.MustAdminister("delete a channel"); err != nil {
		return err
	}
	return o.db.Write(ctx, func(tx *store.Tx) error {
		c, err := FindChannel(ctx, tx, word)
		if err != nil {
			return err
		}
		record(ctx, tx, who, "channel.deleted", c.ID, "Deleted the channel "+c.Name+".")
		if err := on(tx).deleteChannel(ctx, c.ID); err != nil {
			return fmt.Errorf("deleting the channel %s: %w", c.Name, err)
		}
		return o.failForChannel(ctx, tx, c.ID)
	})
}

// TestChannel sends a test, for an admin.
func (o *Outbox) TestChannel(ctx context.Context, who org.Actor, word string) error {
	if err := who.MustAdminister("test a channel"); err != nil {
		return err
	}
	c, err := FindChannel(ctx, o.db.Read, word)
	if err != nil {
		return err
	}
	return o.Try(ctx, Target{Channel: c.ID}, Notice{text: "This is a test of the channel " + c.Name + "."})
}

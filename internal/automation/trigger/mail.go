package trigger

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"remit/internal/automation/deliver"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

const (
	// A mailbox is read this often, for at most that many messages.
	readEvery = time.Minute
	perVisit  = 60
	// Its people are told once this many visits in a row have failed.
	missesToTell = 3
)

// A notStartedError says why a mail has started no run. That mail is taken again at the next visit.
type notStartedError string

func (e notStartedError) Error() string { return string(e) }

// startReading visits a mailbox in the background, unless that is under way on any replica.
func (ts *Triggers) startReading(ctx context.Context, id string) {
	release, _ := ts.db.TryLock(ctx, "mailbox "+id) // it stays due
	if release == nil {
		return
	}
	ts.readers.Go(func() {
		defer release()
		if err := ts.read(ctx, id); err != nil && ctx.Err() == nil {
			slog.ErrorContext(ctx, "a visit to a mailbox was not recorded", "trigger", id, "error", err)
		}
	})
}

func (ts *Triggers) read(ctx context.Context, id string) error {
	began := ts.now()
	t, err := on(ts.db.Read).getTrigger(ctx, id)
	if err != nil || !t.active() || t.NextAt.After(began) {
		return err
	}
	failure := ts.visit(ctx, t, func(client *imapclient.Client, folder *imap.SelectData) error {
		uids, err := t.unread(client, folder)
		if int64(folder.UIDValidity) == t.MailValidity { // otherwise most of them are old
			uids = uids[:min(len(uids), perVisit)]
		}
		for _, uid := range uids {
			if err := ts.take(ctx, t, client, folder, uid); err != nil {
				return err
			}
		}
		return err
	})
	return ts.whileReading(ctx, t, func(tx *store.Tx, t *Trigger) (err error) {
		problem := ""
		t.plan(began.Add(readEvery))
		if failure != nil {
			what, lead := deliver.MailboxUnread, "The mailbox cannot be read: "
			if _, waits := errors.AsType[notStartedError](failure); waits {
				what, lead = deliver.MailWaits, "A mail waits for its run. "
			}
			problem = lead + text.Shorten(text.Storable(failure.Error()), 300)
			if t.Problem == "" {
				t.Failures = 0
			}
			t.Failures++
			if t.Failures >= missesToTell {
				err = ts.tell(ctx, tx, *t, &t.FailureToldAt, what)
			}
		} else if t.Problem != "" {
			t.Failures = 0
		}
		if problem != t.Problem {
			t.Problem = problem
			t.announce(ctx, tx)
		}
		return err
	})
}

// take starts the run for one message, in the transaction that moves past it.
func (ts *Triggers) take(ctx context.Context, t Trigger, client *imapclient.Client, folder *imap.SelectData, uid imap.UID) error {
	start := &imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: maxMail}}
	found, err := client.Fetch(imap.UIDSetNum(uid), &imap.FetchOptions{InternalDate: true, BodySection: []*imap.FetchItemBodySection{start}}).Collect()
	if err != nil {
		return err
	}
	var o occasion
	for _, m := range found { // none, if it has just been deleted
		// A folder that was numbered anew offers its old mail again.
		old := m.InternalDate.Before(t.MailSinceAt.Truncate(time.Second)) && int64(folder.UIDValidity) != t.MailValidity
		if len(m.BodySection) > 0 && !old {
			o = letter(m.BodySection[0].Bytes)
		}
	}
	byDefault, err := ts.providers.Default(ctx)
	if err != nil {
		return err
	}
	return ts.whileReading(ctx, t, func(tx *store.Tx, t *Trigger) error {
		if o.key != "" {
			f, err := ts.fire(ctx, tx, t, o, byDefault)
			if err != nil {
				return err
			}
			if f.RunID == "" {
				return notStartedError(f.Detail)
			}
		}
		if o.key != "" || int64(folder.UIDValidity) == t.MailValidity {
			t.MailValidity, t.MailUID = int64(folder.UIDValidity), int64(uid)
		}
		return nil
	})
}

// whileReading changes a trigger, unless it has been paused or given another mailbox since it was read.
func (ts *Triggers) whileReading(ctx context.Context, seen Trigger, f func(*store.Tx, *Trigger) error) error {
	return ts.db.Write(ctx, func(tx *store.Tx) error {
		t, err := on(tx).lockTrigger(ctx, seen.ID)
		if err != nil || !t.active() || !t.Setup.Mailbox.same(seen.Setup.Mailbox) {
			return err
		}
		if err := f(tx, &t); err != nil {
			return err
		}
		return t.save(ctx, tx)
	})
}

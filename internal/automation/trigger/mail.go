package trigger

import (
	"context"
	"errors"
	"fmt"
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
		if err := ts.readMailbox(ctx, id); err != nil && ctx.Err() == nil {
			slog.ErrorContext(ctx, "a visit to a mailbox was not recorded", "trigger", id, "error", err)
		}
	})
}

// readMailbox starts a run for each new mail, and records how the visit went.
func (ts *Triggers) readMailbox(ctx context.Context, id string) error {
	began := ts.now()
	t, err := read(ctx, ts.db.Read, id)
	if err != nil {
		return err
	}
	if !t.active() || t.NextAt.After(began) {
		return nil
	}
	failure := ts.visit(ctx, t, func(client *imapclient.Client, folder *imap.SelectData) error {
		uids, err := t.unread(client, folder)
		if err != nil {
			return err
		}
		if !t.renumbered(folder) { // otherwise most of them are old
			uids = uids[:min(len(uids), perVisit)]
		}
		for _, uid := range uids {
			if err := ts.take(ctx, t, client, folder, uid); err != nil {
				return err
			}
		}
		return nil
	})
	return ts.whileReading(ctx, t, func(tx *store.Tx, t *Trigger) error {
		t.plan(began.Add(readEvery))
		if failure != nil {
			return ts.visitFailed(ctx, tx, t, failure)
		}
		if t.Problem != "" {
			t.Problem, t.Failures = "", 0
			t.announce(ctx, tx)
		}
		return nil
	})
}

// visitFailed shows the problem on the trigger, and tells its people once it has lasted.
func (ts *Triggers) visitFailed(ctx context.Context, tx *store.Tx, t *Trigger, failure error) error {
	what, lead := deliver.MailboxUnread, "The mailbox cannot be read: "
	if _, waits := errors.AsType[notStartedError](failure); waits {
		what, lead = deliver.MailWaits, "A mail waits for its run. "
	}
	if t.Problem == "" { // earlier failures were those of runs
		t.Failures = 0
	}
	t.Failures++
	if t.Failures >= missesToTell {
		if err := ts.tell(ctx, tx, *t, &t.FailureToldAt, what); err != nil {
			return err
		}
	}
	if problem := lead + text.Shorten(text.Storable(failure.Error()), 300); problem != t.Problem {
		t.Problem = problem
		t.announce(ctx, tx)
	}
	return nil
}

// renumbered reports whether the server has numbered the folder's messages anew. It then offers its old mail again.
func (t Trigger) renumbered(folder *imap.SelectData) bool {
	return int64(folder.UIDValidity) != t.MailValidity
}

// take starts the run for one message, in the transaction that moves past it.
func (ts *Triggers) take(ctx context.Context, t Trigger, client *imapclient.Client, folder *imap.SelectData, uid imap.UID) error {
	start := &imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: maxMail}}
	options := &imap.FetchOptions{InternalDate: true, BodySection: []*imap.FetchItemBodySection{start}}
	found, err := client.Fetch(imap.UIDSetNum(uid), options).Collect()
	if err != nil {
		return fmt.Errorf("fetching a mail: %w", err)
	}
	var o occasion
	for _, m := range found { // none, if it has just been deleted
		old := t.renumbered(folder) && m.InternalDate.Before(t.MailSinceAt.Truncate(time.Second))
		if len(m.BodySection) > 0 && !old {
			o = letter(m.BodySection[0].Bytes)
		}
	}
	defaultModel, err := ts.providers.Default(ctx)
	if err != nil {
		return err
	}
	return ts.whileReading(ctx, t, func(tx *store.Tx, t *Trigger) error {
		startsRun := o.key != ""
		if startsRun {
			f, err := ts.fire(ctx, tx, t, o, defaultModel)
			if err != nil {
				return err
			}
			if f.RunID == "" {
				return notStartedError(f.Detail)
			}
		}
		if startsRun || !t.renumbered(folder) {
			t.MailValidity, t.MailUID = int64(folder.UIDValidity), int64(uid)
		}
		return nil
	})
}

// whileReading changes a trigger, unless it has been paused or given another mailbox since it was read.
func (ts *Triggers) whileReading(ctx context.Context, seen Trigger, f func(*store.Tx, *Trigger) error) error {
	return ts.db.Write(ctx, func(tx *store.Tx) error {
		t, err := lockAny(ctx, tx, seen.ID)
		if err != nil {
			return err
		}
		if !t.active() || !t.Setup.Mailbox.same(seen.Setup.Mailbox) {
			return nil
		}
		if err := f(tx, &t); err != nil {
			return err
		}
		return t.save(ctx, tx)
	})
}

// Package submission gives a form one effect however often it is sent, and keeps what it leaves for the next page.
// Both live in the database, so every replica knows of them. Start reading at [Log.Once], and at [Leave] for notes.
package submission

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/lib/vault"
	"remit/internal/storage/store"
)

// life is how long a repeated submission is recognised.
const life = 24 * time.Hour

// A Log knows the forms that were sent lately.
type Log struct {
	db      *store.DB
	vault   *vault.Vault
	serving context.Context
}

// New returns the log in that database. Its vault seals the notes, and serving ends when the server stops.
func New(serving context.Context, db *store.DB, v *vault.Vault) *Log {
	return &Log{db: db, vault: v, serving: serving}
}

// A Submission is one use of a form.
type Submission struct {
	// Sender is the id of the credential, or empty on a form that anyone can send.
	Sender string
	// Key is random, and the same each time that this use is sent.
	Key string
	// Content is the form's address and fields. Other content under the same key is another use.
	Content []byte
}

// An Answer is the response to a submission.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

// ErrUnknown answers a submission whose first try was cut off.
var ErrUnknown = fault.Conflict("outcome_unknown",
	"this was sent before, and the server stopped before it could tell whether it was done").
	WithHint("Look whether it was, and if not, send it again.")

// Once calls act for the first arrival of a submission. Every other arrival waits for that, and gets the same answer.
// Act goes on if the sender hangs up, so that a lost connection leaves nothing half done.
func (l *Log) Once(ctx context.Context, s Submission, act func(context.Context) Answer) (Answer, error) {
	id, seal, err := s.derive()
	if err != nil {
		return Answer{}, err
	}
	release, err := l.db.Lock(ctx, "submission "+id)
	if err != nil {
		return Answer{}, fmt.Errorf("waiting for the same submission: %w", err)
	}
	defer release()

	sealed, err := on(l.db.Read).getAnswer(ctx, id)
	if err == nil {
		return openAnswer(seal, id, sealed)
	}
	if !store.Missing(err) {
		return Answer{}, fmt.Errorf("looking up the submission: %w", err)
	}

	// The row comes before the effect: after a crash between the two, nothing is repeated unasked.
	err = l.db.Write(ctx, func(tx *store.Tx) error {
		return on(tx).insertSubmission(ctx, insertSubmissionParams{ID: id, ExpiresAt: store.At(time.Now().Add(life))})
	})
	if store.Full(err) {
		// On a full disk, only Stop can store anything, since it has a reserve. Repeating that does no harm.
		return act(ctx), nil
	}
	if err != nil {
		return Answer{}, fmt.Errorf("noting the submission: %w", err)
	}

	// The action outlasts its request, and ends only with the server.
	detached := context.WithoutCancel(ctx)
	acting, cancel := context.WithCancel(detached)
	defer cancel()
	stopWatching := context.AfterFunc(l.serving, cancel)
	defer stopWatching()
	answer := act(acting)

	if err := l.keep(detached, s, id, seal, answer); err != nil {
		slog.WarnContext(ctx, "the answer to a form was not stored", "error", err)
	}
	return answer, nil
}

// derive returns the submission's id, and the vault of its answer. The answer to a sign-in holds a session, so
// it is sealed with a key that only the submission itself gives, and that no backup holds.
func (s Submission) derive() (id string, seal *vault.Vault, err error) {
	sum := func(purpose string) []byte {
		h := sha256.New()
		fmt.Fprintf(h, "%s %q %q ", purpose, s.Sender, s.Key)
		h.Write(s.Content)
		return h.Sum(nil)
	}
	seal, err = vault.New(sum("seal"))
	if err != nil {
		return "", nil, fmt.Errorf("deriving the submission's key: %w", err)
	}
	return hex.EncodeToString(sum("id")), seal, nil
}

// keep stores the answer for the submission's repeats.
func (l *Log) keep(ctx context.Context, s Submission, id string, seal *vault.Vault, answer Answer) error {
	encoded, err := json.Marshal(answer)
	if err != nil {
		return fmt.Errorf("encoding the answer: %w", err)
	}
	return l.db.Write(ctx, func(tx *store.Tx) error {
		if s.Sender == "" && answer.Status >= http.StatusBadRequest { // strangers must not be able to fill the table
			return on(tx).deleteSubmission(ctx, id)
		}
		return on(tx).setAnswer(ctx, setAnswerParams{ID: id, Answer: seal.Seal(string(encoded), id)})
	})
}

func openAnswer(seal *vault.Vault, id, sealed string) (Answer, error) {
	if sealed == "" {
		return Answer{}, ErrUnknown
	}
	encoded, err := seal.Open(sealed, id)
	if err != nil {
		return Answer{}, fmt.Errorf("opening the first answer: %w", err)
	}
	var answer Answer
	if err := json.Unmarshal([]byte(encoded), &answer); err != nil {
		return Answer{}, fmt.Errorf("reading the first answer: %w", err)
	}
	return answer, nil
}

// LockForm waits until no other form of that address is being saved, on any replica.
// Between looking at what is stored and replacing it, nobody else's form then comes in.
func (l *Log) LockForm(ctx context.Context, address string) (release func(), err error) {
	return l.db.Lock(ctx, fmt.Sprintf("form %q", address))
}

// Tidy deletes the submissions and notes that have expired.
func (l *Log) Tidy(ctx context.Context) error {
	return l.db.Write(ctx, func(tx *store.Tx) error {
		if err := on(tx).deleteOldSubmissions(ctx, store.Now()); err != nil {
			return fmt.Errorf("deleting old submissions: %w", err)
		}
		if err := on(tx).deleteOldNotes(ctx, store.Now()); err != nil {
			return fmt.Errorf("deleting old notes: %w", err)
		}
		return nil
	})
}

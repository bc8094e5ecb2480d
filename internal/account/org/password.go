package org

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"

	"golang.org/x/crypto/argon2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"
)

// The length of a password, in characters.
const (
	MinPassword = 12
	maxPassword = 256
)

// A passwordHash names its own costs, so that a later release can raise them.
type passwordHash struct {
	kib, passes uint32
	lanes       uint8
	salt, key   []byte
}

// phcFormat is the PHC string of argon2id, up to its salt and key.
const phcFormat = "$argon2id$v=19$m=%d,t=%d,p=%d$%s"

// hashing bounds the memory that any number of sign-ins take at once.
var hashing = semaphore.NewWeighted(4)

// blankHash has today's costs, which are OWASP's, and a key that no password gives.
func blankHash() passwordHash {
	return passwordHash{kib: 19 << 10, passes: 2, lanes: 1, salt: []byte(rand.Text()), key: make([]byte, 32)}
}

func (h passwordHash) derive(ctx context.Context, password string) ([]byte, error) {
	if err := hashing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer hashing.Release(1)
	// One keyboard sends é as one character, and another as two.
	return argon2.IDKey([]byte(norm.NFKC.String(password)), h.salt, h.passes, h.kib, h.lanes, uint32(len(h.key))), nil
}

func hashPassword(ctx context.Context, password string) (string, error) {
	h := blankHash()
	key, err := h.derive(ctx, password)
	if err != nil {
		return "", err
	}
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(phcFormat, h.kib, h.passes, h.lanes, encode(h.salt)+"$"+encode(key)), nil
}

var errDamagedHash = errors.New("a stored password is damaged")

func parseHash(stored string) (passwordHash, error) {
	var h passwordHash
	var rest string
	_, err := fmt.Sscanf(stored, phcFormat, &h.kib, &h.passes, &h.lanes, &rest)
	if err != nil || h.passes == 0 || h.lanes == 0 {
		return passwordHash{}, errDamagedHash
	}
	salt, key, _ := strings.Cut(rest, "$")
	h.salt, err = base64.RawStdEncoding.DecodeString(salt)
	if err != nil {
		return passwordHash{}, errDamagedHash
	}
	h.key, err = base64.RawStdEncoding.DecodeString(key)
	if err != nil || len(h.key) == 0 {
		return passwordHash{}, errDamagedHash
	}
	return h, nil
}

// matches does the same work when nothing is stored, so that its time does not tell who has an account.
func matches(ctx context.Context, stored, password string) (_ bool, err error) {
	h := blankHash()
	if stored != "" {
		h, err = parseHash(stored)
		if err != nil {
			return false, err
		}
	}
	key, err := h.derive(ctx, password)
	if err != nil {
		return false, err
	}
	return subtle.ConstantTimeCompare(key, h.key) == 1 && stored != "", nil
}

// storedPassword returns a person's hash, or "" if they have none.
func storedPassword(ctx context.Context, q store.Querier, personID string) (string, error) {
	stored, err := on(q).getPassword(ctx, personID)
	if store.Missing(err) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("reading a password's hash: %w", err)
	}
	return stored, nil
}

// mustStillBe refuses if a person's password has changed since it was checked, which takes too long for a transaction.
func mustStillBe(ctx context.Context, tx *store.Tx, personID, checked string, refusal error) error {
	now, err := storedPassword(ctx, tx, personID)
	if err != nil {
		return err
	}
	if now != checked {
		return refusal
	}
	return nil
}

func checkPassword(password, email string) error {
	const hint = "A few unrelated words make a good one."
	if n := utf8.RuneCountInString(password); n < MinPassword || n > maxPassword {
		return fault.Invalid("a password has from %d to %d characters", MinPassword, maxPassword).WithHint(hint)
	}
	first, _ := utf8.DecodeRuneInString(password)
	if strings.EqualFold(password, email) || strings.Trim(password, string(first)) == "" {
		return fault.Invalid("that password is too easy to guess").WithHint(hint)
	}
	return nil
}

// attempt checks a password that a client gives for an account, unless either has been wrong too often.
func (o *Org) attempt(ctx context.Context, client, account, stored, password string) (bool, error) {
	forgive, err := o.attempts.begin(time.Now(), client, account)
	if err != nil {
		return false, err
	}
	if len(password) > 4*utf8.UTFMax*maxPassword { // far longer than any that was set
		return false, nil
	}
	right, err := matches(ctx, stored, password)
	if err != nil {
		return false, err
	}
	if right {
		forgive()
	}
	return right, nil
}

// SignInByPassword starts a session, with the device's name.
// The client is the network address that the attempt is counted against.
func (o *Org) SignInByPassword(ctx context.Context, email, password, client, device string) (Issued, error) {
	email, _ = cleanEmail(email) // what is no address is nobody's
	p, err := on(o.db.Read).personByEmail(ctx, email)
	if err != nil && !store.Missing(err) { // a stranger goes the same way as everyone else
		return Issued{}, fmt.Errorf("looking up an address: %w", err)
	}
	stored, err := storedPassword(ctx, o.db.Read, p.ID)
	if err != nil {
		return Issued{}, err
	}
	right, err := o.attempt(ctx, client, email, stored, password)
	if err != nil {
		return Issued{}, err
	}
	errWrong := fault.New(http.StatusUnauthorized, "wrong_password", "the e-mail address or the password is wrong").
		WithHint("If you have forgotten it, an admin can give you a reset link.")
	if !right {
		// What was typed stays out of the log: it may be a password in the wrong box.
		return Issued{}, o.refuse(ctx, p.ID, "Refused a password from "+client+".", errWrong)
	}
	var session Issued
	err = o.locked(ctx, func(tx *store.Tx) (err error) {
		if err := mustStillBe(ctx, tx, p.ID, stored, errWrong); err != nil {
			return err
		}
		if _, err := AgentOf(ctx, tx, p.ID); err != nil { // they may have been deactivated
			return err
		}
		session, err = startSession(ctx, tx, p.ID, device, "a password")
		return err
	})
	return session, err
}

// refuse records a sign-in that failed, and returns why it did.
func (o *Org) refuse(ctx context.Context, personID, summary string, why error) error {
	err := o.db.Write(ctx, func(tx *store.Tx) error {
		audit.Record(ctx, tx, audit.Act{Actor: audit.System, Action: "credential.refused", Subject: personID, Summary: summary})
		return nil
	})
	if err != nil {
		return err
	}
	return why
}

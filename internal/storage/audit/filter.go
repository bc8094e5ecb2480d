package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// A Filter narrows a listing. An empty field matches everything.
type Filter struct {
	PersonID    string // what they or their agents did, and what was done to them
	WorkspaceID string
	Action      string    // "card.allowed", or "card" for all of a noun's
	Since       time.Time // from then on
	Until       time.Time // before then
	Text        string    // in the summary, the details or the subject, in any case
	// Reach is how many entries of the log a search for Text goes through before it ends its page, or 0 for all that it takes.
	Reach int64
	// Show, if set, returns an entry as its reader may see it. Text is found only in that.
	Show func(context.Context, Entry) (Entry, error)
}

var actionName = regexp.MustCompile(`^[a-z_.]*$`)

// Check refuses a filter that makes no sense.
func (f Filter) Check() error {
	switch {
	case !actionName.MatchString(f.Action):
		return fault.Invalid("%q is not an action", f.Action).WithHint("Write one such as card.allowed, or card for all of a noun's.")
	case !f.Until.IsZero() && !f.Since.Before(f.Until):
		return fault.Invalid("the period ends before it starts")
	}
	return nil
}

// shown returns the rows that the filter keeps, as their reader may see them.
// Only those that match as they are stored are looked at twice.
func (f Filter) shown(ctx context.Context, rows []Entry) ([]Entry, error) {
	rows = f.keep(rows)
	if f.Show == nil {
		return rows, nil
	}
	for i, e := range rows {
		seen, err := f.Show(ctx, e)
		if err != nil {
			return nil, err
		}
		rows[i] = seen
	}
	return f.keep(rows), nil
}

// keep applies what the query does not: the text, and the period too, since a clock can be set back.
func (f Filter) keep(rows []Entry) []Entry {
	words := strings.ToLower(strings.TrimSpace(f.Text))
	quoted, _ := json.Marshal(words) // a string always can be
	asStored := quoted[1 : len(quoted)-1]
	return slices.DeleteFunc(rows, func(e Entry) bool {
		if !f.inPeriod(e) {
			return true
		}
		if words == "" || e.Subject == words {
			return false
		}
		// Looking at the bytes first spares decoding most payloads.
		return !bytes.Contains(bytes.ToLower(e.Payload), asStored) || !e.says(words)
	})
}

func (f Filter) inPeriod(e Entry) bool {
	if e.CreatedAt.Before(store.At(f.Since).Time) {
		return false
	}
	return f.Until.IsZero() || e.CreatedAt.Before(f.Until)
}

// says reports whether a value of the payload holds the words, which are in lower case. The names of fields do not count.
func (e Entry) says(words string) bool {
	decoder := json.NewDecoder(bytes.NewReader(e.Payload))
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		s, isString := token.(string)
		isName := bytes.HasPrefix(e.Payload[decoder.InputOffset():], []byte(":"))
		if isString && !isName && strings.Contains(strings.ToLower(s), words) {
			return true
		}
	}
}

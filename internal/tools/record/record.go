// Package record keeps a workspace's documents, tables and views. Each has a
// draft, a preview and a live environment, and every change is a version.
//
// A change is first worked out by a reader (reader.go), which writes nothing. It is then committed (change.go), but only
// if the record is still as it was seen. People call the methods of [Records]. Agents have only the tools (tool.go),
// and so pass the gate. storage.go says how a table's rows are stored, and seal.go how damage is noticed.
package record

import (
	"context"
	"crypto/sha256"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"remit/internal/account/ledger"
	"remit/internal/account/provider"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/tools/record/sheet"
)

// Records holds the operations on documents, tables and views.
type Records struct {
	db        *store.DB
	providers *provider.Providers
	ledger    *ledger.Ledger
	uploads   string
	siteURL   string
}

// A Config holds what Records needs.
type Config struct {
	DB        *store.DB
	Providers *provider.Providers
	Ledger    *ledger.Ledger
	// Uploads is the folder in which files wait between an import's plan and its confirmation.
	Uploads string
	// SiteURL starts every link.
	SiteURL string
}

// NewRecords returns the operations on records.
func NewRecords(c Config) *Records {
	return &Records{db: c.DB, providers: c.Providers, ledger: c.Ledger, uploads: c.Uploads, siteURL: c.SiteURL}
}

// Recover drops what the imports of ended replicas have left.
func (rs *Records) Recover(ctx context.Context) error {
	batches, err := on(rs.db.Read).abandonedBatches(ctx)
	if err != nil {
		return fmt.Errorf("listing abandoned rows: %w", err)
	}
	if err := rs.dropBatches(ctx, batches...); err != nil {
		return err
	}
	if rs.db.Shared() { // any replica may be asked for an upload, until it is too old
		return nil
	}
	if err := os.RemoveAll(rs.uploads); err != nil {
		return fmt.Errorf("clearing the uploads: %w", err)
	}
	return nil
}

// A Kind is a kind of record.
type Kind string

// The kinds. Boards and dashboards are views.
const (
	Document  Kind = "document"
	Table     Kind = "table"
	Board     Kind = "board"
	Dashboard Kind = "dashboard"
)

func (k Kind) isView() bool { return k == Board || k == Dashboard }

// CodeStale is the code of the fault for a record that has changed since it was seen.
const CodeStale = "record_changed"

func errStale(name string) error {
	return fault.Conflict(CodeStale, "%s has changed since it was shown, so nothing was done", quote(name)).
		WithHint("Look at it again.")
}

// Content is what an environment holds of a record. Without a name, it holds nothing.
type Content struct {
	Name string `json:"name,omitempty"`
	Text string `json:"text,omitempty"`
	// Original is the id of the document that this one translates into Language.
	Original string `json:"original,omitempty"`
	Language string `json:"language,omitempty"`
	Grid     Grid   `json:"grid,omitzero"`
	View     View   `json:"view,omitzero"`

	// lost is the digest of a content that is damaged, and that this one stands in for.
	lost string
}

// A Grid is a table's columns, and where its rows are.
type Grid struct {
	Columns []sheet.Column `json:"columns"`
	Rows    int            `json:"rows"`
	LastID  int64          `json:"last_id"`
	// Digest follows from the changes that have led to these rows, wherever they are stored.
	Digest string `json:"digest"`
	Batch  string `json:"batch"`
	Step   int64  `json:"step"`
	Seal   Seal   `json:"seal,omitzero"`
	// Pending holds edits that are not stored yet, in order.
	Pending []Row `json:"pending,omitempty"`
}

// Absent reports whether there is nothing.
func (c Content) Absent() bool { return c.Name == "" }

// Value implements driver.Valuer.
func (c Content) Value() (driver.Value, error) { return store.JSONValue(c) }

// Scan implements sql.Scanner. Content that cannot be read is no error here, so that the other versions can still be
// listed. It fits no digest, and so fails its own version's check.
func (c *Content) Scan(column any) error {
	if store.ScanJSON(column, c) != nil {
		*c = Content{lost: "unreadable"}
	}
	return nil
}

// digest is the same for a planned content and for the stored one.
func (c Content) digest() string {
	if c.Absent() || c.lost != "" {
		return c.lost
	}
	c.Grid.Batch = ""
	c.Grid.Step = 0
	c.Grid.Seal = Seal{}
	c.Grid.Pending = nil
	return hash(c)
}

func hash[T any](value T) string {
	data, _ := json.Marshal(value) // only strings and numbers are hashed
	return fmt.Sprintf("%x", sha256.Sum256(data))[:32]
}

// slot returns where the record notes an environment's version.
func (r *Record) slot(env policy.Environment) (number *int64, digest *string) {
	switch env {
	case policy.Live:
		return &r.Live, &r.LiveDigest
	case policy.Preview:
		return &r.Preview, &r.PreviewDigest
	}
	return &r.Dev, &r.DevDigest
}

// Number returns an environment's version, or 0 if it never had one.
func (r Record) Number(env policy.Environment) int64 {
	number, _ := r.slot(env)
	return *number
}

// In reports whether the environment holds the record.
func (r Record) In(env policy.Environment) bool {
	_, digest := r.slot(env)
	return *digest != ""
}

// Binned reports whether the record is in the bin.
func (r Record) Binned() bool { return !r.In(policy.Dev) }

// latest returns the number of the newest version. Each number up to it has one.
func (r Record) latest() int64 { return max(r.Dev, r.Preview, r.Live) }

// Link returns the address at which visitors see an environment, or "" if it holds nothing for them.
func (rs *Records) Link(r Record, env policy.Environment) string {
	if env == policy.Dev || !r.In(env) {
		return ""
	}
	key := r.PreviewLink
	if env == policy.Live {
		key = r.LiveLink
	}
	return rs.siteURL + "/shared/" + key
}

// ByAgent reports whether an agent made the version.
func (v Version) ByAgent() bool { return v.CallID != "" }

const maxName = 120

func cleanName(typed, of string) (string, error) {
	name := strings.Join(strings.Fields(typed), " ")
	if name == "" || len([]rune(name)) > maxName || text.Prose(text.Storable(name)) != name {
		return "", fault.Invalid("%s needs a name of 1 to %d visible characters", of, maxName)
	}
	return name, nil
}

func keyOf(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(text.Storable(name)), " "))
}

func quote(name string) string { return "“" + text.Shorten(name, maxName) + "”" }

// Place names an environment in a sentence.
func Place(env policy.Environment) string {
	if env == policy.Dev {
		return "the draft"
	}
	return string(env)
}

// environment checks the name of one. The empty name is the draft.
func environment(name policy.Environment) (policy.Environment, error) {
	if name == "" {
		return policy.Dev, nil
	}
	env, err := policy.ParseEnvironment(string(name))
	if err != nil {
		return "", fault.Invalid("%v", err)
	}
	return env, nil
}

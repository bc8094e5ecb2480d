package record

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/tools/record/sheet"
)

// An Import says where a file's rows go. A table that exists is replaced, unless Append is set.
type Import struct {
	Name   string
	Append bool
	sheet.Options
}

func sumOf(file *io.SectionReader) (string, error) {
	if file.Size() > sheet.MaxBytes {
		return "", sheet.ErrTooLarge
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, file.Size())); err != nil {
		return "", fmt.Errorf("reading the file: %w", err)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

// importing checks a whole file, and returns its change. The change reads its rows from the file again, so the
// file must stay open until it is committed.
func (rd reader) importing(ctx context.Context, env policy.Environment, f *os.File, im Import) (change, error) {
	info, err := f.Stat()
	if err != nil {
		return change{}, err
	}
	file := io.NewSectionReader(f, 0, info.Size())
	sum, err := sumOf(file)
	if err != nil {
		return change{}, err
	}
	c, err := rd.importTarget(ctx, env, im.Name)
	if err != nil {
		return change{}, err
	}
	old := c.Content.Grid
	read, err := sheet.Open(ctx, file, im.Options, old.Columns)
	if err != nil {
		return change{}, err
	}

	now := Grid{
		Columns: slices.Clone(read.Columns),
		Rows:    read.Count,
		LastID:  old.LastID + int64(read.Count),
		Digest:  hash(old.Digest + sum + hash(im)),
	}
	kept := source(noRows)
	if im.Append {
		if err := now.extend(old); err != nil {
			return change{}, err
		}
		kept = old.source(rd.q)
	}
	giveKeys(old.Columns, now.Columns, byName(old.Columns, now.Columns))
	added := rd.fileRows(env, read, old.LastID, now.Columns)

	c.after.Grid = now
	c.summary = "Imported " + text.Count(read.Count, "row")
	c.plan = new(c.heading(c.after))
	c.plan.Warnings = read.Notes
	if err := rd.planImport(ctx, c, im.Append, side{Grid{Columns: now.Columns, Rows: read.Count}, added}); err != nil {
		return change{}, err
	}
	if err := rd.warnOfBreakage(ctx, c.plan, c); err != nil {
		return change{}, err
	}

	c.rows = func(ctx context.Context, yield func(Row) error) error {
		if err := kept(ctx, yield); err != nil {
			return err
		}
		if err := added(ctx, yield); err != nil {
			return err
		}
		return mustHaveSum(file, sum)
	}
	return c, nil
}

// importTarget starts the change of the table with that name or, in the draft, of a new one.
func (rd reader) importTarget(ctx context.Context, env policy.Environment, name string) (change, error) {
	s, err := rd.open(ctx, name, env, Table)
	if env == policy.Dev && isUnused(err) {
		return rd.fresh(ctx, Table, name)
	}
	if err != nil {
		return change{}, err
	}
	return s.change(""), nil
}

func mustHaveSum(file *io.SectionReader, want string) error {
	sum, err := sumOf(file)
	if err != nil {
		return err
	}
	if sum != want {
		return fault.Conflict(CodeStale, "the file changed while it was read, so nothing was imported")
	}
	return nil
}

// extend makes a file's grid that of the table with the file's rows added.
func (g *Grid) extend(old Grid) error {
	ofFile := g.Columns
	g.Columns = slices.Clone(old.Columns)
	g.Rows += old.Rows
	for _, c := range ofFile {
		i := sheet.Index(old.Columns, c.Name)
		if i < 0 {
			g.Columns = append(g.Columns, c)
			continue
		}
		if has := old.Columns[i].Type; has != c.Type {
			return fault.Invalid("%s is a column of the type %s, so added rows cannot keep it as text", quote(c.Name), has.Label())
		}
	}
	if len(g.Columns) > sheet.MaxColumns {
		return fault.TooLarge("a table holds at most %d columns", sheet.MaxColumns)
	}
	if g.Rows > sheet.MaxRows {
		return sheet.ErrTooLong
	}
	return nil
}

// fileRows numbers a file's rows after that id, and puts their cells into those columns.
func (rd reader) fileRows(env policy.Environment, read *sheet.Sheet, lastID int64, columns []sheet.Column) source {
	links := rd.links(env)
	m := byName(read.Columns, columns)
	return func(ctx context.Context, yield func(Row) error) error {
		r := Row{lastID, make([]string, len(columns))}
		return read.Rows(ctx, func(line int, cells []string) error {
			for i, c := range columns {
				r.Cells[i] = cellAt(Row{Cells: cells}, m[i])
				hasTarget, err := links.has(ctx, c, r.Cells[i])
				if err != nil {
					return err
				}
				if !hasTarget {
					return fault.Invalid("line %d: %v", line, errNoTarget(c, r.Cells[i]))
				}
			}
			r.ID++
			return yield(r)
		})
	}
}

// planImport fills in a change's plan with how the file differs from the table.
func (rd reader) planImport(ctx context.Context, c change, appends bool, file side) error {
	old := side{c.Content.Grid, c.Content.Grid.source(rd.q)}
	columnFields(c.plan, old.Columns, file.Columns, byName(old.Columns, file.Columns))
	// Reading the rows checks their links.
	if slices.ContainsFunc(file.Columns, func(c sheet.Column) bool { return c.Type == sheet.Link }) {
		if err := file.rows(ctx, func(Row) error { return nil }); err != nil {
			return err
		}
	}
	switch {
	case c.Content.Absent():
		c.plan.Facts = []string{"It makes a new table."}
	case appends:
		c.plan.Facts = []string{"The table keeps its rows."}
		old = side{rows: noRows}
	default:
		c.plan.Facts = []string{"The file replaces the table's rows."}
	}
	return compare(ctx, c.plan, old, file)
}

// uploadLife is how long an uploaded file, and an agent's export, can be used.
const uploadLife = time.Hour

func (rs *Records) uploadPath(rd reader, id string) string {
	return filepath.Join(rs.uploads, hash([]string{rd.who.ID, rd.workspaceID, id}))
}

// Upload keeps a file for an hour, so that the person can import it, and returns its id.
func (rs *Records) Upload(ctx context.Context, who org.Actor, workspaceID string, content io.Reader) (string, error) {
	rd, err := rs.readerToWrite(ctx, who, workspaceID, policy.Dev)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(rs.uploads, 0o700); err != nil {
		return "", fmt.Errorf("making the upload folder: %w", err)
	}
	rs.dropOldUploads()

	id := store.NewID("upload")
	f, err := os.OpenFile(rs.uploadPath(rd, id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", fmt.Errorf("making a file for the upload: %w", err)
	}
	if err := fillUpload(f, content); err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return id, nil
}

// fillUpload writes the content, and closes the file.
func fillUpload(f *os.File, content io.Reader) error {
	defer f.Close()
	size, err := io.Copy(f, io.LimitReader(content, sheet.MaxBytes+1))
	if size > sheet.MaxBytes {
		return sheet.ErrTooLarge
	}
	if err != nil {
		return fmt.Errorf("storing the upload: %w", err)
	}
	return f.Close()
}

// dropOldUploads ignores failures: what cannot be cleared now goes at the next start.
func (rs *Records) dropOldUploads() {
	waiting, _ := os.ReadDir(rs.uploads)
	for _, entry := range waiting {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > uploadLife {
			_ = os.Remove(filepath.Join(rs.uploads, entry.Name()))
		}
	}
}

// Import plans the import of an uploaded file into a table's draft. With the digest of that plan, it applies it.
func (rs *Records) Import(ctx context.Context, who org.Actor, workspaceID, uploadID string, im Import, digest string) (Plan, error) {
	rd, err := rs.readerToWrite(ctx, who, workspaceID, policy.Dev)
	if err != nil {
		return Plan{}, err
	}
	f, err := os.Open(rs.uploadPath(rd, uploadID))
	if errors.Is(err, os.ErrNotExist) {
		return Plan{}, fault.Conflict("upload_gone", "the uploaded file is no longer there").
			WithHint("A file waits for an hour, and is imported once. Upload it again.")
	}
	if err != nil {
		return Plan{}, fmt.Errorf("opening the upload: %w", err)
	}
	defer f.Close()

	c, err := rd.importing(ctx, policy.Dev, f, im)
	if err != nil {
		return Plan{}, err
	}
	p, err := rs.confirm(ctx, rd, c, digest)
	if err != nil {
		return p, err
	}
	if p.Record.ID != "" {
		_ = f.Close()           // Windows removes no file that is open
		_ = os.Remove(f.Name()) // or else it expires
	}
	return p, nil
}

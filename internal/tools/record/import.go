package record

import (
	"cmp"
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
	_, err := io.Copy(sum, io.NewSectionReader(file, 0, file.Size()))
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// importing checks a whole file, and hands its change to use. The change's rows are read from the file again.
func (d desk) importing(ctx context.Context, env policy.Environment, f *os.File, im Import, use func(change) error) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	file := io.NewSectionReader(f, 0, info.Size())
	sum, err := sumOf(file)
	if err != nil {
		return err
	}
	s, err := d.open(ctx, im.Name, env, Table)
	c := s.change("")
	if env == policy.Dev && (fault.Is(err, "not_found") || fault.Is(err, "record_binned")) {
		c, err = d.fresh(ctx, Table, im.Name)
	}
	if err != nil {
		return err
	}
	old, now := c.Content.Grid, &c.after.Grid
	read, err := sheet.Open(ctx, file, im.Options, old.Columns)
	if err != nil {
		return err
	}
	*now = Grid{Columns: read.Columns, Rows: read.Count, LastID: old.LastID + int64(read.Count), Digest: hash(old.Digest + sum + hash(im))}
	if im.Append {
		if err := now.extend(old); err != nil {
			return err
		}
	}
	now.Columns = slices.Clone(now.Columns)
	giveKeys(old.Columns, now.Columns, byName(old.Columns, now.Columns))
	added := d.fileRows(env, read, old.LastID, now.Columns)
	c.summary, c.plan = "Imported "+text.Count(read.Count, "row"), new(c.heading(c.after))
	c.plan.Warnings = read.Notes
	if err := d.planImport(ctx, c, im.Append, side{Grid{Columns: now.Columns, Rows: read.Count}, added}); err != nil {
		return err
	}
	if err := d.warnOfBreakage(ctx, c.plan, c); err != nil {
		return err
	}
	c.rows = func(ctx context.Context, yield func(Row) error) error {
		if im.Append {
			if err := old.source(d.q)(ctx, yield); err != nil {
				return err
			}
		}
		if err := added(ctx, yield); err != nil {
			return err
		}
		if again, err := sumOf(file); again != sum {
			return cmp.Or[error](err, fault.Conflict(CodeStale, "the file changed while it was read, so nothing was imported"))
		}
		return nil
	}
	return use(c)
}

// extend makes a file's grid that of the table with the file's rows added.
func (g *Grid) extend(old Grid) error {
	own := g.Columns
	g.Columns, g.Rows = slices.Clone(old.Columns), g.Rows+old.Rows
	for _, c := range own {
		if i := sheet.Index(old.Columns, c.Name); i < 0 {
			g.Columns = append(g.Columns, c)
		} else if old.Columns[i].Type != c.Type {
			return fault.Invalid("%s is a column of the type %s, so added rows cannot keep it as text", quote(c.Name), old.Columns[i].Type.Label())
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
func (d desk) fileRows(env policy.Environment, read *sheet.Sheet, lastID int64, columns []sheet.Column) source {
	links, m := d.links(env), byName(read.Columns, columns)
	return func(ctx context.Context, yield func(Row) error) error {
		r := Row{lastID, make([]string, len(columns))}
		return read.Rows(ctx, func(line int, cells []string) error {
			for i, c := range columns {
				r.Cells[i] = cellAt(Row{Cells: cells}, m[i])
				if ok, err := links.has(ctx, c, r.Cells[i]); !ok {
					return cmp.Or[error](err, fault.Invalid("line %d: %v", line, errNoTarget(c, r.Cells[i])))
				}
			}
			r.ID++
			return yield(r)
		})
	}
}

func (d desk) planImport(ctx context.Context, c change, appends bool, file side) error {
	old := side{c.Content.Grid, c.Content.Grid.source(d.q)}
	columnFields(c.plan, old.Columns, file.Columns, byName(old.Columns, file.Columns))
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

func (rs *Records) uploadPath(d desk, id string) string {
	return filepath.Join(rs.uploads, hash([]string{d.who.ID, d.workspaceID, id}))
}

// Upload keeps a file for an hour, so that the person can import it, and returns its id.
func (rs *Records) Upload(ctx context.Context, who org.Actor, workspaceID string, content io.Reader) (string, error) {
	d, err := rs.desk(ctx, who, workspaceID)
	if err == nil {
		err = cmp.Or(d.mayWrite(policy.Dev), os.MkdirAll(rs.uploads, 0o700))
	}
	if err != nil {
		return "", err
	}
	waiting, _ := os.ReadDir(rs.uploads) // what cannot be cleared now goes at the next start
	for _, entry := range waiting {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > uploadLife {
			_ = os.Remove(filepath.Join(rs.uploads, entry.Name()))
		}
	}
	id := store.NewID("upload")
	f, err := os.OpenFile(rs.uploadPath(d, id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	size, err := io.Copy(f, io.LimitReader(content, sheet.MaxBytes+1))
	if err = errors.Join(err, f.Close()); size > sheet.MaxBytes {
		err = sheet.ErrTooLarge
	}
	if err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return id, nil
}

// Import plans the import of an uploaded file into a table's draft. With the digest of that plan, it applies it.
func (rs *Records) Import(ctx context.Context, who org.Actor, workspaceID, uploadID string, im Import, digest string) (p Plan, err error) {
	d, err := rs.deskToWrite(ctx, who, workspaceID, policy.Dev)
	if err != nil {
		return p, err
	}
	f, err := os.Open(rs.uploadPath(d, uploadID))
	if errors.Is(err, os.ErrNotExist) {
		return p, fault.Conflict("upload_gone", "the uploaded file is no longer there").WithHint("A file waits for an hour, and is imported once. Upload it again.")
	} else if err != nil {
		return p, err
	}
	err = d.importing(ctx, policy.Dev, f, im, func(c change) (err error) {
		p, err = rs.confirm(ctx, d, c, digest)
		return err
	})
	if _ = f.Close(); p.Record.ID != "" && err == nil { // it was only read
		_ = os.Remove(f.Name()) // or else it expires
	}
	return p, err
}

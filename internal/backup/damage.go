package backup

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"remit/internal/lib/text"
	"remit/internal/lib/vault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/tools/record"
)

// ErrUnused is returned for a data folder in which no server has run.
var ErrUnused = errors.New("no server has run")

// Examine reads all of the installation's data as it is now, and returns a line for each damage. Servers may go on working.
func (in Installation) Examine(ctx context.Context) ([]string, error) {
	err := in.CheckStart(ctx)
	if lost, ok := errors.AsType[lostError](err); ok {
		return []string{text.Sentence(lost.Error())}, nil
	}
	if err != nil {
		return nil, err
	}
	m, err := in.freeze(ctx)
	if errors.Is(err, errNoKey) {
		return []string{"The data folder has no key, so the stored secrets cannot be opened."}, nil
	}
	if err != nil {
		return nil, err
	}
	defer m.close()
	return m.examine(ctx)
}

func (m *moment) examine(ctx context.Context) ([]string, error) {
	checks := []struct {
		what  string
		check func(context.Context) ([]string, error)
	}{
		{"database", m.dump.Check},
		{"key", m.checkKey},
		{"audit log", m.checkAudit},
		{"records", func(ctx context.Context) ([]string, error) { return record.Check(ctx, m.dump.Read()) }},
		{"saved versions", m.checkVersions},
	}
	var damage []string
	for _, c := range checks {
		found, err := c.check(ctx)
		damage = append(damage, found...)
		switch {
		case err == nil:
		case store.IsDamage(err):
			damage = append(damage, fmt.Sprintf("The %s cannot be checked: %v.", c.what, err))
		case len(damage) > 0 && ctx.Err() == nil: // PostgreSQL answers no more after an error
			return damage, nil
		default:
			return nil, fmt.Errorf("checking the %s: %w", c.what, err)
		}
	}
	return damage, nil
}

func (m *moment) checkKey(context.Context) ([]string, error) {
	info, err := m.key().Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() == vault.KeySize {
		return nil, nil
	}
	return []string{fmt.Sprintf("The key has %d bytes, and not %d.", info.Size(), vault.KeySize)}, nil
}

func (m *moment) checkAudit(ctx context.Context) ([]string, error) {
	v, err := audit.Verify(ctx, m.dump.Read())
	if err != nil {
		return nil, err
	}
	if v.Problem == "" {
		return nil, nil
	}
	return []string{fmt.Sprintf("The audit log is broken at entry %d: %s.", v.Altered, v.Problem)}, nil
}

// damagedEnding ends the name of a backup of damaged data, so that it never takes the place of a good one.
const damagedEnding = ".damaged"

// A DamageError says that a backup was not written, since the data is damaged.
type DamageError struct {
	Path   string
	Damage []string
	// Salvage is the file that holds the data as it is, unless Unsaved says why not.
	Salvage string
	Unsaved error
}

func (e *DamageError) Error() string {
	outcome := fmt.Sprintf("The data is saved as it is, damage included, in %s.", e.Salvage)
	if e.Unsaved != nil {
		outcome = fmt.Sprintf("It could not be saved in another file either: %v.", e.Unsaved)
	}
	return fmt.Sprintf("the data is damaged, so %s was not written:\n- %s\n%s\n`remit restore FILE` goes back to a good backup.",
		e.Path, strings.Join(e.Damage, "\n- "), outcome)
}

// salvage saves damaged data beside the path, since it may hold work that the last good backup lacks.
func (m *moment) salvage(ctx context.Context, path string, manifest Manifest, damage []string) error {
	manifest.Damaged = true
	e := &DamageError{Path: path, Damage: damage, Salvage: path + damagedEnding}
	e.Unsaved = m.save(ctx, e.Salvage, manifest)
	return e
}

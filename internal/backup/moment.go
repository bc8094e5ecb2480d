package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"

	"remit/internal/storage/store"
	"remit/internal/undo/snapshot"
)

// A moment is the database at one time, and open files that hold every version which it names.
type moment struct {
	dump   *store.Dump
	names  []string
	files  []*os.File
	stores map[string]*snapshot.Store // by workspace
}

var errNoKey = errors.New("it has no key")

// freeze opens the files first, so that a later collection cannot take them away.
// It starts again if one has replaced them before the database was read.
func (in Installation) freeze(ctx context.Context) (*moment, error) {
	for range 10 {
		before, err := in.files()
		if err != nil {
			return nil, err
		}
		m := &moment{names: before, stores: map[string]*snapshot.Store{}}
		err = m.open(ctx, in)
		after, _ := in.files() // a failure shows in the next round
		settled := slices.Equal(before, after)
		if err == nil && settled {
			return m, nil
		}
		m.close()
		if settled {
			return nil, err
		}
	}
	return nil, errors.New("the saved versions are being rearranged; try again")
}

func (m *moment) open(ctx context.Context, in Installation) (err error) {
	for _, name := range m.names {
		file, err := os.Open(filepath.Join(in.Home.Dir, name))
		if err != nil {
			return err
		}
		m.files = append(m.files, file)
	}
	m.dump, err = store.OpenDump(ctx, in.location())
	if err != nil {
		return err
	}
	switch {
	case m.dump.Version == 0:
		return fmt.Errorf("%w with this database and the data folder %s", ErrUnused, in.Home.Dir)
	case m.dump.Version > store.Schema():
		return store.ErrNewer
	case !slices.Contains(m.names, keyFile):
		return fmt.Errorf("%s is not the whole data folder of this database: %w", in.Home.Dir, errNoKey)
	}
	// The stores come after the database, so that they have all that it names.
	for _, name := range m.names {
		if path.Ext(name) != ".pack" || !slices.Contains(m.names, path.Dir(name)+"/format") { // opening would make what is missing
			continue
		}
		opened, err := snapshot.Open(filepath.Join(in.Home.Dir, path.Dir(name)))
		if err == nil { // one that does not open is reported with the versions that it should hold
			m.stores[path.Base(path.Dir(name))] = opened
		}
	}
	return nil
}

// files lists what a backup holds of the data folder. The key comes last.
func (in Installation) files() (names []string, err error) {
	past, err := in.Home.History()
	if err != nil {
		return nil, err
	}
	for _, id := range past.Workspaces {
		files, err := snapshot.Files(filepath.Join(in.Home.Snapshots(), id))
		if err != nil {
			return nil, err
		}
		for _, name := range files {
			name = snapshotsFolder + "/" + id + "/" + name
			if _, err := os.Stat(filepath.Join(in.Home.Dir, name)); !errors.Is(err, fs.ErrNotExist) { // what that loses is found later
				names = append(names, name)
			}
		}
	}
	if past.HasKey {
		names = append(names, keyFile)
	}
	return names, nil
}

func (m *moment) key() *os.File { return m.files[len(m.files)-1] }

func (m *moment) origin(ctx context.Context) (Origin, error) {
	id, err := idOf(ctx, m.dump.Read())
	if err != nil {
		return Origin{}, err
	}
	key, err := fingerprint(io.NewSectionReader(m.key(), 0, math.MaxInt64))
	if err != nil {
		return Origin{}, err
	}
	return Origin{Installation: id, Key: key}, nil
}

func (m *moment) close() {
	for _, file := range m.files {
		_ = file.Close() // it was only read
	}
	for _, s := range m.stores {
		_ = s.Close() // and so were these
	}
	if m.dump != nil {
		m.dump.Close()
	}
}

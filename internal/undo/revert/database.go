package revert

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/undo/snapshot"
)

// sharedMemory ends the name of SQLite's index of its log. Reading changes it, and it holds no data.
const sharedMemory = "-shm"

// sideFiles end the names of what SQLite and DuckDB keep beside a database's main file.
var sideFiles = []string{"-wal", "-journal", sharedMemory, ".wal"}

// marksDatabase matches a name that shows its folder to be a database of LevelDB, RocksDB, PostgreSQL, MySQL or MongoDB.
var marksDatabase = regexp.MustCompile(`^(MANIFEST-\d+|pg_wal|ibdata1|WiredTiger\.wt)$`)

// databases are the main files and the folders whose parts make sense only together.
type databases struct{ files, folders map[string]bool }

// findDatabases looks for databases in the folders above each change, as they were then and as they are now.
func findDatabases(r *snapshot.Reader, steps []Step, changes [][]snapshot.Change, now snapshot.Version) (databases, error) {
	found := databases{files: map[string]bool{}, folders: map[string]bool{}}
	for i, s := range steps {
		for _, dir := range foldersAbove(changes[i]) {
			for _, v := range []snapshot.Version{s.Before, s.After, now} {
				if err := found.lookInto(r, v, dir); err != nil {
					return databases{}, fmt.Errorf("looking for databases in %s: %w", dir, err)
				}
			}
		}
	}
	return found, nil
}

func foldersAbove(changes []snapshot.Change) (folders []string) {
	known := map[string]bool{}
	for _, c := range changes {
		for dir := filepath.Dir(c.Path); !known[dir]; dir = filepath.Dir(dir) {
			known[dir] = true
			folders = append(folders, dir)
		}
	}
	return folders
}

func (d databases) lookInto(r *snapshot.Reader, v snapshot.Version, dir string) error {
	folder, err := r.At(v, dir)
	if err != nil {
		return err
	}
	children, err := r.List(folder)
	if err != nil {
		return err
	}
	root, _ := v.RootOf(dir)
	for _, c := range children {
		if dir != root.Path && marksDatabase.MatchString(c.Name) {
			d.folders[dir] = true
		}
		if main := mainFile(c.Name); main != c.Name && holdsFile(children, main) {
			d.files[filepath.Join(dir, main)] = true
		}
	}
	return nil
}

func holdsFile(children []snapshot.Child, name string) bool {
	child, found := snapshot.Named(children, name)
	return found && child.Kind != snapshot.Folder
}

// mainFile returns the name of the database that a side file would belong to. Any other name is returned as it is.
func mainFile(name string) string {
	for _, ending := range sideFiles {
		if main, ok := strings.CutSuffix(name, ending); ok {
			return main
		}
	}
	return name
}

// filesOf returns the paths at which a database may have something.
func filesOf(database string) []string {
	paths := []string{database}
	for _, ending := range sideFiles {
		paths = append(paths, database+ending)
	}
	return paths
}

// of returns the database that a path belongs to, or "".
func (d databases) of(path string) (database string) {
	if main := mainFile(path); d.files[main] {
		database = main
	}
	for ; len(d.folders) > 0 && path != filepath.Dir(path); path = filepath.Dir(path) {
		if d.folders[path] {
			database = path
		}
	}
	return database
}

// databaseChanges returns how a database's files differ between two versions.
func (p *planner) databaseChanges(database string, from, to snapshot.Version) ([]snapshot.Change, error) {
	var all []snapshot.Change
	for _, path := range filesOf(database) {
		before, err := p.At(from, path)
		if err != nil {
			return nil, err
		}
		after, err := p.At(to, path)
		if err != nil {
			return nil, err
		}
		changes, err := p.DiffAt(path, before, after)
		if err != nil {
			return nil, err
		}
		all = append(all, changes...)
	}
	return all, nil
}

// dataDiffers reports whether a database differs between two versions by more than opening it changes.
func (p *planner) dataDiffers(database string, from, to snapshot.Version) (bool, error) {
	changes, err := p.databaseChanges(database, from, to)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(changes, changesData), nil
}

func changesData(c snapshot.Change) bool {
	isEmptyLog := mainFile(c.Path) != c.Path && c.From.Size+c.To.Size == 0
	return !isEmptyLog && !strings.HasSuffix(c.Path, sharedMemory)
}

// database plans all of a database's files. A database cannot be merged, so it goes back only if nothing but
// the steps has changed it.
func (p *planner) database(path string, h *history) error {
	var versions []snapshot.Version // before and after each step that changed its data, and now
	for _, i := range h.steps {
		differs, err := p.dataDiffers(path, p.steps[i].Before, p.steps[i].After)
		if err != nil {
			return err
		}
		if differs {
			versions = append(versions, p.steps[i].Before, p.steps[i].After)
		}
	}
	versions = append(versions, p.now)
	goal := versions[0]
	differs, err := p.dataDiffers(path, p.now, goal)
	if err != nil {
		return err
	}
	if !differs {
		return nil
	}

	conflict, err := p.databaseConflict(path, versions[1:])
	if err != nil {
		return err
	}
	if conflict != "" {
		now, err := p.At(p.now, path)
		if err != nil {
			return err
		}
		p.items[path] = &Item{Change: unchanged(path, now), Database: path, Conflict: conflict}
		return nil
	}

	changes, err := p.databaseChanges(path, p.now, goal)
	if err != nil {
		return err
	}
	for _, c := range changes {
		it := unitItem(path, c, h.doubt)
		it.Database = path
		p.items[c.Path] = it
	}
	return nil
}

// databaseConflict says why a database must stay, if it must. Between the two versions of each pair, no step ran.
func (p *planner) databaseConflict(path string, pairs []snapshot.Version) (string, error) {
	nothing := snapshot.Version{{Path: filepath.Dir(path)}}
	files, err := p.databaseChanges(path, nothing, p.now)
	if err != nil {
		return "", err
	}
	for _, c := range files {
		if program := p.Writer(c.Path); program != "" {
			return "it is a database, and " + program + " has it open", nil
		}
	}
	for pair := range slices.Chunk(pairs, 2) {
		differs, err := p.dataDiffers(path, pair[0], pair[1])
		if err != nil {
			return "", err
		}
		if differs && !p.onlyCheckpointed(path, pair[0], pair[1]) {
			return "it is a database that has been changed since; " +
				"to give that up too, restore it from the snapshot before the turn", nil
		}
	}
	return "", nil
}

// unitItem returns the item for a change that is made together with the rest of its unit.
func unitItem(unit string, c snapshot.Change, doubt string) *Item {
	c.Unit = unit
	it := &Item{Change: c, Doubt: doubt}
	isSaved := c.From.Saved() && c.To.Saved()
	if !isSaved && !couldBeMoved(c.From, c.To) {
		it.stayUnsaved()
	}
	return it
}

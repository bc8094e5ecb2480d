package revert

import (
	"fmt"
	"slices"

	"remit/internal/lib/rooted"
	"remit/internal/undo/snapshot"
)

// Restoring returns the step whose taking back brings some paths of a saved version back. It removes nothing that has
// come since, but for what is part of a database or a repository. A repository that is there goes back only if it is named.
func Restoring(r *snapshot.Reader, saved, now snapshot.Version, paths []string) (Step, error) {
	s := Step{Before: saved, After: now, Only: map[string]bool{}}
	changes, err := r.Diff(saved, now)
	if err != nil {
		return Step{}, fmt.Errorf("comparing with the saved version: %w", err)
	}
	isMissing := map[string]bool{} // by a repository's path, which comes before what lies in it
	for _, c := range changes {
		repository := repositoryOf(now, c)
		if c.Path == repository {
			isMissing[repository] = c.To.Kind == snapshot.Absent
		}
		isWanted := slices.ContainsFunc(paths, func(path string) bool {
			if repository != "" && !isMissing[repository] {
				return rooted.Within(path, repository) && rooted.Within(c.Path, path)
			}
			blocksPath := rooted.Within(path, c.Path) && c.To.Kind != snapshot.Folder
			return blocksPath || rooted.Within(c.Path, path)
		})
		if isWanted && c.From.Kind != snapshot.Absent {
			s.Only[c.Path] = true
		}
	}
	if err := markDatabases(r, s, changes, paths); err != nil {
		return Step{}, fmt.Errorf("looking for databases: %w", err)
	}
	return s, nil
}

// markDatabases makes a wanted database count even if only a side file has come since.
func markDatabases(r *snapshot.Reader, s Step, changes []snapshot.Change, paths []string) error {
	for _, c := range changes {
		main := mainFile(c.Path)
		if main == c.Path || !slices.ContainsFunc(paths, func(path string) bool { return rooted.Within(main, path) }) {
			continue
		}
		saved, err := r.At(s.Before, main)
		if err != nil {
			return err
		}
		if saved.Kind == snapshot.File {
			s.Only[main] = true
		}
	}
	return nil
}

// Taken returns the paths of which a plan removes or overwrites something. A database or a repository counts whole.
func (plan Plan) Taken() (paths []string) {
	for _, it := range plan.Items {
		switch {
		case !it.Acts():
		case it.Repository != "":
			paths = append(paths, it.Repository)
		case it.Database != "":
			paths = append(paths, filesOf(it.Database)...)
		case it.From.Kind != snapshot.Absent && (it.From.Kind != snapshot.Folder || it.To.Kind != snapshot.Folder):
			paths = append(paths, it.Path)
		}
	}
	return paths
}

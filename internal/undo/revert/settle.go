package revert

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/undo/snapshot"
)

// settle makes the items fit together. Each rule can only keep a path as it is,
// which may give another rule something to keep, so they run until none does.
func (p *planner) settle() (Plan, error) {
	var items []*Item
	for _, path := range slices.Sorted(maps.Keys(p.items)) {
		items = append(items, p.items[path])
	}
	for {
		before := countActing(items)
		p.pairUnsaved(items)
		p.keepUnitsWhole(items)
		p.keepLastCopies(items)
		p.keepRemainsOfLost(items)
		if err := p.fitFolders(items); err != nil {
			return Plan{}, fmt.Errorf("fitting the folders to their files: %w", err)
		}
		if countActing(items) == before {
			break
		}
	}

	plan := Plan{Pushed: p.pushed}
	for _, it := range items {
		isStuck := it.Conflict != "" || it.Unsaved
		if it.Acts() || isStuck && !it.skipped {
			plan.Items = append(plan.Items, *it)
		}
	}
	return plan, nil
}

func countActing(items []*Item) int {
	count := 0
	for _, it := range items {
		if it.Acts() {
			count++
		}
	}
	return count
}

// pairUnsaved lets a file that is too large to be saved go back only by being moved back, within one root.
func (p *planner) pairUnsaved(items []*Item) {
	type file struct {
		root string
		snapshot.Entry
	}
	comes, goes := map[file][]*Item{}, map[file][]*Item{}
	for _, it := range items {
		if !it.Acts() {
			continue
		}
		root, _ := p.now.RootOf(it.Path)
		switch {
		case it.To.Kind == snapshot.TooLarge:
			f := file{root.Path, it.To}
			comes[f] = append(comes[f], it)
		case it.From.Kind == snapshot.TooLarge:
			f := file{root.Path, it.From}
			goes[f] = append(goes[f], it)
		}
	}
	for _, side := range []map[file][]*Item{comes, goes} {
		for f, those := range side {
			for _, it := range those {
				if len(comes[f]) != 1 || len(goes[f]) != 1 {
					it.stayUnsaved()
				}
			}
		}
	}
}

// keepUnitsWhole keeps all of a database or of a repository's position if some of it must stay,
// and the .git files that lead work trees and submodules to a repository that stays.
func (p *planner) keepUnitsWhole(items []*Item) {
	kept := map[string]bool{}
	aRepositoryStays := false
	for _, it := range items {
		if it.Unit != "" && !it.Acts() && p.holdsUpItsUnit(it) {
			kept[it.Unit] = true
		}
		inConflict := it.Path == it.Repository && it.Conflict != ""
		if it.Repository != "" && (it.skipped || inConflict) {
			aRepositoryStays = true
		}
	}
	for _, it := range items {
		switch {
		case !it.Acts():
		case kept[it.Unit] && it.Path == it.Unit:
			it.To = it.From
			it.Conflict = "some of it has to stay, so all of it does"
		case kept[it.Unit]:
			it.To = it.From
		case aRepositoryStays && deletesGitLink(it):
			it.stay("it leads to a repository that stays")
		}
	}
}

func deletesGitLink(it *Item) bool {
	return it.From.Kind == snapshot.File && it.To.Kind == snapshot.Absent && filepath.Base(it.Path) == ".git"
}

// holdsUpItsUnit reports whether an item that stays makes the rest of its unit stay. One file too many does no
// harm in a repository that stays anyway.
func (p *planner) holdsUpItsUnit(it *Item) bool {
	if it.skipped || it.held {
		return true
	}
	isStuck := it.From.Kind != snapshot.Folder && (it.Unsaved || it.Conflict != "")
	return isStuck && (it.Database != "" || p.leaving[it.Unit])
}

// keepLastCopies keeps a file that was moved, if it cannot go back to where it came from.
func (p *planner) keepLastCopies(items []*Item) {
	stuck := map[snapshot.Hash]bool{}
	for _, it := range items {
		if it.Old.Kind == snapshot.File && it.Old.Size > 0 {
			stuck[it.Old.Hash] = true
		}
	}
	for _, it := range items {
		delete(stuck, it.To.Hash) // it will be there
	}
	for _, it := range items {
		if it.deletesPlainFile() && stuck[it.From.Hash] {
			it.stay("it was moved here from a path that does not come back")
		}
	}
}

// keepRemainsOfLost keeps the new files and the stash of a step that removed a file which cannot come back.
// One of them may be its archive, or its parts.
func (p *planner) keepRemainsOfLost(items []*Item) {
	losing := map[int]bool{}
	for _, it := range items {
		if it.IsLost() && it.From.Kind == snapshot.Absent {
			for _, i := range p.histories[it.Path].steps {
				losing[i] = true
			}
		}
	}
	if len(losing) == 0 {
		return
	}
	holdsIt := map[string]bool{} // the repositories whose stash may hold such a file
	for i := range losing {
		holdsIt[p.stashed[i]] = p.stashed[i] != ""
	}
	for _, it := range items {
		if it.deletesPlainFile() && slices.ContainsFunc(p.histories[it.Path].steps, func(i int) bool { return losing[i] }) {
			it.stay("it may be all that is left of a file that cannot be brought back")
		}
		if it.Acts() && holdsIt[it.Unit] && strings.HasSuffix(filepath.ToSlash(it.Path), "/logs/refs/stash") {
			it.To = it.From
			it.held = true
			it.Conflict = "the stash may hold a file that cannot be brought back, so the repository stays"
		}
	}
}

// fitFolders lets a folder go only if nothing stays in it, and a file come only into a folder.
func (p *planner) fitFolders(items []*Item) error {
	for _, it := range slices.Backward(items) {
		if it.From.Kind == snapshot.Folder && it.To.Kind != snapshot.Folder {
			if err := p.keepIfInUse(it); err != nil {
				return err
			}
		}
	}
	for _, it := range items {
		root, _ := p.now.RootOf(it.Path)
		if !it.Acts() || it.To.Kind == snapshot.Absent || it.Path == root.Path {
			continue
		}
		parent, err := p.final(filepath.Dir(it.Path))
		if err != nil {
			return err
		}
		if parent.Kind != snapshot.Folder {
			it.stay("its folder has been removed or replaced")
		}
	}
	return nil
}

// final returns what will stand at a path once the plan has been carried out.
func (p *planner) final(path string) (snapshot.Entry, error) {
	if it := p.items[path]; it != nil {
		return it.To, nil
	}
	return p.At(p.now, path)
}

// keepIfInUse keeps a folder that is to go if something in it stays.
func (p *planner) keepIfInUse(it *Item) error {
	folder, err := p.At(p.now, it.Path)
	if err != nil {
		return err
	}
	children, err := p.List(folder)
	if err != nil {
		return err
	}
	inUse := slices.ContainsFunc(children, func(c snapshot.Child) bool {
		child := p.items[filepath.Join(it.Path, c.Name)]
		return child == nil || child.To.Kind != snapshot.Absent
	})
	switch {
	case inUse && it.To.Kind == snapshot.Absent:
		it.To = it.From
	case inUse:
		it.stay("it is now a folder with files that stay")
	}
	return nil
}

package snapshot

import "path/filepath"

// Part returns a version that holds only some paths of another, each with all that lies in it. Commit keeps it.
func (r *Reader) Part(v Version, paths []string) (Version, error) {
	wanted := map[string]bool{} // true for the paths, and false for the folders that lead to them
	for _, path := range paths {
		wanted[path] = true
		for dir := filepath.Dir(path); dir != path; dir = filepath.Dir(dir) {
			if _, known := wanted[dir]; known {
				break
			}
			wanted[dir] = false
			path = dir
		}
	}
	var part Version
	for _, root := range v {
		var err error
		root.Entry, err = r.partOf(root.Path, root.Entry, wanted)
		if err != nil {
			return nil, err
		}
		part = append(part, root)
	}
	return part, nil
}

func (r *Reader) partOf(path string, e Entry, wanted map[string]bool) (Entry, error) {
	if wanted[path] || e.Kind != Folder {
		return e, nil
	}
	children, err := r.List(e)
	if err != nil {
		return Entry{}, err
	}
	var listing []byte
	for _, c := range children {
		childPath := filepath.Join(path, c.Name)
		if _, leads := wanted[childPath]; !leads {
			continue
		}
		c.Entry, err = r.partOf(childPath, c.Entry, wanted)
		if err != nil {
			return Entry{}, err
		}
		listing = appendChild(listing, c)
	}
	e.Hash, err = r.put(listing)
	if err != nil {
		return Entry{}, err
	}
	return e, nil
}

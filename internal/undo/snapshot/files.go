package snapshot

// Files names what a copy of the store in that folder needs, which another process may be
// using. They only grow, until a collection replaces them by others. Copied in this order,
// they hold all that was committed before the copy began.
func Files(dir string) ([]string, error) {
	of, latest, err := generations(dir)
	if err != nil {
		return nil, err
	}
	index := packPath("", latest, ".index")
	if of[index] == 0 {
		return nil, nil
	}
	return []string{"format", index, packPath("", latest, ".pack")}, nil
}

package snapshot

// Files names what a copy of the store in that folder needs, which another process may be
// using. They only grow, until a collection replaces them by others. Copied in this order,
// they hold all that was committed before the copy began.
func Files(dir string) ([]string, error) {
	of, latest, err := generations(dir)
	if of[packPath("", latest, ".index")] == 0 {
		return nil, err
	}
	return []string{"format", packPath("", latest, ".index"), packPath("", latest, ".pack")}, err
}

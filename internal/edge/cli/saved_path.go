package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"remit/internal/lib/text"
)

var errUnclearName = errors.New("could be the one in this folder, or the one at the workspace's top")

// savedPath works out what a person means by the name of a saved file. Remit prints names from the workspace's
// top, and people type them from the folder that they are in, so both readings are tried.
//
// Find returns the same for two names of one saved file, and "" if there is none.
func savedPath(s session, name string, find func(path string) string) (string, error) {
	fromTop := text.Spelled(name)
	isRelative := name != "" && !filepath.IsAbs(name)
	inThisFolder := s.server.Local && !s.Flags().Changed("workspace")
	if !isRelative || !inThisFolder {
		return fromTop, nil
	}
	paths := []string{name}
	if err := fromHere(s, paths); err != nil {
		return "", err
	}
	full := text.Spelled(paths[0])
	atTop, here := find(fromTop), find(full)
	first, _, _ := strings.Cut(filepath.ToSlash(name), "/")
	_, err := os.Lstat(name)
	nothingHere := here == "" && errors.Is(err, fs.ErrNotExist)
	startsHere := first == "." || first == ".."
	switch {
	case atTop == here || nothingHere:
		return fromTop, nil
	case here != "" && (atTop == "" || startsHere):
		return full, nil
	}
	return "", fmt.Errorf("%s %w: write ./%[1]s for the first, or the full path for the second", fromTop, errUnclearName)
}

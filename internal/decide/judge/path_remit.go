package judge

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"remit/internal/decide/judge/paths"
)

// isRemit reports whether the access reaches Remit's data, or changes its program or the hooks that call it.
func (j *Judge) isRemit(a access, name string) bool {
	for _, data := range j.data {
		if a.reaches(name, data) {
			return true
		}
	}
	if !a.changes() {
		return false
	}

	if slices.Contains(j.exe, name) {
		return true
	}
	for _, hook := range j.hooks {
		// Removing a folder further up than the hook's own matters only if the hook is there.
		isNear := len(name) >= len(path.Dir(hook))
		if a.reaches(name, hook) && (isNear || j.disk.Exists(hook)) {
			return true
		}
	}
	return paths.IsAgentSettings(name) && j.holdsHook(name)
}

// reaches reports whether an access to name lies within a guarded path, or removes a folder that holds it.
func (a access) reaches(name, guarded string) bool {
	if paths.WithinFold(name, guarded) {
		return true
	}
	return a.removesAll() && paths.WithinFold(guarded, name)
}

// maxSettingsBytes bounds how much of a settings file is searched for a hook.
const maxSettingsBytes = 1 << 20

// holdsHook reports whether a settings file holds a hook entry that calls Remit.
func (j *Judge) holdsHook(name string) bool {
	hooked, ok := j.hooked[name]
	if !ok {
		content := j.disk.ReadStart(name, maxSettingsBytes)
		hooked = bytes.Contains(bytes.Map(dropQuotes, content), []byte("remit hook"))
		j.hooked[name] = hooked
	}
	return hooked
}

func dropQuotes(r rune) rune {
	if strings.ContainsRune(`"'\`, r) {
		return -1
	}
	return r
}

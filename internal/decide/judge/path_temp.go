package judge

import (
	"path"
	"slices"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/policy"
)

// A Temp is the folder that a conversation's commands get as $TMPDIR. Working in
// it is routine. The zero value is none, as for a call that Remit does not run itself.
type Temp struct {
	// Dir is a real path. The folders beside it are those of other conversations.
	Dir string
	// AtTmp is set only if the sandbox will show Dir at /tmp, in place of the machine's.
	AtTmp bool
	// Shared holds paths in /tmp that mean the machine's, though they may not exist yet.
	Shared []string
}

// useTemp takes on the scope's temp folder. It comes last in New, since it needs the judge's other places.
func (j *Judge) useTemp(scope Scope) {
	if scope.Temp.Dir == "" {
		return
	}
	j.temp = paths.FromNative(scope.Temp.Dir)
	if !scope.Temp.AtTmp {
		return
	}
	shared := slices.Concat(j.roots, j.homes, j.data, j.exe, j.hidden, j.open, scope.Temp.Shared, []string{j.temp})
	j.disk.MountTmp(j.temp, shared)
}

// inTemp reports whether a clean path is the conversation's temp folder, or lies in it.
func (j *Judge) inTemp(name string) bool {
	return paths.Within(name, j.temp) || j.disk.InPrivateTmp(name)
}

// InPrivateTmp reports whether a clean path in /tmp means the conversation's own, and not the machine's.
func (j *Judge) InPrivateTmp(name string) bool { return j.disk.InPrivateTmp(paths.FromNative(name)) }

// inOthersTemp reports whether a clean path reaches the temp folders of other conversations.
func inOthersTemp(name, own string) bool {
	return own != "" && paths.WithinFold(name, path.Dir(own)) && !paths.Within(name, own)
}

// isDisposable reports whether an access to the temp folder can harm nothing else.
// A deletion must be known to stay inside it, and git runs what its own folder names.
func (j *Judge) isDisposable(a access, name string) bool {
	if !j.inTemp(name) {
		return false
	}
	if a.action == policy.Remove {
		return !a.partial && j.disk.Locate(name) != j.temp
	}
	return !strings.Contains(name, "/.git/")
}

package judge

import (
	"path"
	"slices"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// asToolchain makes running an installed toolchain's program routine, as running
// one of the system is. The name and the place that it leads to must both be fit
// for it, and a secret stays one wherever it lies.
func (j *Judge) asToolchain(a access, f policy.Finding) policy.Finding {
	if f.Class != policy.Outside || f.Unknown || !a.runs && a.action != policy.List {
		return f
	}
	name := paths.FromNative(f.Target)
	program := paths.FromNative(f.Path())
	if !paths.IsProgram(program) && !paths.IsActivator(program) {
		return f
	}
	// Listing a program of the system stays outside, unless the workspace links to it.
	installed := j.inToolchain(program) || paths.IsSystem(program) && name != program && !paths.IsSystem(name)
	if !installed || !j.inside(name) && !j.inToolchain(name) {
		return f
	}
	f.Class, f.Outside = policy.Routine, false
	f.Text = "lists " + j.show(name)
	if a.runs {
		f.Text = "runs " + j.show(name)
	}
	return f
}

func (j *Judge) inToolchain(name string) bool {
	if j.toolchains == nil { // most lines never ask
		folders := slices.Concat(paths.SharedToolchains, j.installed)
		for _, folder := range slices.Concat(paths.Toolchains, paths.Environments) {
			folders = append(folders, j.home+"/"+folder)
		}
		for _, folder := range folders {
			if names := j.spellings(folder); !slices.ContainsFunc(names, j.holdsHome) {
				j.toolchains = append(j.toolchains, names...)
			}
		}
	}
	return slices.ContainsFunc(j.toolchains, func(folder string) bool { return paths.Within(name, folder) })
}

// namesInterpreter holds for an operand such as that of `uv venv --python`, which is run and not read.
func namesInterpreter(name string) bool {
	if !strings.Contains(name, "/bin/") {
		return false
	}
	row := programs.Find(programName(path.Base(name)))
	return row != nil && row.Lang != ""
}

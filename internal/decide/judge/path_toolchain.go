package judge

import (
	"path"
	"slices"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// relaxForToolchain makes it routine to run or list a program of an installed toolchain, as it is to run one of the
// system. Both the name and the file that it leads to must qualify. Only the class Outside is lowered, so a secret
// stays a secret wherever it lies.
func (j *Judge) relaxForToolchain(a access, f policy.Finding) policy.Finding {
	runsOrLists := a.runs || a.action == policy.List
	if f.Class != policy.Outside || f.Unknown || !runsOrLists {
		return f
	}
	name := paths.FromNative(f.Target)
	program := paths.FromNative(f.Path())
	if !j.disk.IsProgram(program) && !paths.IsActivator(program) {
		return f
	}
	// Listing a program of the system stays outside, unless the workspace links to it.
	linksToSystem := name != program && paths.IsSystem(program) && !paths.IsSystem(name)
	if !j.inToolchain(program) && !linksToSystem {
		return f
	}
	if !j.inside(name) && !j.inToolchain(name) {
		return f
	}

	f.Class, f.Outside = policy.Routine, false
	f.Text = "lists " + j.displayName(name)
	if a.runs {
		f.Text = "runs " + j.displayName(name)
	}
	return f
}

func (j *Judge) inToolchain(name string) bool {
	if j.toolchains == nil { // most lines never ask
		folders := slices.Concat(paths.SharedToolchains, j.scopeToolchains)
		for _, folder := range slices.Concat(paths.Toolchains, paths.Environments) {
			folders = append(folders, j.home+"/"+folder)
		}
		for _, folder := range folders {
			if names := j.givenAndReal(folder); !slices.ContainsFunc(names, j.holdsHome) {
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

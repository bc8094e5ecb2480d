package paths

import (
	"os"
	"path"
)

// Toolchains are the places in a home folder where version managers keep
// interpreters and compilers. None holds documents.
var Toolchains = []string{
	".pyenv", ".local/share/uv/python", ".local/share/pdm/python", ".rye/py", ".rye/shims", ".pixi/bin",
	"anaconda3", "miniconda3", "miniforge3", "micromamba", "mambaforge", ".asdf", ".local/share/mise", ".proto",
	".nvm", ".config/nvm", ".fnm", ".local/share/fnm", ".volta", ".nodenv", ".bun", ".deno",
	".rustup", ".cargo/bin", ".cargo/env", ".goenv", "sdk", ".rbenv", ".rvm", ".rubies", ".sdkman", ".jenv", ".jdks", ".ghcup", ".opam",
}

// Environments are the places where they keep what the user has installed with those.
var Environments = []string{
	".virtualenvs", ".local/share/virtualenvs", ".cache/pypoetry/virtualenvs", ".local/share/hatch", ".local/share/uv/tools",
	".local/share/pipx/venvs", ".local/pipx/venvs", ".conda/envs", ".local/share/mamba", ".pixi/envs", "go/bin",
}

// SharedToolchains are the usual places of those that are installed for everyone.
var SharedToolchains = []string{
	"/opt/conda", "/opt/anaconda3", "/opt/miniconda3", "/opt/miniforge3", "/opt/pyenv", "/opt/hostedtoolcache",
	"/opt/homebrew", "/home/linuxbrew/.linuxbrew",
}

var activators = set("activate env conda.sh mamba.sh nvm.sh asdf.sh sdkman-init.sh")

// IsActivator reports, by its name, whether a file is one that a shell sources to use a toolchain.
func IsActivator(name string) bool { return activators[path.Base(name)] }

// IsProgram reports whether a real path is a file that the system would run.
func IsProgram(name string) bool { return new(Disk).IsProgram(name) }

// IsProgram is the function of that name, on the view's machine.
func (d *Disk) IsProgram(name string) bool {
	info, err := os.Stat(d.OnMachine(name))
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	isExe := OnDrive(name) && path.Ext(name) == ".exe"
	return isExe || info.Mode()&0o111 != 0
}

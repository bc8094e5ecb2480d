package programs

import "strings"

// OpensUnnamed returns the conditions, written as in Row.If, under which a
// program opens files that its arguments do not name: it takes names from a
// list or a script, or follows the links in a tree.
func (r *Row) OpensUnnamed() string {
	name, _, _ := strings.Cut(r.Name, " ")
	return opensUnnamed[name]
}

// always is a condition that every call meets.
const always = "#0 !#0"

// opensUnnamed is indexed by the first name of a program's row.
var opensUnnamed = map[string]string{
	"wc": "--files0*", "sort": "--files0*", "du": "--files0*", "file": "-f --files-from", "md5sum": "-c --check",
	"find": "-L -follow -files0-from", "fd": "-L --follow", "grep": "-R --dereference-recursive", "rg": "-L --follow",
	"diff": "-r --recursive", "cp": "-L --dereference", "patch": always, "xmllint": "--xinclude --noent --loaddtd --shell",
	"jq": "-f --from-file -L *import* *include*", "yq": "--from-file *load* *eval(*",
	"tar": "-T --files-from -h --dereference", "zip": "-@ -r -R --recurse*", "7z": "a u @*", "cpio": always,
	"curl": "-K --config --variable", "wget": "-i --input-file --config -e --execute",
	"ssh": "-F", "sftp": always, "scp": "-F -r", "ftp": always,
	"rsync": "--files-from -L -k --copy-links --copy-dirlinks --copy-unsafe-links", "rclone": "--files-from* -L --copy-links",
}

// ChangesTargets reports whether a command, in its usual words, changes where later
// commands go: a remote, a context, an account or a registry.
func ChangesTargets(command string) bool {
	program, rest, _ := strings.Cut(command, " ")
	for _, words := range repointing[program] {
		if strings.HasPrefix(rest, words) {
			return true
		}
	}
	return false
}

var (
	setsConfig = []string{"config set", "config delete", "set "}

	// repointing lists, by program, what such commands start with.
	repointing = map[string][]string{
		"git":     {"remote set", "remote add", "remote rename", "remote rm", "remote remove", "submodule set-url"},
		"gh":      {"repo set-default", "auth switch", "config set"},
		"kubectl": {"config use", "config set", "config rename", "project "}, "kubectx": {""}, "kubens": {""},
		"docker": {"context use", "context update"}, "podman": {"system connection"},
		"terraform": {"workspace select", "workspace new"}, "pulumi": {"stack select"},
		"aws": {"configure set", "eks update-kubeconfig"}, "az": {"account set", "config set"},
		"gcloud": {"config set", "config configurations activate"}, "firebase": {"use "}, "vercel": {"link", "switch"},
		"npm": setsConfig, "pnpm": setsConfig, "yarn": setsConfig, "poetry": {"config "},
	}
)

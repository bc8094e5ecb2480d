package shell

import (
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// maxLosses bounds the folders whose files a preview counts.
const maxLosses = 10

// losses counts the files in the folders that the line deletes, and identifies
// them, so that an approval does not cover a file that came after it.
func (c *call) losses() (notes []string, version string) {
	var digests []string
	for _, f := range c.report.Findings {
		if f.Action != policy.Remove || f.Unknown || f.Class == policy.Forbidden || len(notes) == maxLosses {
			continue
		}
		if c.env.Scope.IsSecret(f.Path()) || c.inTemp(f.Path()) { // the one is not to be looked into, the other is no loss
			continue
		}
		if files, names := rooted.DescribeFolder(f.Target); files != "" {
			notes = append(notes, c.shortPath(f.Target)+" holds "+files+".")
			digests = append(digests, names)
		}
	}
	return notes, strings.Join(digests, " ")
}

// notes returns what a person should know about the call, beyond its findings.
func (c *call) notes() []string {
	var notes []string
	if c.unsandboxed() {
		notes = append(notes, "Runs outside the sandbox.")
	}
	if c.env.NoNetwork && (c.unsandboxed() || c.tier == sandbox.None) {
		notes = append(notes, "Can use the network, although the workspace turns it off.")
	}
	if path := c.opensFolderOf(); path != "" {
		notes = append(notes, "Its programs can also make other files beside "+c.shortPath(path)+".")
	}
	if len(c.signIns.registries) > 0 && !c.unrestricted() {
		notes = append(notes, "Install scripts, and all else on this line, can read what it signs in with.")
	}
	if c.Background {
		notes = append(notes, "Keeps running in the background.")
	}
	return notes
}

// opensFolderOf returns the first outside path for whose sake project code gets to write in the folder
// above it, or nothing. On Linux, the right to make or remove an entry is a right on its folder.
func (c *call) opensFolderOf() string {
	if c.fullyJudged() || c.unsandboxed() || c.unrestricted() || c.tier == sandbox.None || c.tier == sandbox.MacOS {
		return ""
	}
	for _, f := range c.report.Findings {
		if f.Outside && writesOrRemoves(f) && !c.isRedirect(f) && c.needsEntry(f) {
			return f.Target
		}
	}
	return ""
}

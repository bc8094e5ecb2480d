package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/shell/signer"
)

const agentVariable = "SSH_AUTH_SOCK"

// signingKeys returns the real paths of the person's keys and agents, which may lie where no list of secrets looks.
func (c *call) signingKeys(person gitdir.Person, settings gitdir.Settings) []string {
	named := []string{c.getenv("GNUPGHOME"), c.agent(), c.env.Scope.Shell.Get(agentVariable), os.Getenv(agentVariable)}
	for _, file := range signer.KeyFiles(person, settings.Own()) {
		named = append(named, strings.TrimSuffix(file, ".pub"))
	}
	var keys []string
	for _, path := range named {
		if filepath.IsAbs(path) && exists(path) && !sandbox.Within(rooted.Resolve(person.Home), rooted.Resolve(path)) {
			keys = append(keys, rooted.Resolve(path))
		}
	}
	return sortedSet(keys)
}

// keyFindings makes a secret of each key or agent that the call names as an ordinary outside path.
func (c *call) keyFindings(person gitdir.Person) []policy.Finding {
	ordinary := slices.DeleteFunc(slices.Concat(c.report.Findings, c.named), func(f policy.Finding) bool {
		return f.Class != policy.Outside || f.Action == policy.List
	})
	if len(ordinary) == 0 || c.env.NotAdmin {
		return nil
	}
	var findings []policy.Finding
	for _, key := range c.signingKeys(person, c.gitSettings(person)) {
		if slices.ContainsFunc(ordinary, func(f policy.Finding) bool { return sandbox.Within(f.Path(), key) }) {
			findings = append(findings, policy.Finding{
				Class: policy.Secret, Action: policy.Read, Target: key, Outside: true,
				Text: "reaches " + c.shortPath(key) + ", which holds your keys",
			})
		}
	}
	return findings
}

// hideSigningKeys hides the keys and agents, unless the call has asked for them or signs in with them.
func (r *rights) hideSigningKeys(person gitdir.Person, settings gitdir.Settings) {
	if r.signIns.granted && !r.signIns.withoutSSH && slices.Contains(r.report.Needs.Env, agentVariable) { // one key often serves both
		return
	}
	for _, key := range r.signingKeys(person, settings) {
		asked := slices.ContainsFunc(r.findings(), func(f policy.Finding) bool {
			return f.Class == policy.Secret && sandbox.Within(f.Path(), key)
		})
		if !asked && !r.isHidden(key) {
			r.hideSecret(key)
		}
	}
}

// agent returns the ssh agent's socket: that of the person's present shell, or else the server's.
func (c *call) agent() string {
	if socket := c.getenv(agentVariable); filepath.IsAbs(socket) && isSocket(rooted.Resolve(socket)) {
		return socket
	}
	return os.Getenv(agentVariable)
}

// chooseAgent puts that agent among the variables that a line's programs sign in with, if they use one.
func (c *call) chooseAgent(vars map[string]string) {
	if socket := c.agent(); socket != "" && slices.Contains(c.report.Needs.Env, agentVariable) {
		vars[agentVariable] = socket
	}
}

package shell

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/shell/scan"
	"remit/internal/tools/builtin/shell/signer"
)

var (
	hidden   = sandbox.Rule{Access: sandbox.Hidden}
	readable = sandbox.Rule{Access: sandbox.Read}
	writable = sandbox.Rule{Access: sandbox.Write}
	// These two are exceptions inside a writable folder, which the Landlock tier cannot make.
	masked  = sandbox.Rule{Access: sandbox.Hidden, Soft: true}
	guarded = sandbox.Rule{Access: sandbox.Read, Soft: true}
)

// rights works out the sandbox's policy for one allowed call. All its paths are real.
type rights struct {
	*call
	sandbox.Policy
	shell *Shell
	paths *judge.Judge
	vars  map[string]string // the command's environment, to which some steps add

	home, data  string
	roots       []string
	inWorkspace []scan.Result // what a search has found in each of the roots

	// What earlier steps leave for later ones.
	private      map[string]bool                // what is hidden in the home folder, though it is no secret
	toScan       []string                       // the folders in which to look for secrets
	gitDirs      []string                       // those found there
	linked       []string                       // the folders that the person's links have opened
	dotSecrets   []string                       // the dot files whose names mark them as secrets
	gitIgnored   map[gitdir.Repository][]string // the secrets that git is told to ignore
	settingsCopy string                         // the file that git reads in place of the person's settings, if there is one

	// What cleanUp ends.
	created []placeholder
	signer  *signer.Signer // nil if the command neither signs nor verifies

	// What the model and the user are told about.
	secrets, guarded, tracked, unsearched []string
}

// newRights works out a call's rights, and adds to vars what goes with them.
// Call cleanUp once the command has ended.
func (s *Shell) newRights(ctx context.Context, c *call, inWorkspace []scan.Result, vars map[string]string) (*rights, error) {
	r := &rights{
		call:        c,
		shell:       s,
		paths:       judge.New(c.env.Scope),
		vars:        vars,
		home:        rooted.Resolve(c.env.Scope.Home),
		roots:       c.realRoots(),
		inWorkspace: inWorkspace,
		private:     map[string]bool{},
	}
	if c.env.Scope.Data != "" {
		r.data = rooted.Resolve(c.env.Scope.Data)
	}
	if err := r.build(ctx); err != nil {
		r.cleanUp()
		return nil, err
	}
	return r, nil
}

// build goes from the general to the particular: each step may overrule those before it.
func (r *rights) build(ctx context.Context) error {
	if err := r.startFromLevel(ctx); err != nil {
		return err
	}

	// The rest holds at every level.
	r.hideRejected()
	if err := r.keepSecretsOutOfGit(); err != nil {
		return err
	}
	if err := r.wrapGit(); err != nil {
		return err
	}
	r.NoNetwork = r.env.NoNetwork
	r.Trusted = r.fullyJudged()
	r.hideOtherWorkspaces()
	r.hideTemps()
	if r.env.ReadOnly {
		r.makeReadOnly()
	}
	r.protectRemit()
	r.keepWorkTrees()
	return nil
}

// startFromLevel opens everything at the level full, and otherwise only what the call needs.
func (r *rights) startFromLevel(ctx context.Context) error {
	if !r.unrestricted() {
		r.Policy = sandbox.Base()
		return r.limit(ctx)
	}
	r.Policy = sandbox.Open()
	if r.tier == sandbox.Landlock { // which cannot open the folders above Remit's data
		return r.allowEach(func(policy.Finding) bool { return true })
	}
	return nil
}

// limit opens ordinary paths, then hides the secrets among them, and then opens the secrets that were allowed.
func (r *rights) limit(ctx context.Context) error {
	if err := r.openOrdinaryPaths(); err != nil {
		return err
	}
	clear(r.private) // from here on, what is hidden may be a secret

	r.guardScripts()
	if err := r.hideSecrets(ctx); err != nil {
		return err
	}

	r.allowSignIns()
	if err := r.allowEach(r.opensSecret); err != nil {
		return err
	}
	r.showManagerSettings()
	return r.prepareGit(ctx)
}

func (r *rights) openOrdinaryPaths() error {
	if temp := rooted.Resolve(os.TempDir()); !sandbox.Within(r.home, temp) {
		r.Rules[temp] = hidden // it holds other commands' temp folders
	}
	if r.cache != "" {
		r.Rules[filepath.Dir(r.cache)] = hidden // it holds other workspaces' caches
		r.Rules[r.cache] = writable
	}
	r.openWorkspace()
	r.hideHome()
	if !r.env.Confined {
		for _, root := range r.roots {
			r.openRepository(root)
		}
	}

	if err := r.allowEach(func(f policy.Finding) bool { return !r.isSecret(f) }); err != nil {
		return err
	}
	if err := r.allowInstalls(); err != nil {
		return err
	}
	if err := r.openDiskRemotes(); err != nil {
		return err
	}
	r.visitDotFiles()
	r.showLinkedPrograms()
	return nil
}

func (r *rights) openWorkspace() {
	for i, root := range r.roots {
		r.Rules.Cover(root, writable)
		r.link(r.env.Scope.Roots[i], root)
		r.toScan = append(r.toScan, root)
	}
}

// link keeps a path working that leads through a symlink in a hidden folder.
func (r *rights) link(path, target string) {
	if path != target && r.Links != nil && !r.paths.InPrivateTmp(path) {
		r.Links[path] = target
	}
}

func (r *rights) isHidden(path string) bool { return r.Rules.At(path).Access == sandbox.Hidden }

// hide covers a path, but for a workspace that lies in it.
func (r *rights) hide(path string, rule sandbox.Rule) {
	r.Rules.Cover(path, rule)
	for _, root := range r.roots {
		if sandbox.Within(root, path) {
			r.Rules[root] = writable
		}
	}
}

// cleanUp ends the signer, and removes the placeholders that the command did not use.
func (r *rights) cleanUp() {
	if r.signer != nil {
		r.signer.Close()
	}
	for _, p := range slices.Backward(r.created) {
		p.removeIfUnused()
	}
}

package shell

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/paths"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

var (
	hidden   = sandbox.Rule{Access: sandbox.Hidden}
	writable = sandbox.Rule{Access: sandbox.Write}
	masked   = sandbox.Rule{Access: sandbox.Hidden, Soft: true}
	guarded  = sandbox.Rule{Access: sandbox.Read, Soft: true}
)

// rights works out the sandbox's policy for one allowed call. All its paths are real.
type rights struct {
	*call
	sandbox.Policy
	tier    sandbox.Tier
	scanner *scanner
	paths   *judge.Judge

	home, data  string
	roots       []string
	inWorkspace []findings      // what a search has found in each of them
	private     map[string]bool // what is hidden in the home folder, though it is no secret
	toScan      []string        // the folders in which to look for secrets
	gitDirs     []string        // those found there
	linked      []string        // the folders that the person's links have opened
	dotSecrets  []string        // the dot files that their names give away
	created     []placeholder

	// What the model and the user are told about.
	secrets, guarded, tracked, unsearched []string
}

func newRights(c *call, tier sandbox.Tier, scanner *scanner, inWorkspace []findings) *rights {
	r := &rights{call: c, tier: tier, scanner: scanner, private: map[string]bool{}, home: rooted.Resolve(c.env.Scope.Home)}
	r.paths = judge.New(c.env.Scope)
	if c.env.Scope.Data != "" {
		r.data = rooted.Resolve(c.env.Scope.Data)
	}
	r.roots, r.inWorkspace = c.realRoots(), inWorkspace
	return r
}

// build goes from the general to the particular: each step may overrule those before it.
func (r *rights) build(ctx context.Context, cache string, vars map[string]string) error {
	if r.wide() {
		r.Policy = sandbox.Open()
		if r.tier == sandbox.Landlock { // which cannot open the folders above Remit's data
			if err := r.allowEach(func(policy.Finding) bool { return true }); err != nil {
				return err
			}
		}
	} else if err := r.limit(ctx, cache, vars); err != nil {
		return err
	}
	r.hideRejected()
	if err := r.keepSecretsOutOfGit(vars); err != nil {
		return err
	}
	if err := r.wrapGit(vars); err != nil {
		return err
	}
	r.NoNetwork, r.Trusted = r.env.NoNetwork, r.transparent()
	r.hideNeighbours()
	r.hideTemps()
	if r.env.ReadOnly {
		r.sealWorkspace(cache)
	}
	r.sealRemit()
	r.keepWorkTrees()
	return nil
}

func (r *rights) limit(ctx context.Context, cache string, vars map[string]string) error {
	r.Policy = sandbox.Base()
	if temp := rooted.Resolve(os.TempDir()); !sandbox.Within(r.home, temp) {
		r.Rules[temp] = hidden // it holds other commands' temp folders
	}
	if cache != "" {
		r.Rules[filepath.Dir(cache)], r.Rules[cache] = hidden, writable
	}
	r.openWorkspace()
	r.hideHome(cache, r.trusted(vars))
	for _, root := range r.roots {
		if !r.env.Confined {
			r.openRepository(root)
		}
	}
	if err := r.allowEach(func(f policy.Finding) bool { return !r.isSecret(f) }); err != nil {
		return err
	}
	if err := r.allowInstalls(vars); err != nil {
		return err
	}
	if err := r.openDiskRemotes(); err != nil {
		return err
	}
	r.visitDotFiles(cache)
	r.showLinkedPrograms(cache, vars["PATH"])
	clear(r.private) // from here on, what is hidden may be a secret
	r.guardScripts()
	if err := r.hideSecrets(ctx); err != nil {
		return err
	}
	r.allowNeeds()
	if err := r.allowEach(r.opensSecret); err != nil {
		return err
	}
	r.showSettings()
	return r.prepareGit(ctx, vars)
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

func (r *rights) isSecret(f policy.Finding) bool {
	return r.env.Scope.IsSecret(f.Target) || r.env.Scope.IsSecret(f.Path())
}

// opensSecret holds for a finding on a secret that was put before the gate as
// more than an ordinary path. Seeing names opens nothing for code that we cannot read.
func (r *rights) opensSecret(f policy.Finding) bool {
	return r.isSecret(f) && f.Class.At(policy.LevelAuto) != policy.Allow &&
		(f.Action != policy.List || r.transparent() && !r.mayRead([]string{f.Path()}))
}

// hideSecrets masks the secrets that turn up in the open folders, and the well-known ones.
func (r *rights) hideSecrets(ctx context.Context) error {
	if err := r.hideLinkedSecrets(ctx); err != nil {
		return err
	}
	slices.Sort(r.toScan)
	for _, dir := range slices.Compact(r.toScan) {
		if !r.tier.Masks() && r.Rules.At(dir).Access == sandbox.Write {
			continue
		}
		found, err := r.scan(ctx, dir)
		if err != nil {
			return err
		}
		r.mask(found)
		r.gitDirs = append(r.gitDirs, found.gitDirs...)
		if found.partial {
			r.unsearched = append(r.unsearched, dir)
		}
	}
	for _, path := range append(r.env.Scope.Secrets(), r.dotSecrets...) {
		if !isGone(path) {
			path = rooted.Resolve(path)
			if !sandbox.Within(path, "/dev") { // a history linked to /dev/null
				r.hide(path, sandbox.Rule{Access: sandbox.Hidden, Soft: withinAny(path, r.roots)})
			}
		}
	}
	return nil
}

func (r *rights) scan(ctx context.Context, dir string) (findings, error) {
	if i := slices.Index(r.roots, dir); i >= 0 {
		return r.inWorkspace[i], nil
	}
	return r.scanner.scan(ctx, r.env.Scope, dir)
}

// hideRejected holds a script to what the user has rejected, since the judge cannot see it read.
func (r *rights) hideRejected() {
	for _, path := range r.env.Rejected {
		if !isGone(path) && r.Rules.At(path).Access != sandbox.Hidden && !r.scanner.committed(path) {
			r.hide(path, sandbox.Rule{Access: sandbox.Hidden, Soft: withinAny(path, r.roots)})
			r.secrets = append(r.secrets, path)
		}
	}
}

// hide covers a path, but for a workspace that lies in it.
func (r *rights) hide(path string, rule sandbox.Rule) {
	r.Rules.Cover(path, rule)
	for _, root := range r.roots {
		if sandbox.Within(root, path) {
			r.Rules[root] = writable
		}
	}
}

func (r *rights) mask(found findings) {
	tidies := r.onlyTidies()
	for _, path := range found.locked {
		if !tidies {
			r.Rules[path] = masked
			r.secrets = append(r.secrets, path)
		}
	}
	for _, path := range found.secrets {
		if tidies && withinAny(path, r.roots) && r.deletes(path) {
			continue
		}
		if r.scanner.committed(path) {
			r.tracked = append(r.tracked, path)
			continue
		}
		r.Rules[path] = masked
		r.secrets = append(r.secrets, path)
	}
	for _, path := range found.links {
		// A link such as .env to config/dev makes its target a secret.
		target := rooted.Resolve(path)
		if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() && withinAny(path, r.roots) && !r.scanner.committed(target) {
			r.Rules[target] = masked
			r.secrets = append(r.secrets, target)
		}
	}
	for _, path := range found.sockets {
		if !withinAny(path, r.roots) && !slices.ContainsFunc(r.findings(), func(f policy.Finding) bool { return f.Path() == path }) {
			r.Rules[path] = masked
		}
	}
}

// allowNeeds opens the programs' credentials. Most keep tokens and locks beside
// them, so folders are writable, but ssh has no need to change its own.
func (r *rights) allowNeeds() {
	if !r.needs.granted {
		return
	}
	for _, path := range r.needs.paths {
		target := rooted.Resolve(path)
		if withinAny(path, r.roots) && r.env.Scope.IsSecret(target) && !withinAny(target, r.roots) {
			continue // a link in the workspace is no way to another credential
		}
		access := sandbox.Read
		if isDir(target) && r.transparent() && filepath.Base(path) != ".ssh" {
			access = sandbox.Write
		}
		r.raise(target, access)
		if !sandbox.Within(r.home, target) && !withinAny(target, r.roots) {
			r.lift(target, access, func(string, sandbox.Rule) bool { return true }) // ~/.docker is no secret, but holds one
		}
		for _, socket := range socketsIn(target) {
			r.raise(socket, sandbox.Read)
		}
		r.link(path, target)
	}
}

// sealRemit comes last, at every level.
func (r *rights) sealRemit() {
	for _, path := range r.remitsFiles() {
		path = rooted.Resolve(path)
		if r.Rules.At(path).Access == sandbox.Write {
			r.Rules[path] = sandbox.Rule{Access: sandbox.Read, Soft: withinAny(path, r.roots)}
		}
	}
	if r.data != "" {
		r.Rules.Cover(r.data, hidden)
		r.Entries = slices.DeleteFunc(r.Entries, r.isRemits)
	}
}

// remitsFiles returns Remit's program and the settings whose hooks call it.
func (r *rights) remitsFiles() []string {
	files := []string{r.env.Scope.Exe}
	for _, name := range paths.HookFiles {
		files = append(files, filepath.Join(r.home, name))
	}
	for _, root := range r.roots {
		for _, name := range runLater {
			files = append(files, filepath.Join(root, name))
		}
	}
	return slices.DeleteFunc(files, func(path string) bool {
		return !exists(path) || r.paths.Path(policy.Write, path).Class != policy.Forbidden
	})
}

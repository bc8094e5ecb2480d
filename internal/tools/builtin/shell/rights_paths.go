package shell

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// allowEach grants the rights of the chosen findings that name a path. Where the
// rest of a path is only known at run time, the finding names its folder.
func (r *rights) allowEach(chosen func(policy.Finding) bool) error {
	firstWritePath := len(r.report.Findings) + len(r.Paths)
	for i, f := range slices.Concat(r.report.Findings, r.named) {
		if f.Action == policy.Run || !filepath.IsAbs(f.Path()) || !chosen(f) {
			continue
		}
		var asked string // how write_paths spelled it
		if i >= firstWritePath {
			asked = r.WritePaths[i-firstWritePath]
		}
		if err := r.allow(f, asked); err != nil {
			return err
		}
	}
	return nil
}

// allow grants the rights of one finding. It uses the path as it was judged: should that have
// become a link since, the sandbox does not follow it.
func (r *rights) allow(f policy.Finding, asked string) error {
	path, secret := f.Path(), r.isSecret(f)
	if sandbox.Within(path, "/proc") || r.inTemp(path) {
		return nil
	}
	// The workspace is open already. A routine path outside it is a toolchain's program, which hideHome decides on.
	if !secret && (withinAny(path, r.roots) || f.Class == policy.Routine) {
		return nil
	}
	r.link(f.Target, path)
	onlyLists := f.Action == policy.List && r.fullyJudged()
	if !secret && isDir(path) && !onlyLists {
		r.toScan = append(r.toScan, path)
	}
	if f.Action == policy.List || f.Action == policy.Read {
		r.raiseAccess(path, sandbox.Read)
		return nil
	}
	r.raiseAccess(path, sandbox.Write)
	switch {
	case withinAny(path, r.roots):
	case asked != "", !r.fullyJudged() && r.isRedirect(f):
		return r.makePlaceholder(path, strings.HasSuffix(asked, "/"))
	case r.needsEntry(f):
		r.Entries = append(r.Entries, path)
	}
	return nil
}

// raiseAccess gives a path and what lies below it at least that access. What was hidden
// for a reason of its own stays hidden, unless the path is itself a secret.
func (r *rights) raiseAccess(path string, access sandbox.Access) {
	namesSocket := access == sandbox.Read && isSocket(path) // only a rule of its own lets a command connect to it
	if r.Rules.At(path).Access < access || namesSocket {
		r.Rules[path] = sandbox.Rule{Access: access, Soft: access == sandbox.Read && withinAny(path, r.roots)}
	}
	secret := r.env.Scope.IsSecret(path)
	r.dropRulesBelow(path, access, func(below string, rule sandbox.Rule) bool {
		return secret || rule.Access == sandbox.Read || r.private[below]
	})
}

// dropRulesBelow drops the chosen rules below a path that give less than that access.
func (r *rights) dropRulesBelow(path string, access sandbox.Access, chosen func(string, sandbox.Rule) bool) {
	maps.DeleteFunc(r.Rules, func(below string, rule sandbox.Rule) bool {
		return rule.Access < access && sandbox.Within(below, path) && chosen(below, rule)
	})
}

// needsEntry reports whether a write takes rights on the folder above its target.
func (c *call) needsEntry(f policy.Finding) bool {
	info, err := os.Lstat(f.Path())
	if err != nil {
		return true // it has to be made
	}
	if (f.Action == policy.Remove || f.Moves) && !f.Unknown {
		return true
	}
	// Programs such as sed -i replace a file, which only a line without project code may do.
	return c.fullyJudged() && info.Mode().IsRegular() && !c.isRedirect(f)
}

// isRedirect reports whether the shell itself writes a finding's target, which is a file then.
func (c *call) isRedirect(f policy.Finding) bool {
	if f.Action != policy.Write || f.Unknown || f.Span.End == 0 || f.Span.End > len(c.Command) {
		return false
	}
	return strings.HasSuffix(strings.TrimRight(c.Command[:f.Span.Start], " \t"), ">")
}

// A placeholder is an empty file or folder that stands in for a path that the
// command may write, because rights can only be given on what exists.
type placeholder struct {
	path  string
	isDir bool
}

// untouched is a placeholder's time until something writes to it.
var untouched = time.Unix(1, 0)

// makePlaceholder makes a placeholder, and the folders above it, unless the path exists.
func (r *rights) makePlaceholder(path string, isDir bool) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	dir := filepath.Dir(path)
	if err := r.makePlaceholder(dir, true); err != nil {
		return err
	}
	if rooted.Resolve(dir) != dir {
		return fmt.Errorf("%s has become a link since the call was judged", dir)
	}
	mode := os.FileMode(0o777)
	if r.env.Scope.IsSecret(path) {
		mode = 0o700
	}
	if err := create(path, isDir, mode); err != nil {
		return fmt.Errorf("the command cannot write there: %w", err)
	}
	r.created = append(r.created, placeholder{path, isDir})
	if err := os.Chtimes(path, untouched, untouched); err != nil {
		return fmt.Errorf("dating a placeholder: %w", err)
	}
	return nil
}

func create(path string, isDir bool, mode os.FileMode) error {
	if isDir {
		return os.Mkdir(path, mode)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode&^0o111)
	if err != nil {
		return err
	}
	return f.Close()
}

func (p placeholder) removeIfUnused() {
	info, err := os.Lstat(p.path)
	if err != nil || info.IsDir() != p.isDir {
		return
	}
	unwritten := info.Size() == 0 && info.ModTime().Equal(untouched)
	if p.isDir || unwritten {
		_ = os.Remove(p.path) // a folder that holds anything stays
	}
}

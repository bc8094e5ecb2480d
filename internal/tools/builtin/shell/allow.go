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
	for i, f := range slices.Concat(r.report.Findings, r.named) {
		if f.Action == policy.Run || !filepath.IsAbs(f.Path()) || !chosen(f) {
			continue
		}
		var asked string // how write_paths spelled it
		i -= len(r.report.Findings) + len(r.Paths)
		if i >= 0 {
			asked = r.WritePaths[i]
		}
		if err := r.allow(f, asked); err != nil {
			return err
		}
	}
	return nil
}

// allow uses the path as it was judged. Should it have become a link since, the
// sandbox does not follow it.
func (r *rights) allow(f policy.Finding, asked string) error {
	path, secret := f.Path(), r.isSecret(f)
	if withinAny(path, r.roots) && !secret || sandbox.Within(path, "/proc") || r.inTemp(path) {
		return nil
	}
	if f.Class == policy.Routine && !secret { // a toolchain's program, which is in sight if it should be
		return nil
	}
	r.link(f.Target, path)
	if !secret && isDir(path) && (f.Action != policy.List || !r.transparent()) {
		r.toScan = append(r.toScan, path)
	}
	if f.Action == policy.List || f.Action == policy.Read {
		r.raise(path, sandbox.Read)
		return nil
	}
	r.raise(path, sandbox.Write)
	switch {
	case withinAny(path, r.roots):
	case asked != "" || !r.transparent() && r.isRedirect(f):
		return r.reserve(path, strings.HasSuffix(asked, "/"))
	case r.needsEntry(f):
		r.Entries = append(r.Entries, path)
	}
	return nil
}

// raise gives a path and what lies below it at least that access. What was hidden
// for a reason of its own stays hidden, unless the path is itself a secret.
func (r *rights) raise(path string, access sandbox.Access) {
	if r.Rules.At(path).Access < access || access == sandbox.Read && isSocket(path) {
		r.Rules[path] = sandbox.Rule{Access: access, Soft: access == sandbox.Read && withinAny(path, r.roots)}
	}
	secret := r.env.Scope.IsSecret(path)
	r.lift(path, access, func(below string, rule sandbox.Rule) bool {
		return secret || rule.Access == sandbox.Read || r.private[below]
	})
}

// lift drops the chosen rules below a path that give less than that access.
func (r *rights) lift(path string, access sandbox.Access, chosen func(string, sandbox.Rule) bool) {
	maps.DeleteFunc(r.Rules, func(below string, rule sandbox.Rule) bool {
		return rule.Access < access && sandbox.Within(below, path) && chosen(below, rule)
	})
}

// needsEntry reports whether a write takes rights on the folder above its target.
// Programs such as sed -i replace a file, which only a transparent line may do.
func (c *call) needsEntry(f policy.Finding) bool {
	info, err := os.Lstat(f.Path())
	return err != nil || vacates(f) && !f.Unknown || c.transparent() && info.Mode().IsRegular() && !c.isRedirect(f)
}

// vacates holds for a deletion and for the source of a move.
func vacates(f policy.Finding) bool {
	return f.Action == policy.Remove || f.Moves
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

// reserve makes a placeholder, and the folders above it, unless the path exists.
func (r *rights) reserve(path string, isDir bool) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	dir := filepath.Dir(path)
	if err := r.reserve(dir, true); err != nil {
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
	return os.Chtimes(path, untouched, untouched)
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

// cleanUp removes the placeholders that the command did not use.
func (r *rights) cleanUp() {
	r.git.signer.close()
	for _, p := range slices.Backward(r.created) {
		info, err := os.Lstat(p.path)
		if err == nil && info.IsDir() == p.isDir && (p.isDir || info.Size() == 0 && info.ModTime().Equal(untouched)) {
			_ = os.Remove(p.path) // a folder that holds anything stays
		}
	}
}

package shell

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/work/tool"
)

const (
	// A conversation has no end, so its temp folder goes once it has not been used for this long.
	tempLife      = 72 * time.Hour
	sweepInterval = time.Hour
	// lockEnding names the file beside a temp folder that each of its running commands holds a shared lock on.
	lockEnding = ".lock"
	tmp        = "/tmp"
)

func (s *Shell) temps() string { return filepath.Join(rooted.Resolve(s.config.CacheDir), "tmp") }

// tempOf names a conversation's temp folder. The name is short, since a socket's path has only about 100 bytes.
func (s *Shell) tempOf(env tool.Env) judge.Temp {
	if s.config.CacheDir == "" || env.ConversationID == "" {
		return judge.Temp{}
	}
	digest := sha256.Sum256([]byte(env.WorkspaceID + "\x00" + env.ConversationID))
	temp := judge.Temp{Dir: filepath.Join(s.temps(), fmt.Sprintf("%x", digest[:7]))}
	isTmp := func(folder string) bool { return rooted.Resolve(folder) == tmp }
	worksInTmp := isTmp(env.Scope.Home) || slices.ContainsFunc(env.Scope.Roots, isTmp)
	temp.AtTmp = s.config.Tier == sandbox.Namespaces && !isUnrestricted(env) && isDir(tmp) && !worksInTmp
	return temp
}

// sharedTmp returns the paths in the machine's /tmp that the call asks to write. A
// name that the conversation's own /tmp has already is not among them.
func (c *call) sharedTmp() []string {
	var shared []string
	for _, path := range c.WritePaths {
		rest, ok := strings.CutPrefix(filepath.Clean(path), tmp+"/")
		top, _, _ := strings.Cut(rest, "/")
		if ok && !exists(filepath.Join(c.env.Scope.Temp.Dir, top)) {
			shared = append(shared, filepath.Clean(path))
		}
	}
	return shared
}

// needsMachinesTmp holds for a line that a private /tmp cannot be kept for: one that runs
// without a sandbox, or adds or removes an entry of the machine's /tmp.
func (c *call) needsMachinesTmp() bool {
	return c.unsandboxed() || slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool {
		if !f.Outside || !f.Changes() || !c.needsEntry(f) {
			return false
		}
		dir := filepath.Dir(f.Path())
		for !exists(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		return dir == tmp
	})
}

// namesTemp reports whether the line itself names something in the conversation's temp folder.
func (c *call) namesTemp() bool {
	return slices.ContainsFunc(c.findings(), func(f policy.Finding) bool { return c.inTemp(f.Path()) })
}

func (c *call) inTemp(path string) bool {
	return c.env.Scope.Temp.Dir != "" && sandbox.Within(path, c.env.Scope.Temp.Dir)
}

// enterTemp makes a temp folder, and keeps it from being swept until leave is called.
func enterTemp(ctx context.Context, dir string) (leave func(), err error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(dir + lockEnding)
	if _, err := lock.TryRLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("locking it: %w", err)
	}
	leave = func() {
		_ = os.Chtimes(lock.Path(), time.Now(), time.Now()) // at worst it is swept sooner
		_ = lock.Close()
		removeMountPoints(dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		leave()
		return nil, err
	}
	if err := os.Chmod(dir, 0o700); err != nil { // a command may have locked it, or opened it to others
		leave()
		return nil, err
	}
	return leave, nil
}

// removeMountPoints removes the sandbox's mount points from a temp folder, unless a running command still has mounts on them.
func removeMountPoints(dir string) {
	lock := flock.New(dir + lockEnding)
	defer lock.Close()
	if alone, _ := lock.TryLock(); !alone {
		return
	}
	entries, _ := os.ReadDir(dir) // those that stay are harmless
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && sandbox.IsMountPoint(info) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// keepSweeping removes old temp folders, those of earlier servers too, until the shell closes.
func (s *Shell) keepSweeping() {
	tick := time.NewTicker(sweepInterval)
	defer tick.Stop()
	for {
		entries, _ := os.ReadDir(s.temps()) // there is none before the first command
		for _, entry := range entries {
			dir := filepath.Join(s.temps(), strings.TrimSuffix(entry.Name(), lockEnding))
			if err := sweep(dir); err != nil {
				slog.WarnContext(s.life, "an old temp folder was not removed", "folder", dir, "error", err)
			}
		}
		select {
		case <-tick.C:
		case <-s.life.Done():
			return
		}
	}
}

// sweep removes a temp folder that has not been used for long, and is not in use.
func sweep(dir string) error {
	for _, path := range []string{dir, dir + lockEnding} {
		if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()).Abs() < tempLife {
			return nil
		}
	}
	lock := flock.New(dir + lockEnding)
	defer lock.Close()
	alone, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("locking it: %w", err)
	}
	if !alone {
		return nil
	}
	if err := sandbox.RemoveTree(dir); err != nil {
		return err
	}
	_ = os.Remove(lock.Path()) // Windows keeps an open file, until the next sweep
	return nil
}

// hideTemps keeps other conversations' temp folders from the command. The sandbox opens its own.
func (r *rights) hideTemps() {
	temp := r.env.Scope.Temp
	if temp.Dir == "" {
		return
	}
	r.Rules.Cover(filepath.Dir(temp.Dir), sandbox.Rule{Access: sandbox.Hidden, Soft: r.unrestricted()})
}

// Undo measures snapshots beside a shadow git repository, on real files that it
// copies from the Go installation and the module cache. Run it from the project's folder.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"remit/bench/rig"
	"remit/internal/undo/snapshot"
)

const rounds = 9

var (
	small = flag.Int("small", 15_000, "files in the small tree")
	large = flag.Int("large", 100_000, "files in the large tree")
)

func main() { rig.Main(measure) }

func measure(scratch string) error {
	program, err := rig.Program(scratch)
	if err != nil {
		return err
	}
	for _, size := range []int{*small, *large} {
		t := tree{scratch: filepath.Join(scratch, fmt.Sprint(size))}
		user := rig.User{Program: program, Home: filepath.Join(t.scratch, "home")}
		t.dir = user.Project()
		if err := t.fill(size); err != nil {
			return err
		}
		rig.Table(fmt.Sprintf("%d files, %d MB", len(t.files), t.bytes/1e6), "Remit", "git", "Ratio")
		if err := errors.Join(t.compare(), measureServer(user), os.RemoveAll(t.scratch)); err != nil {
			return err
		}
	}
	return nil
}

func run(dir string, env []string, args ...string) (string, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", args, err, out)
	}
	return string(out), nil
}

type tree struct {
	scratch, dir string
	files        []string
	bytes        int64
	edits        int
}

// fill copies files. It takes none twice, so neither side gains from content that it has seen.
func (t *tree) fill(count int) error {
	sources, err := run(".", nil, "go", "env", "GOROOT", "GOMODCACHE")
	for source := range strings.Lines(sources) {
		source = strings.TrimSpace(source)
		err = cmp.Or(err, filepath.WalkDir(source, func(path string, d fs.DirEntry, err error) error {
			switch {
			case err != nil || len(t.files) == count:
				return cmp.Or(err, fs.SkipAll)
			case d.Name() == ".git" || path == filepath.Join(source, "cache"): // the downloaded archives
				return fs.SkipDir
			case !d.Type().IsRegular():
				return nil
			}
			to := filepath.Join(t.dir, filepath.Base(source), path[len(source):])
			content, err := os.ReadFile(path)
			t.files, t.bytes = append(t.files, to), t.bytes+int64(len(content))
			return cmp.Or(err, os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, content, 0o644))
		}))
	}
	if err == nil && len(t.files) < count {
		err = fmt.Errorf("the Go installation and the module cache hold %d files, not %d; download more modules, or lower -large", len(t.files), count)
	}
	_, unsynced := run(".", nil, "sync")
	return cmp.Or(err, unsynced)
}

// edit is the command: it changes ten files all over the tree.
func (t *tree) edit() (err error) {
	t.edits++
	for i := range 10 {
		err = cmp.Or(err, os.WriteFile(t.files[(i*len(t.files)/10+t.edits*37)%len(t.files)], fmt.Append(nil, "edit", t.edits, i), 0o644))
	}
	return err
}

func timed(f func() error) (time.Duration, error) {
	start := time.Now()
	err := f()
	return time.Since(start), err
}

func (t *tree) compare() error {
	shadow := []string{"GIT_DIR=" + filepath.Join(t.scratch, "shadow"), "GIT_WORK_TREE=" + t.dir, "GIT_CONFIG_GLOBAL=" + os.DevNull}
	store, err := snapshot.Open(filepath.Join(t.scratch, "store"))
	if err != nil {
		return err
	}
	defer store.Close()
	tracker := store.Track(t.dir)
	defer tracker.Close()
	ours := func(full bool) func() error {
		return func() error {
			_, err := tracker.Save(context.Background(), snapshot.Options{MaxFile: 100 << 20, Full: full})
			return err
		}
	}
	git := func() error {
		_, err := run(t.dir, shadow, "sh", "-ec", "git add -A -f; git write-tree")
		return err
	}
	if _, err := run(t.dir, shadow, "git", "init", "-q"); err != nil {
		return err
	}
	nothing := func() error { return nil }
	return cmp.Or(
		row("First snapshot", 1, nothing, ours(true), git),
		row("Around one command", rounds, t.edit, ours(false), git),
		row("The same, looking at every file", rounds, t.edit, ours(true), git),
	)
}

// row prints the median cost of each side. With more than one round, that is of a snapshot before the command and one after it.
func row(name string, rounds int, command, ours, git func() error) (err error) {
	var costs [2][]time.Duration
	for range rounds {
		var cost [2]time.Duration
		for half := range min(rounds, 2) {
			if half == 1 {
				err = cmp.Or(err, command())
			}
			for side, save := range []func() error{ours, git} {
				took, failed := timed(save)
				cost[side], err = cost[side]+took, cmp.Or(err, failed)
			}
		}
		costs[0], costs[1] = append(costs[0], cost[0]), append(costs[1], cost[1])
	}
	a, b := rig.Median(costs[0]), rig.Median(costs[1])
	rig.Row("%s | %s | %s | %.1f", name, rig.Millis(a), rig.Millis(b), float64(b)/float64(a))
	return err
}

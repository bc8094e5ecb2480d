// Undo measures snapshots beside a shadow git repository, on real files that it
// copies from the Go installation and the module cache. Run it from the project's folder.
package main

import (
	"context"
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
		if err := t.compare(); err != nil {
			return err
		}
		if err := measureServer(user); err != nil {
			return err
		}
		if err := os.RemoveAll(t.scratch); err != nil {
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
	if err != nil {
		return err
	}
	for source := range strings.Lines(sources) {
		if err := t.copyFrom(strings.TrimSpace(source), count); err != nil {
			return fmt.Errorf("copying the files: %w", err)
		}
	}
	if len(t.files) < count {
		const format = "the Go installation and the module cache hold %d files, not %d; download more modules, or lower -large"
		return fmt.Errorf(format, len(t.files), count)
	}
	_, err = run(".", nil, "sync")
	return err
}

// copyFrom copies a folder's files until the tree has that many.
func (t *tree) copyFrom(source string, count int) error {
	return filepath.WalkDir(source, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		switch {
		case len(t.files) == count:
			return fs.SkipAll
		case d.Name() == ".git" || path == filepath.Join(source, "cache"): // the downloaded archives
			return fs.SkipDir
		case !d.Type().IsRegular():
			return nil
		}
		return t.copyFile(path, filepath.Join(t.dir, filepath.Base(source), path[len(source):]))
	})
}

func (t *tree) copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	t.files = append(t.files, to)
	t.bytes += int64(len(content))
	return os.WriteFile(to, content, 0o644)
}

// edit is the command: it changes ten files all over the tree.
func (t *tree) edit() error {
	t.edits++
	for i := range 10 {
		file := t.files[(i*len(t.files)/10+t.edits*37)%len(t.files)]
		if err := os.WriteFile(file, fmt.Append(nil, "edit", t.edits, i), 0o644); err != nil {
			return err
		}
	}
	return nil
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

	first, err := timeBoth(ours(true), git)
	if err != nil {
		return err
	}
	first.print("First snapshot")
	if err := t.aroundCommand("Around one command", ours(false), git); err != nil {
		return err
	}
	return t.aroundCommand("The same, looking at every file", ours(true), git)
}

// A cost is the time that each side takes for the same work.
type cost struct{ ours, git time.Duration }

func (c cost) print(name string) {
	rig.Row("%s | %s | %s | %.1f", name, rig.Millis(c.ours), rig.Millis(c.git), float64(c.git)/float64(c.ours))
}

func timeBoth(ours, git func() error) (cost, error) {
	oursTook, err := rig.Timed(ours)
	if err != nil {
		return cost{}, err
	}
	gitTook, err := rig.Timed(git)
	if err != nil {
		return cost{}, err
	}
	return cost{oursTook, gitTook}, nil
}

// aroundCommand prints the median cost of a snapshot before a command and one after it.
func (t *tree) aroundCommand(name string, ours, git func() error) error {
	var oursTook, gitTook []time.Duration
	for range rounds {
		before, err := timeBoth(ours, git)
		if err != nil {
			return err
		}
		if err := t.edit(); err != nil {
			return err
		}
		after, err := timeBoth(ours, git)
		if err != nil {
			return err
		}
		oursTook = append(oursTook, before.ours+after.ours)
		gitTook = append(gitTook, before.git+after.git)
	}
	cost{rig.Median(oursTook), rig.Median(gitTook)}.print(name)
	return nil
}

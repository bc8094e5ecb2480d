// Command sandbox measures what a command costs on each sandbox tier, against
// bubblewrap in the same run.
//
//	go run ./bench/sandbox [-remit PROGRAM] [-n 300]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"remit/bench/rig"
	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/shell"
	"remit/internal/work/tool"
)

const target = 2.0

var rounds = flag.Int("n", 300, "how often each way runs")

func main() {
	sandbox.Main()
	rig.Main(func(scratch string) error { return run(context.Background(), scratch, *rounds) })
}

// A way is one way of running `true` in bash.
type way struct {
	name  string
	held  bool // to the target
	run   func() error
	times []time.Duration
}

func run(ctx context.Context, dir string, rounds int) error {
	if rounds < 1 {
		return errors.New("-n must be at least 1")
	}
	remit, err := rig.Program(dir)
	if err != nil {
		return err
	}
	small, err := makeWorkspace(dir, "small", 50)
	if err != nil {
		return err
	}
	large, err := makeWorkspace(dir, "large", 5000)
	if err != nil {
		return err
	}
	ways := []*way{bubblewrap(small), {name: "bash alone", run: func() error { return execute("bash", "-c", "true") }}}
	for _, tier := range []sandbox.Tier{sandbox.Namespaces, sandbox.Landlock, sandbox.None} {
		if _, err := sandbox.Probe(ctx, tier); err != nil {
			return err
		}
		s := shell.New(shell.Config{Tier: tier, CacheDir: filepath.Join(dir, "cache"), Helper: remit})
		defer s.Close()
		ways = append(ways, &way{name: string(tier), held: true, run: call(ctx, s, small)})
		if tier == sandbox.Namespaces {
			ways = append(ways, &way{name: "namespaces, 50,000 files in 5,000 folders", run: call(ctx, s, large)})
		}
	}
	if err := measure(ways, rounds); err != nil {
		return err
	}
	report(ways)
	return nil
}

// makeWorkspace makes a home folder with secrets, and in it a repository with ten files to a folder.
func makeWorkspace(dir, name string, folders int) (judge.Scope, error) {
	home := filepath.Join(dir, "home")
	work := filepath.Join(home, "code", name)
	files := []string{
		".ssh/id_ed25519", ".aws/credentials", ".bashrc", ".gitconfig", ".local/share/remit/token", "Documents/a", "Downloads/a",
	}
	for _, file := range []string{".env", ".git/config", ".git/hooks/pre-commit.sample"} {
		files = append(files, filepath.Join("code", name, file))
	}
	for i := range folders * 10 {
		files = append(files, fmt.Sprintf("code/%s/%d/%d/%d.go", name, i/500, i/10, i))
	}
	for _, file := range files {
		path := filepath.Join(home, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return judge.Scope{}, err
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			return judge.Scope{}, err
		}
	}
	return judge.Scope{Roots: []string{work}, Dir: work, Home: home, Data: filepath.Join(home, ".local/share/remit")}, nil
}

// bubblewrap gets the usual flags, and is told what to hide instead of finding out.
func bubblewrap(scope judge.Scope) *way {
	return &way{name: "bubblewrap", run: func() error {
		return execute("bwrap", "--unshare-user", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session",
			"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", "/run",
			"--ro-bind", scope.Home, scope.Home, "--tmpfs", scope.Home+"/.ssh", "--tmpfs", scope.Data,
			"--bind", scope.Dir, scope.Dir, "--ro-bind", "/dev/null", scope.Dir+"/.env", "--chdir", scope.Dir,
			"bash", "-c", "true")
	}}
}

func execute(program string, args ...string) error {
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// call is all that the shell tool does: judging, finding secrets, confining and running.
func call(ctx context.Context, s *shell.Shell, scope judge.Scope) func() error {
	prepare := s.Tools()[0].Prepare
	return func() error {
		plan, err := prepare(ctx, tool.Env{WorkspaceID: "bench", Scope: scope, Level: policy.LevelAsk}, []byte(`{"command": "true"}`))
		if err != nil {
			return err
		}
		if result := plan.Run(ctx); result.Failed {
			return errors.New(result.Text)
		}
		return nil
	}
}

// measure takes turns, so that a change in the machine's load meets every way alike.
func measure(ways []*way, rounds int) error {
	for range rounds {
		for _, w := range ways {
			start := time.Now()
			if err := w.run(); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			w.times = append(w.times, time.Since(start))
		}
	}
	return nil
}

func (w *way) quantile(q float64) float64 {
	return slices.Sorted(slices.Values(w.times))[int(q*float64(len(w.times)))].Seconds() * 1000
}

// report compares each way with the first.
func report(ways []*way) {
	rig.Table("Way", "First", "Median", "90th percentile", "Against bubblewrap", "Target")
	for _, w := range ways {
		ratio, verdict := w.quantile(0.5)/ways[0].quantile(0.5), ""
		if w.held {
			verdict = rig.Target("At most 2", ratio <= target)
		}
		rig.Row("%s | %.1f ms | %.1f ms | %.1f ms | %.2f | %s",
			w.name, w.times[0].Seconds()*1000, w.quantile(0.5), w.quantile(0.9), ratio, verdict)
	}
}

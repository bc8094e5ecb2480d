package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"remit/bench/rig"
)

const (
	rival  = "cc-safety-net@2.4.5"
	rounds = 3
)

//go:embed rival.mjs
var rivalScript []byte

// compare times both on the same commands, in turns. Remit's time is that of its
// whole process; the rival's is that of its calls alone, without start-up or JSON.
func (p place) compare(remit, file string) error {
	input, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	count := len(bytes.FieldsFunc(input, func(r rune) bool { return r == '\n' }))
	if count == 0 {
		return fmt.Errorf("%s holds no commands", file)
	}
	script, err := p.installRival()
	if err != nil {
		return err
	}
	var ours, theirs []time.Duration
	for range rounds {
		start := time.Now()
		answers, err := p.output(input, remit, "check", "--jsonl")
		ours = append(ours, time.Since(start))
		if err != nil {
			return err
		}
		if got := bytes.Count(answers, []byte("\n")); got != count {
			return fmt.Errorf("%d commands got %d answers", count, got)
		}
		printed, err := p.output(input, "node", script)
		if err != nil {
			return err
		}
		took, err := time.ParseDuration(string(bytes.TrimSpace(printed)))
		if err != nil {
			return fmt.Errorf("reading the rival's time: %w", err)
		}
		theirs = append(theirs, took)
	}
	each := func(times []time.Duration) float64 { return float64(rig.Median(times).Microseconds()) / float64(count) }
	ratio := each(theirs) / each(ours)
	rig.Row("Each of %d commands | %.1f µs, and %.0f µs for %s: %.0f times as fast | %s",
		count, each(ours), each(theirs), rival, ratio, rig.Target("25 times", ratio >= 25))
	return nil
}

func (p place) installRival() (script string, err error) {
	folder := filepath.Join(p.home, "rival")
	install := exec.Command("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder, rival)
	if out, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("installing %s: %w\n%s", rival, err, out)
	}
	script = filepath.Join(folder, "rival.mjs")
	return script, os.WriteFile(script, rivalScript, 0o600)
}

func (p place) output(input []byte, program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = p.workspace
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stderr = os.Stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "REMIT_HOME=" + filepath.Join(p.home, ".remit")}
	return cmd.Output()
}

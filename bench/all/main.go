// All runs every benchmark on one build, and prints their tables. Run it from the project's folder, on Linux:
//
//	go run ./bench/all [-write] [-commands COMMANDS.jsonl] [NAME…]
package main

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"remit/bench/rig"
)

const page = "docs/internals/performance.md"

var benchmarks = []string{"footprint", "scale", "judge", "sandbox", "undo", "hook", "gateway", "records", "schedule", "workflow", "cache"}

var (
	write    = flag.Bool("write", false, "put each table in its place in "+page)
	commands = flag.String("commands", "../shared/judge/commands.jsonl", "the command lines for the judge")
)

func main() { rig.Main(measure) }

// measure goes on after a benchmark that fails, whose figures on the page then stay as they are.
func measure(scratch string) error {
	program, err := rig.Program(scratch)
	if err != nil {
		return err
	}
	var failures []error
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = benchmarks
		failures = append(failures, keep("machine", machine()))
	}
	for _, name := range chosen {
		if !slices.Contains(benchmarks, name) {
			return fmt.Errorf("%q is none of %q", name, benchmarks)
		}
		if err := run(name, program, scratch); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(failures...)
}

// run runs one benchmark, shows what it prints, and keeps that.
func run(name, program, scratch string) error {
	cmd := exec.Command("go", "run", "./bench/"+name, "-remit", program, "-dir", scratch)
	if name == "judge" {
		cmd.Args = append(cmd.Args, *commands)
	}
	var printed bytes.Buffer
	cmd.Stdout = io.MultiWriter(os.Stdout, &printed)
	cmd.Stderr = os.Stderr

	fmt.Println("\n##", name)
	took, err := rig.Timed(cmd.Run)
	if err != nil {
		return err
	}
	log.Printf("(%.0f s)", took.Seconds())
	return keep(name, printed.String())
}

func machine() string {
	cpu, _ := os.ReadFile("/proc/cpuinfo") // what is unknown stays out
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	_, model, _ := strings.Cut(string(regexp.MustCompile(`model name.*`).Find(cpu)), ": ")
	said := fmt.Sprintf("Measured on %d cores (%s), with Linux %s and %s.",
		runtime.NumCPU(), cmp.Or(model, runtime.GOARCH), regexp.MustCompile(`\d+\.\d+`).Find(kernel), runtime.Version())
	fmt.Println(said)
	return said
}

// keep replaces what stands on the page between <!-- NAME --> and <!-- end -->.
func keep(name, figures string) error {
	if !*write {
		return nil
	}
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	begin, end := "<!-- "+name+" -->", "<!-- end -->"
	before, rest, _ := strings.Cut(string(text), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return fmt.Errorf("%s has no place for it", page)
	}
	return os.WriteFile(page, []byte(before+begin+"\n\n"+strings.TrimSpace(figures)+"\n\n"+end+after), 0o644)
}

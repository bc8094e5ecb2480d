// Package rig holds what the benchmarks share: a scratch folder, the program as it ships, and tables in Markdown.
package rig

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	program = flag.String("remit", "", "the program to measure (default: build ./cmd/remit)")
	disk    = flag.String("dir", "", "a folder on the disk to measure, instead of the temporary one")
)

// Main runs a benchmark with a scratch folder, which it deletes afterwards.
func Main(measure func(scratch string) error) {
	log.SetFlags(0)
	flag.Parse()
	if err := inScratch(measure); err != nil {
		log.Fatal(err)
	}
}

func inScratch(measure func(scratch string) error) error {
	parent, err := filepath.Abs(cmp.Or(*disk, os.TempDir()))
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(parent, "remit-bench-")
	if err != nil {
		return fmt.Errorf("making the scratch folder: %w", err)
	}
	err = measure(scratch)
	return errors.Join(err, os.RemoveAll(scratch))
}

// Timed returns how long f takes.
func Timed(f func() error) (time.Duration, error) {
	start := time.Now()
	if err := f(); err != nil {
		return 0, err
	}
	return time.Since(start), nil
}

// Program returns the path of the program to measure. Unless one was named, it builds one as scripts/release does.
func Program(scratch string) (string, error) {
	if *program != "" {
		return filepath.Abs(*program)
	}
	path := filepath.Join(scratch, "remit")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, "remit/cmd/remit")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building remit: %w\n%s", err, out)
	}
	return path, nil
}

// Median returns the middle value.
func Median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// Millis words a time in milliseconds, with about three digits.
func Millis(d time.Duration) string {
	ms, decimals := d.Seconds()*1000, 0
	if ms < 10 {
		decimals = 2
	} else if ms < 100 {
		decimals = 1
	}
	return strconv.FormatFloat(ms, 'f', decimals, 64) + " ms"
}

// Target words a target, and whether it was met.
func Target(target string, met bool) string {
	if met {
		return target + ": met"
	}
	return target + ": **missed**"
}

// Table starts a table.
func Table(headings ...string) {
	fmt.Printf("\n| %s |\n%s|\n", strings.Join(headings, " | "), strings.Repeat("|---", len(headings)))
}

// Row prints a table's row. Its format has " | " between the cells.
func Row(format string, args ...any) { fmt.Printf("| "+format+" |\n", args...) }

// Figure reads a number from a process's file in /proc, or 0. Sizes are in bytes.
func Figure(pid int, file, name string) int64 {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	match := regexp.MustCompile(name + `:\s*(\d+)( kB)?`).FindSubmatch(content)
	if match == nil {
		return 0
	}
	n, _ := strconv.ParseInt(string(match[1]), 10, 64)
	if len(match[2]) > 0 {
		n *= 1024
	}
	return n
}

// Command judge measures the judge: its speed against the npm package
// cc-safety-net, how its time grows with a line's length, and how soon it
// refuses input past its limits. No command in the input is ever run.
//
//	go run ./bench/judge [-remit PROGRAM] COMMANDS.jsonl
package main

import (
	"errors"
	"flag"
	"os"
	"path/filepath"

	"remit/bench/rig"
)

func main() { rig.Main(run) }

// A place is a made-up home folder with an empty workspace.
type place struct{ home, workspace string }

func run(home string) error {
	if flag.NArg() != 1 {
		return errors.New(`give a file with one {"command": …} a line: go run ./bench/judge COMMANDS.jsonl`)
	}
	p := place{home, filepath.Join(home, "project")}
	remit, err := rig.Program(home)
	if err != nil {
		return err
	}
	if err := os.Mkdir(p.workspace, 0o700); err != nil {
		return err
	}
	rig.Table("What", "Result", "Target")
	if err := p.compare(remit, flag.Arg(0)); err != nil {
		return err
	}
	p.growth()
	return p.refusals()
}

// Package signer lets git sign and verify from inside a sandbox that holds neither a key nor an agent.
//
// In the sandbox, git runs a stand-in (standin.sh) in place of its signing program. The stand-in leaves
// its request in a folder, and names that folder on a pipe. Outside, a Signer checks the request (request.go),
// and runs the person's real program (programs.go) with arguments of its own making. Start reading at Start.
package signer

import (
	"bufio"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/shell/gitcmd"
)

//go:embed standin.sh
var standInScript string

// The entries of a signer's folder.
const (
	binName      = "bin"      // the stand-ins, which the command can read
	pipeName     = "requests" // the pipe, which it can write
	exchangeName = "exchange" // the requests' folders, which it can write
	privateName  = "private"  // the real program's files, which it cannot see
)

// A Config says what a Signer may do, and how.
type Config struct {
	Programs Programs
	// MaySign is set if the command may have things signed. It may always have them verified.
	MaySign bool
	// Sandbox gives the tier, the rights and the variables of the person's programs.
	Sandbox sandbox.Command
	// Dir is where the signer makes its folder, out of other commands' sight. If it is empty, the
	// temp folder is used, which is only the second choice: some systems run no program from there.
	Dir string
}

// A Signer serves one command.
type Signer struct {
	config   Config
	folder   string
	exchange *os.Root
	requests *os.File
	stop     context.CancelFunc
	serving  sync.WaitGroup
}

// Start returns a signer that serves until ctx ends. The caller must close it.
func Start(ctx context.Context, config Config) (_ *Signer, err error) {
	folder, err := os.MkdirTemp(config.Dir, "signer-")
	if err != nil {
		return nil, fmt.Errorf("making the signer's folder: %w", err)
	}
	folder = rooted.Resolve(folder)
	defer func() {
		if err != nil {
			_ = os.RemoveAll(folder) // the first error is the one to report
		}
	}()
	if err := fillFolder(folder, config.Programs); err != nil {
		return nil, err
	}

	exchange, err := os.OpenRoot(filepath.Join(folder, exchangeName))
	if err != nil {
		return nil, fmt.Errorf("opening the folder of requests: %w", err)
	}
	// It is opened for writing too, so that reading does not end between two requests.
	requests, err := os.OpenFile(filepath.Join(folder, pipeName), os.O_RDWR, 0)
	if err != nil {
		exchange.Close()
		return nil, fmt.Errorf("opening the pipe: %w", err)
	}

	ctx, stop := context.WithCancel(ctx)
	s := &Signer{config: config, folder: folder, exchange: exchange, requests: requests, stop: stop}
	s.serving.Go(func() { s.serve(ctx) })
	return s, nil
}

// fillFolder makes the entries of a signer's folder, and a stand-in for each of the person's programs.
func fillFolder(folder string, programs Programs) error {
	for _, name := range []string{binName, exchangeName, privateName} {
		if err := os.Mkdir(filepath.Join(folder, name), 0o700); err != nil {
			return fmt.Errorf("filling the signer's folder: %w", err)
		}
	}
	if err := makePipe(filepath.Join(folder, pipeName)); err != nil {
		return fmt.Errorf("making the pipe: %w", err)
	}
	for format, program := range programs.own {
		if err := writeStandIn(folder, usualPrograms[format], string(format), program); err != nil {
			return err
		}
	}
	if programs.keyCommand == "" {
		return nil
	}
	return writeStandIn(folder, actionDefaultKey, actionDefaultKey, "")
}

func writeStandIn(folder, name, format, program string) error {
	head := fmt.Sprintf("#!/bin/sh\nfolder=%s format=%s real=%s\n", gitcmd.Quote(folder), format, gitcmd.Quote(program))
	if err := os.WriteFile(filepath.Join(folder, binName, name), []byte(head+standInScript), 0o700); err != nil {
		return fmt.Errorf("writing the stand-in for %s: %w", name, err)
	}
	return nil
}

// AddRules lets a command reach the stand-ins and leave requests, and hides the rest of the signer's folder.
func (s *Signer) AddRules(rules sandbox.Rules) {
	rules.Cover(s.folder, sandbox.Rule{Access: sandbox.Hidden})
	rules[filepath.Join(s.folder, binName)] = sandbox.Rule{Access: sandbox.Read}
	rules[filepath.Join(s.folder, pipeName)] = sandbox.Rule{Access: sandbox.Write}
	rules[filepath.Join(s.folder, exchangeName)] = sandbox.Rule{Access: sandbox.Write}
}

// GitSettings returns the settings that make git run the stand-ins in place of the person's programs.
//
// A program that the repository names is left to run in the sandbox, and looks for the usual ones on
// PATH. If there is such a program, pathDir is the folder to put first on PATH.
func (s *Signer) GitSettings() (settings map[string]string, pathDir string) {
	bin := filepath.Join(s.folder, binName)
	programs := s.config.Programs
	settings = map[string]string{}
	for format := range programs.own {
		if programs.replaced[format] {
			pathDir = bin
		} else {
			settings["gpg."+string(format)+".program"] = filepath.Join(bin, usualPrograms[format])
		}
	}
	if programs.keyCommand != "" {
		settings["gpg.ssh.defaultKeyCommand"] = gitcmd.Quote(filepath.Join(bin, actionDefaultKey))
	}
	return settings, pathDir
}

// Close ends the signer, waits for it, and removes its folder.
func (s *Signer) Close() {
	s.stop()
	s.wake()
	s.requests.Close()
	s.serving.Wait()
	s.exchange.Close()
	_ = os.RemoveAll(s.folder) // what a command has locked in there holds nothing of the person's
}

// wake ends serve's read, which closing a named pipe does not on macOS. If the pipe is full, serve is not waiting.
func (s *Signer) wake() {
	_ = s.requests.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = s.requests.WriteString("\n")
}

// serve answers one request after the other.
func (s *Signer) serve(ctx context.Context) {
	lines := bufio.NewReader(s.requests)
	for ctx.Err() == nil {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		if words := strings.Fields(string(line)); len(words) == 3 {
			// Whoever does not leave a request as the stand-in does gets no answer.
			_ = s.answer(ctx, signRequest{action: words[0], format: signFormat(words[1])}, words[2])
		}
	}
}

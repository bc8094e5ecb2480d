package shell

import (
	"bufio"
	"context"
	_ "embed" // for the stand-in's script
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

//go:embed signer.sh
var standInScript string

// maxSigned bounds what is signed or verified: a commit, a tag or a push's certificate.
const maxSigned = 16 << 20

// A signer signs for one command, so that neither a key nor an agent enters its sandbox.
// Git runs a stand-in for its signing program, which leaves its request in a folder of
// its own and names that on a pipe. The signer then runs the person's real program.
//
// Its folder holds:
//
//	bin/       the stand-ins, which the command can read
//	requests   the pipe, and
//	exchange/  the requests' folders, which it can write
//	private/   the real program's files, which it cannot see
type signer struct {
	signing
	folder   string
	command  sandbox.Command // all of the real program's but its arguments
	exchange *os.Root
	requests *os.File
	stop     context.CancelFunc
	done     chan struct{}
}

// startSigner starts the command's signer if it needs one, and has git use it.
func (r *rights) startSigner(ctx context.Context, vars map[string]string) error {
	if !r.git.signing.signs && !r.git.signing.verifies {
		return nil
	}
	s := &signer{signing: r.git.signing}
	r.git.signer = s // for cleanUp, also if a step fails
	if err := s.open(r.git.cacheDir); err != nil {
		return fmt.Errorf("preparing to sign: %w", err)
	}
	command, err := r.signingCommand(ctx, filepath.Join(s.folder, "private"))
	if err != nil {
		return fmt.Errorf("preparing to sign: %w", err)
	}
	s.command = command
	if err := s.addStandIns(vars); err != nil {
		return fmt.Errorf("preparing to sign: %w", err)
	}
	r.Rules.Cover(s.folder, hidden)
	r.Rules[filepath.Join(s.folder, "bin")] = sandbox.Rule{Access: sandbox.Read}
	r.Rules[filepath.Join(s.folder, "requests")] = writable
	r.Rules[filepath.Join(s.folder, "exchange")] = writable

	life, stop := context.WithCancel(s.shell.life) // a job outlives ctx
	s.stop, s.done = stop, make(chan struct{})
	go s.serve(life)
	return nil
}

// open makes the signer's folder beside the caches, which no other command can see into.
// The temp folder is only the second choice, since some systems run no program from there.
func (s *signer) open(cacheDir string) error {
	folder, err := os.MkdirTemp(cacheDir, "signer-")
	if err != nil {
		return err
	}
	s.folder = rooted.Resolve(folder)
	for _, name := range []string{"bin", "exchange", "private"} {
		if err := os.Mkdir(filepath.Join(s.folder, name), 0o700); err != nil {
			return err
		}
	}
	s.exchange, err = os.OpenRoot(filepath.Join(s.folder, "exchange"))
	if err != nil {
		return err
	}
	if err := makePipe(filepath.Join(s.folder, "requests")); err != nil {
		return err
	}
	// As a writer too, so that reading does not end between two requests.
	s.requests, err = os.OpenFile(filepath.Join(s.folder, "requests"), os.O_RDWR, 0)
	return err
}

// addStandIns writes the stand-ins, and puts them in the place of the person's programs.
// A program that the repository names is left to run in the sandbox, and finds them on PATH.
func (s *signer) addStandIns(vars map[string]string) error {
	bin := filepath.Join(s.folder, "bin")
	write := func(name, format, program string) error {
		head := fmt.Sprintf("#!/bin/sh\nfolder=%s format=%s real=%s\n", quoteWord(s.folder), format, quoteWord(program))
		return os.WriteFile(filepath.Join(bin, name), []byte(head+standInScript), 0o700)
	}
	onPath := false
	for format, program := range s.programs {
		if err := write(usualPrograms[format], string(format), program); err != nil {
			return err
		}
		if s.foreign[format] {
			onPath = true
		} else {
			overrule(vars, "gpg."+string(format)+".program", filepath.Join(bin, usualPrograms[format]))
		}
	}
	if onPath {
		vars["PATH"] = bin + string(filepath.ListSeparator) + vars["PATH"]
	}
	if s.keyCommand == "" {
		return nil
	}
	overrule(vars, "gpg.ssh.defaultKeyCommand", quoteWord(filepath.Join(bin, actionDefaultKey)))
	return write(actionDefaultKey, actionDefaultKey, "")
}

// overrule gives git a setting that beats those in its files, and returns its number.
func overrule(vars map[string]string, key, value string) string {
	count, _ := strconv.Atoi(vars["GIT_CONFIG_COUNT"]) // unset is none
	n := strconv.Itoa(count)
	vars["GIT_CONFIG_KEY_"+n], vars["GIT_CONFIG_VALUE_"+n], vars["GIT_CONFIG_COUNT"] = key, value, strconv.Itoa(count+1)
	return n
}

// close ends the signer and removes its folder. A nil signer has nothing to end.
func (s *signer) close() {
	if s == nil || s.folder == "" {
		return
	}
	if s.stop != nil {
		s.stop()
		s.wake()
	}
	if s.requests != nil {
		s.requests.Close()
	}
	if s.stop != nil {
		<-s.done
	}
	if s.exchange != nil {
		s.exchange.Close()
	}
	_ = os.RemoveAll(s.folder) // what a command has locked in there holds nothing of the person's
	s.folder = ""
}

// wake ends serve's read, which closing a named pipe does not on macOS. If the pipe is full, serve is not waiting.
func (s *signer) wake() {
	_ = s.requests.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = s.requests.WriteString("\n")
}

// serve answers one request after the other.
func (s *signer) serve(ctx context.Context) {
	defer close(s.done)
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

// answer reads a request's files and writes its answer beside them. The command
// can put anything there, so links lead nowhere and no open waits.
func (s *signer) answer(ctx context.Context, request signRequest, name string) error {
	folder, err := s.exchange.OpenRoot(name + "/.")
	if err != nil {
		return err
	}
	defer folder.Close()
	done, err := folder.OpenFile("done", os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer done.Close()
	request.key, request.publicKey = readSent(folder, "key"), strings.TrimSpace(readSent(folder, "public"))
	request.input, request.signature = readSent(folder, "input"), readSent(folder, "signature")

	reply, err := s.run(ctx, request)
	if err != nil {
		reply = signReply{code: 1, errors: "Remit: " + err.Error() + "\n"}
	}
	if errors.Join(writeNew(folder, "output", reply.output), writeNew(folder, "errors", reply.errors)) != nil {
		reply.code = 1
	}
	defer context.AfterFunc(ctx, func() { done.Close() })() // the command may have filled the pipe
	_, err = fmt.Fprintln(done, reply.code)
	return err
}

// readSent returns a regular file's content, or nothing if there is none or too much.
func readSent(folder *os.Root, name string) string {
	f, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, err := io.ReadAll(io.LimitReader(f, maxSigned+1))
	if err != nil || len(content) > maxSigned {
		return ""
	}
	return string(content)
}

func writeNew(folder *os.Root, name, content string) error {
	f, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	return errors.Join(err, f.Close())
}

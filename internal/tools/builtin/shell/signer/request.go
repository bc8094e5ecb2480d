package signer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// The actions that a stand-in can ask for.
const (
	actionSign       = "sign"
	actionVerify     = "verify"
	actionDefaultKey = "default-key"
)

// maxSigned bounds what is signed or verified: a commit, a tag or a push's certificate.
const maxSigned = 16 << 20

// A signRequest comes from inside the sandbox, so nothing in it is trusted.
type signRequest struct {
	action           string
	format           signFormat
	key              string // an id, or for ssh a file's path
	publicKey        string // the first line of that file, if the command can read it
	input, signature string
}

type signReply struct {
	code           int
	output, errors string
}

// publicKey matches an ssh public key: its type, and its data, which starts with the length of the type.
const publicKey = `(?:ssh|ecdsa|sk)-[\w@.-]+ AAAA[\w+/]+=*`

var (
	// gitObject matches the start of a commit, a tag and a push's certificate.
	gitObject     = regexp.MustCompile(`^(?:(?:tree|object) [0-9a-f]{40,64}|certificate version [\d.]+)\n`)
	publicKeyLine = regexp.MustCompile(`^` + publicKey + `(?:\s.*)?$`)
)

// answer reads a request's files and writes its answer beside them. The command can put
// anything there, so answer follows no link out of the folder, and opens nothing in a way that could block.
func (s *Signer) answer(ctx context.Context, request signRequest, name string) error {
	folder, err := s.exchange.OpenRoot(name + "/.")
	if err != nil {
		return fmt.Errorf("opening the request: %w", err)
	}
	defer folder.Close()
	done, err := folder.OpenFile("done", os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return fmt.Errorf("opening the pipe for the answer: %w", err)
	}
	defer done.Close()

	request.key = readSent(folder, "key")
	request.publicKey = strings.TrimSpace(readSent(folder, "public"))
	request.input = readSent(folder, "input")
	request.signature = readSent(folder, "signature")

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

// run has the person's program do what was asked, with arguments of our own making.
func (s *Signer) run(ctx context.Context, request signRequest) (signReply, error) {
	arguments, err := s.arguments(request)
	if err != nil {
		return signReply{}, err
	}
	files := map[string]string{"input": request.input, "signature": request.signature, "key.pub": request.publicKey + "\n"}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(s.privateDir(), name), []byte(content), 0o600); err != nil {
			return signReply{}, fmt.Errorf("handing the request on: %w", err)
		}
	}
	command := s.config.Sandbox
	command.Dir = s.privateDir()
	command.Output = io.Discard
	command.Args = append([]string{"/bin/sh", "-c", `exec "$@" <input >output 2>errors`, "sh"}, arguments...)
	code, err := sandbox.Run(ctx, command)
	if err != nil {
		return signReply{}, fmt.Errorf("starting %s: %w", arguments[0], err)
	}
	take := func(name string) string {
		path := filepath.Join(s.privateDir(), name)
		defer os.Remove(path)
		return rooted.SmallFile(path)
	}
	reply := signReply{code: code, output: take("output"), errors: take("errors")}
	if request.action == actionSign && request.format == formatSSH {
		reply.output = take("input.sig")
	}
	return reply, nil
}

// arguments returns the command line for a request, as git itself would have made it.
func (s *Signer) arguments(request signRequest) ([]string, error) {
	programs := s.config.Programs
	program, known := programs.own[request.format]
	switch {
	case request.action != actionVerify && !s.config.MaySign:
		return nil, errors.New("this line did not ask to sign; run it again with `credentials`")
	case request.action == actionDefaultKey && programs.keyCommand != "":
		return []string{"/bin/sh", "-c", programs.keyCommand}, nil
	case !known:
		return nil, fmt.Errorf("there is no program for signatures of the format %q", request.format)
	case !gitObject.MatchString(request.input):
		return nil, errors.New("only git's commits, tags and pushes are signed and verified")
	case request.action == actionVerify && request.format == formatOpenPGP:
		return []string{program, "--keyid-format=long", "--status-fd=1", "--verify", "signature", "-"}, nil
	case request.action == actionVerify && request.format == formatX509:
		return []string{program, "--status-fd=1", "--verify", "signature", "-"}, nil
	case request.action != actionSign:
		return nil, fmt.Errorf("%q is not something that git asks for", request.action)
	case request.format != formatSSH:
		return []string{program, "--status-fd=2", "-bsau", request.key}, nil
	}
	key := request.key
	if !filepath.IsAbs(key) || !slices.Contains(programs.keyFiles, key) {
		// Git puts a key:: literal in a temp file. An agent has to hold its private half.
		if !publicKeyLine.MatchString(request.publicKey) {
			return nil, fmt.Errorf("%s is neither a public key nor a key that git's settings name", strings.ToValidUTF8(key, ""))
		}
		key = filepath.Join(s.privateDir(), "key.pub")
	}
	return []string{program, "-Y", "sign", "-n", "git", "-f", key, filepath.Join(s.privateDir(), "input")}, nil
}

func (s *Signer) privateDir() string { return filepath.Join(s.folder, privateName) }

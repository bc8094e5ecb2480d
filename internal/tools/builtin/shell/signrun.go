package shell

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

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// The actions that a stand-in can ask for.
const actionSign, actionVerify, actionDefaultKey = "sign", "verify", "default-key"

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

var (
	// gitObject matches the start of a commit, a tag and a push's certificate.
	gitObject     = regexp.MustCompile(`^(?:(?:tree|object) [0-9a-f]{40,64}|certificate version [\d.]+)\n`)
	publicKeyLine = regexp.MustCompile(`^` + publicKey + `(?:\s.*)?$`)
)

// signingCommand prepares the running of the person's signing programs. They need keys, agents
// and a screen, wherever those are, so they get the rights of the level full: all but Remit itself.
func (r *rights) signingCommand(ctx context.Context, dir string) (sandbox.Command, error) {
	env := r.env
	env.Scope = placesOf(env.Scope)
	env.Level = policy.LevelFull
	env.Confined = false
	open := newRights(&call{env: env}, r.tier, r.scanner, r.inWorkspace)
	if err := open.build(ctx, "", nil); err != nil {
		return sandbox.Command{}, err
	}
	vars := r.inherited([]string{"USER", "LOGNAME", "LANG", "LC_*", "TZ", "XDG_CONFIG_HOME", "SSH_ASKPASS*"})
	vars["HOME"], vars["PATH"] = env.Scope.Home, r.git.signing.path
	r.addSigningVariables(vars)
	return sandbox.Command{
		Tier: r.tier, Helper: r.git.signing.shell.config.Helper, Policy: open.Policy, Dir: dir, Env: environ(vars), Output: io.Discard,
		Args: []string{"/bin/sh", "-c", `exec "$@" <input >output 2>errors`, "sh"},
	}, nil
}

// run has the person's program do what was asked, with arguments of our own making.
func (s *signer) run(ctx context.Context, request signRequest) (signReply, error) {
	arguments, err := s.arguments(request)
	if err != nil {
		return signReply{}, err
	}
	files := map[string]string{"input": request.input, "signature": request.signature, "key.pub": request.publicKey + "\n"}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(s.command.Dir, name), []byte(content), 0o600); err != nil {
			return signReply{}, fmt.Errorf("handing the request on: %w", err)
		}
	}
	command := s.command
	command.Args = slices.Concat(command.Args, arguments)
	code, err := sandbox.Run(ctx, command)
	if err != nil {
		return signReply{}, fmt.Errorf("starting %s: %w", arguments[0], err)
	}
	take := func(name string) string {
		path := filepath.Join(s.command.Dir, name)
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
func (s *signer) arguments(request signRequest) ([]string, error) {
	program, known := s.programs[request.format]
	switch {
	case request.action != actionVerify && !s.signs:
		return nil, errors.New("this line did not ask to sign; run it again with `credentials`")
	case request.action == actionDefaultKey && s.keyCommand != "":
		return []string{"/bin/sh", "-c", s.keyCommand}, nil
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
	if !filepath.IsAbs(key) || !slices.Contains(s.keyFiles, key) {
		// Git puts a key:: literal in a temp file. An agent has to hold its private half.
		if !publicKeyLine.MatchString(request.publicKey) {
			return nil, fmt.Errorf("%s is neither a public key nor a key that git's settings name", strings.ToValidUTF8(key, ""))
		}
		key = filepath.Join(s.command.Dir, "key.pub")
	}
	return []string{program, "-Y", "sign", "-n", "git", "-f", key, filepath.Join(s.command.Dir, "input")}, nil
}

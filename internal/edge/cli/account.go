package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"remit/internal/edge/wire"
)

func accountCommand() *cobra.Command {
	show := addJSON(&cobra.Command{Use: "show", Short: "Show who you are", Args: cobra.NoArgs, RunE: connected(showAccount)})
	set := addJSON(&cobra.Command{Use: "set", Short: "Change your name or address", Args: cobra.NoArgs})
	profile := profileFlags(set)
	set.MarkFlagsOneRequired("name", "email")
	set.RunE = connected(func(s session, _ []string) error {
		if _, err := send[wire.Person](s, http.MethodPatch, profile(), "/me"); err != nil {
			return err
		}
		return showAccount(s, nil)
	})
	password := &cobra.Command{
		Use: "password", Short: "Set your password, and sign your browsers out", Args: cobra.NoArgs,
		Long: "Set your password, and sign your browsers out. Without a terminal, it reads two lines: the present password, empty if there is none, and the new one.",
		RunE: connected(func(s session, _ []string) error {
			typed, err := s.readSecrets("Present password (empty if you have none)", "New password")
			if err == nil {
				err = tell(s, http.MethodPut, wire.PasswordChange{Current: typed[0], Password: typed[1]}, "/me/password")
			}
			return err
		}),
	}
	return group("account", "Your name, address and password", show, set, password)
}

func showAccount(s session, _ []string) error {
	me, err := get[wire.Actor](s, "/me")
	if err != nil {
		return err
	}
	return report(s.Command, me, addressed(me.Name, me.Email)+": "+me.Role)
}

// readSecrets reads a line for each prompt, unseen on a terminal. No secret is taken as an argument, which other users can list.
func (s session) readSecrets(prompts ...string) (secrets []string, err error) {
	lines := bufio.NewScanner(os.Stdin)
	for _, prompt := range prompts {
		var secret string
		switch {
		case isTerminal(os.Stdin):
			secret, err = readUnseen(prompt + ": ")
		case lines.Scan():
			secret = strings.TrimPrefix(lines.Text(), "\ufeff")
		default:
			err = cmp.Or(lines.Err(), fmt.Errorf("standard input has no line for “%s”", prompt))
		}
		if err != nil {
			return nil, err
		}
		secrets = append(secrets, secret)
	}
	return secrets, nil
}

// readUnseen is in raw mode, so that Ctrl-C ends the reading and leaves the terminal as it was.
func readUnseen(prompt string) (_ string, err error) {
	was, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, term.Restore(int(os.Stdin.Fd()), was)) }()
	secret, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "").ReadPassword(prompt)
	if errors.Is(err, io.EOF) {
		return "", errors.New("nothing was changed")
	}
	return secret, err
}

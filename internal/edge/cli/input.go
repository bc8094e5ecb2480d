package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"remit/internal/lib/text"
)

// readSecrets reads a line for each prompt, unseen on a terminal. No secret is taken as an argument, which other
// users can list.
func readSecrets(prompts ...string) ([]string, error) {
	read := readUnseen
	if !isTerminal(os.Stdin) {
		lines := bufio.NewScanner(os.Stdin)
		read = func(prompt string) (string, error) { return nextLine(lines, prompt) }
	}
	var secrets []string
	for _, prompt := range prompts {
		secret, err := read(prompt)
		if err != nil {
			return nil, err
		}
		secrets = append(secrets, secret)
	}
	return secrets, nil
}

func nextLine(lines *bufio.Scanner, prompt string) (string, error) {
	if lines.Scan() {
		return strings.TrimPrefix(lines.Text(), "\ufeff"), nil
	}
	if err := lines.Err(); err != nil {
		return "", fmt.Errorf("reading standard input: %w", err)
	}
	return "", fmt.Errorf("standard input has no line for “%s”", prompt)
}

// readUnseen reads in raw mode, so that Ctrl-C ends the reading and leaves the terminal as it was.
func readUnseen(prompt string) (_ string, err error) {
	was, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return "", fmt.Errorf("turning the terminal's echo off: %w", err)
	}
	defer func() { err = errors.Join(err, term.Restore(int(os.Stdin.Fd()), was)) }()

	terminal := struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}
	secret, err := term.NewTerminal(terminal, "").ReadPassword(prompt + ": ")
	if errors.Is(err, io.EOF) {
		return "", errors.New("nothing was changed")
	}
	return secret, err
}

// readHidden reads one secret: a line that a terminal does not show, or else all of the input.
func readHidden(cmd *cobra.Command, name string) (string, error) {
	if !isTerminal(os.Stdin) {
		return readDecoded(cmd.InOrStdin(), 4<<10)
	}
	cmd.PrintErr(name + ": ")
	defer cmd.PrintErrln()
	typed, err := term.ReadPassword(int(os.Stdin.Fd()))
	return string(typed), err
}

// readPassword is readHidden without the end of the line.
func readPassword(cmd *cobra.Command, name string) (string, error) {
	password, err := readHidden(cmd, name)
	if err != nil {
		return "", fmt.Errorf("reading the password: %w", err)
	}
	return strings.TrimRight(password, "\r\n"), nil
}

// readDecoded reads up to so many bytes of text, in any encoding that package text knows.
func readDecoded(r io.Reader, limit int64) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit))
	if err != nil {
		return "", err
	}
	return text.Decode(data)
}

// readUpTo reads the start of a file. Its errors name the file.
func readUpTo(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// fromInput returns a flag's value, or standard input for -.
func fromInput(value string) (string, error) {
	if value != "-" {
		return value, nil
	}
	const limit = 4 << 20
	data, err := io.ReadAll(io.LimitReader(os.Stdin, limit+1))
	if err != nil {
		return "", fmt.Errorf("reading standard input: %w", err)
	}
	if len(data) > limit {
		return "", fmt.Errorf("standard input holds more than %d MiB", limit>>20)
	}
	value, err = text.Decode(data)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(value), nil
}

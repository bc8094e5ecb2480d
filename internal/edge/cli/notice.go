package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/lib/text"
)

func noticesCommand() *cobra.Command {
	show := addJSON(&cobra.Command{Use: "show", Short: "Show where your notices go", Args: cobra.NoArgs, RunE: connected(showNotices)})
	set := &cobra.Command{Use: "set", Short: "Choose where your notices go", Args: cobra.NoArgs, RunE: connected(setNotices)}
	set.Flags().String("desktop", "", "`when` to notify this machine's desktop: off, external or all")
	set.Flags().String("ntfy", "", "the `URL` of an ntfy topic, or off")
	set.Flags().Bool("ask-token", false, "read the topic's access token from the input; an empty one removes it")
	set.Flags().String("mail", "", "`when` to send e-mail: off, lasting (failures, and cards that wait an hour or longer) or all")
	set.Flags().String("channel", "", "the `name` of a channel, or off")
	set.MarkFlagsOneRequired("desktop", "ntfy", "ask-token", "mail", "channel")
	oneOf(set, "mail", "off", "lasting", "all")
	oneOf(set, "desktop", "off", "external", "all")
	test := addJSON(&cobra.Command{Use: "test", Short: "Send a test notice", Args: cobra.NoArgs, RunE: connected(testNotices)})
	return group("notices", "How you hear of a waiting card or a failure", show, set, test)
}

func showNotices(s session, _ []string) error {
	n, err := get[wire.NoticeSettings](s, "/notices")
	if err != nil {
		return err
	}
	said := "Desktop  " + n.Desktop + "\nntfy     " + n.NtfyURL
	if n.NtfyURL == "" {
		said += "off"
	} else if n.HasToken {
		said += ", with a token"
	}
	if n.HasMail {
		said += "\nE-mail   " + n.Mail
	}
	if n.Channel != "" {
		said += "\nChannel  " + n.Channel
	}
	lines := []string{said}
	for _, a := range n.Alerts {
		lines = append(lines, clock(a.CreatedAt)+"  "+a.Text)
	}
	for _, o := range n.Failed {
		lines = append(lines, fmt.Sprintf("The last %s notice did not arrive: %s.", o.Way, o.Failure))
	}
	return report(s.Command, n, strings.Join(lines, "\n"))
}

func setNotices(s session, _ []string) error {
	var change wire.NoticeChange
	if flag := s.Flag("desktop"); flag.Changed {
		change.Desktop = new(flag.Value.String())
	}
	if flag := s.Flag("ntfy"); flag.Changed {
		change.NtfyURL = new(flag.Value.String())
		if *change.NtfyURL == "off" {
			*change.NtfyURL = ""
		}
	}
	if flag := s.Flag("mail"); flag.Changed {
		change.Mail = new(flag.Value.String())
	}
	if flag := s.Flag("channel"); flag.Changed {
		change.Channel = new(flag.Value.String())
		if *change.Channel == "off" {
			*change.Channel = ""
		}
	}
	if s.Flag("ask-token").Value.String() == "true" {
		token, err := readHidden(s.Command, "Token")
		if err != nil {
			return fmt.Errorf("reading the token: %w", err)
		}
		change.Token = &token
	}
	if err := tell(s, http.MethodPatch, change, "/notices"); err != nil {
		return err
	}
	return showNotices(s, nil)
}

// readHidden reads a secret from the input, without showing it on a terminal.
func readHidden(cmd *cobra.Command, name string) (string, error) {
	if isTerminal(os.Stdin) {
		cmd.PrintErr(name + ": ")
		defer cmd.PrintErrln()
		typed, err := term.ReadPassword(int(os.Stdin.Fd()))
		return string(typed), err
	}
	data, unread := io.ReadAll(io.LimitReader(cmd.InOrStdin(), 4<<10))
	token, err := text.Decode(data)
	return token, errors.Join(unread, err)
}

func testNotices(s session, _ []string) error {
	sent, err := post[wire.List[wire.NoticeOutcome]](s, "/notices/test")
	if err != nil {
		return err
	}
	err = table[wire.NoticeOutcome]{heading: "WAY\tOUTCOME", row: func(o wire.NoticeOutcome) []string {
		if o.Failure == "" {
			return []string{o.Way, "sent"}
		}
		return []string{o.Way, "failed: " + o.Failure}
	}}.print(s.Command, sent.Items)
	if err == nil && slices.ContainsFunc(sent.Items, func(o wire.NoticeOutcome) bool { return o.Failure != "" }) {
		return exit.Failed
	}
	return err
}

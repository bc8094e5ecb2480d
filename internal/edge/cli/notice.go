package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

func noticesCommand() *cobra.Command {
	show := addJSON(&cobra.Command{
		Use:   "show",
		Short: "Show where your notices go",
		Args:  cobra.NoArgs,
		RunE:  connected(showNotices),
	})
	set := &cobra.Command{Use: "set", Short: "Choose where your notices go", Args: cobra.NoArgs, RunE: connected(setNotices)}
	set.Flags().String("desktop", "", "`when` to notify this machine's desktop: off, external or all")
	set.Flags().String("ntfy", "", "the `URL` of an ntfy topic, or off")
	set.Flags().Bool("ask-token", false, "read the topic's access token from the input; an empty one removes it")
	set.Flags().String("mail", "",
		"`when` to send e-mail: off, lasting (failures, and cards that wait an hour or longer) or all")
	set.Flags().String("channel", "", "the `name` of a channel, or off")
	set.MarkFlagsOneRequired("desktop", "ntfy", "ask-token", "mail", "channel")
	oneOf(set, "mail", "off", "lasting", "all")
	oneOf(set, "desktop", "off", "external", "all")
	test := addJSON(&cobra.Command{
		Use:   "test",
		Short: "Send a test notice",
		Args:  cobra.NoArgs,
		RunE:  connected(testNotices),
	})
	return group("notices", "How you hear of a waiting card or a failure", show, set, test)
}

func showNotices(s session, _ []string) error {
	n, err := call(s, route.GetNotices, route.None{})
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
	change := wire.NoticeChange{
		Desktop: noticeFlag(s, "desktop"),
		Mail:    noticeFlag(s, "mail"),
		NtfyURL: emptyIfOff(noticeFlag(s, "ntfy")),
		Channel: emptyIfOff(noticeFlag(s, "channel")),
	}
	if flagOn(s.Command, "ask-token") {
		token, err := readHidden(s.Command, "Token")
		if err != nil {
			return fmt.Errorf("reading the token: %w", err)
		}
		change.Token = &token
	}
	if err := do(s, route.ChangeNotices, route.Body(change)); err != nil {
		return err
	}
	return showNotices(s, nil)
}

func noticeFlag(s session, name string) *string {
	return flagGiven(s.Command, name, s.Flag(name).Value.String())
}

// emptyIfOff translates the command line's "off" into the API's empty value.
func emptyIfOff(value *string) *string {
	if value != nil && *value == "off" {
		return new("")
	}
	return value
}

var outcomeTable = table[wire.NoticeOutcome]{
	heading: "WAY\tOUTCOME",
	row: func(o wire.NoticeOutcome) []string {
		if o.Failure == "" {
			return []string{o.Way, "sent"}
		}
		return []string{o.Way, "failed: " + o.Failure}
	},
}

func testNotices(s session, _ []string) error {
	sent, err := call(s, route.SendTestNotice, route.None{})
	if err != nil {
		return err
	}
	if err := outcomeTable.print(s.Command, sent.Items); err != nil {
		return err
	}
	if slices.ContainsFunc(sent.Items, func(o wire.NoticeOutcome) bool { return o.Failure != "" }) {
		return exit.Failed
	}
	return nil
}

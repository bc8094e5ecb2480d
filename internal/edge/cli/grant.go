package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/money"
	"remit/internal/lib/text"
)

func grantCommand() *cobra.Command {
	return group("grant", "Expiring limits on a conversation's tools and spending",
		listGrants(), issueGrant(), revokeGrant(), newCode(), bindCommand(), releaseGrant())
}

var grantIDs = completeFrom(
	func(s session) ([]wire.Grant, error) {
		return listPages(s, route.ListGrants, route.GrantFilter{}, maxCompletions)
	},
	func(g wire.Grant) string { return cobra.CompletionWithDesc(g.ID, g.State+" "+text.Line(g.Title)) },
)

var grantTable = table[wire.Grant]{
	heading: "ID\tSTATE\tUNTIL\tSPENT\tHELD\tLIMIT\tFOR\tTOOLS",
	empty:   "There are no such grants.",
	row: func(g wire.Grant) []string {
		limit := g.Limit + " " + g.Currency
		tools := text.Shorten(strings.Join(g.Tools, ","), 60)
		return []string{g.ID, g.State, clock(g.ExpiresAt), g.Spent, g.Held, limit, cmp.Or(g.Whose, g.Conversation), tools}
	},
}

func listGrants() *cobra.Command {
	var everyone bool
	cmd := addJSON(&cobra.Command{
		Use:   "list",
		Short: "List your grants, the latest first",
		Args:  cobra.NoArgs,
		RunE: connected(func(s session, _ []string) error {
			return printPages(s, grantTable, route.ListGrants, route.GrantFilter{Everyone: everyone}, noLimit)
		}),
	})
	cmd.Flags().BoolVar(&everyone, "everyone", false, "as an admin, list everyone's active grants instead")
	return cmd
}

func issueGrant() *cobra.Command {
	var g wire.NewGrant
	cmd := &cobra.Command{
		Use:   "issue --tools A,B --limit AMOUNT",
		Short: "Open a conversation with a grant on this workspace",
		Args:  cobra.NoArgs,
		Long: "Opens a conversation with a grant on this workspace. Whatever the grant leaves out is denied at every level.\n" +
			"Work in it with `remit run --conversation`, or give its code to an external agent.",
		Example: "  remit grant issue --tools read_file,search_files --limit 0.50 --for 1h\n" +
			"  remit grant issue --tools shell,read_file,edit_file --limit 5 --recipients origin",
		PreRunE: func(*cobra.Command, []string) error {
			g.Tools, g.Environments = trimmed(g.Tools), trimmed(g.Environments)
			if _, err := money.Parse(g.Limit); err != nil {
				return exit.Usage(fmt.Errorf("--limit: %w", err))
			}
			if life, err := time.ParseDuration(g.Duration); err != nil || life <= 0 {
				return exit.Usage(errors.New("--for must be a time such as 30m or 8h, up to 24h"))
			}
			return nil
		},
		RunE: connected(func(s session, _ []string) error { return issue(s, g) }),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&g.Tools, "tools", nil, "the `tools` that it permits; shell permits commands")
	flags.StringVar(&g.Limit, "limit", "", "the most that it may spend, as an `AMOUNT` in the organisation's currency")
	flags.StringVar(&g.Duration, "for", "8h", "how `long` it lasts, up to 24h")
	flags.StringSliceVar(&g.Environments, "env", []string{"dev"},
		"the `environments` of records and connectors: dev, preview, live")
	flags.StringSliceVar(&g.Recipients, "recipients", nil,
		"where it may publish: git remotes, `hosts`, e-mail addresses, or operations such as 'npm publish'")
	flags.BoolVar(&g.Outside, "outside", false, "permit folders outside the workspace")
	flags.StringVar(&g.Mode, "mode", "", "the conversation's `mode`: answer, plan, execute or coordinate")
	flags.StringVarP(&g.Conversation, "conversation", "c", "",
		"give it to the conversation with this `ID`, which has had none")
	flags.StringVar(&g.Carry, "carry", "", "take along the messages of the conversation with this `ID`")
	cmd.MarkFlagsMutuallyExclusive("conversation", "carry")
	cmd.MarkFlagsMutuallyExclusive("conversation", "mode")
	cobra.CheckErr(cmd.MarkFlagRequired("tools"))
	cobra.CheckErr(cmd.MarkFlagRequired("limit"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("tools", toolNames))
	oneOf(cmd, "env", "dev", "preview", "live")
	oneOf(cmd, "mode", modes...)
	return addWorkspace(addJSON(cmd))
}

// issue issues the grant with a code. Unless the grant names a conversation, it gets a new one in this folder.
func issue(s session, g wire.NewGrant) error {
	if g.Carry == "" && g.Conversation == "" {
		here, err := s.conversationHere(g.Mode)
		if err != nil {
			return err
		}
		g.NewConversation = here
	}
	g.BindCode = true
	issued, err := call(s, route.IssueGrant, route.Body(g))
	if err != nil {
		return err
	}
	return report(s.Command, issued, fmt.Sprintf(
		"id            %s\nconversation  %s\nbind_code     %s\n\nUntil %s, at the level %s, with %s %s for: %s.\n"+
			"Work in it with `remit run --conversation %[2]s`, or bind an external agent with `remit grant bind %[3]s`.",
		issued.ID, issued.Conversation, issued.BindCode, clock(issued.ExpiresAt), issued.Level, issued.Limit, issued.Currency,
		cmp.Or(strings.Join(issued.Tools, ", "), "no tool")))
}

var toolNames = completeFrom(
	func(s session) ([]wire.Tool, error) { return listAll(s, route.ListTools, route.Listing{}) },
	func(t wire.Tool) string { return t.Name },
)

func revokeGrant() *cobra.Command {
	return addJSON(&cobra.Command{
		Use:               "revoke ID",
		Short:             "End a grant now, and void its cards",
		Args:              takes("ID"),
		ValidArgsFunction: grantIDs,
		RunE: connected(func(s session, args []string) error {
			g, err := call(s, route.RevokeGrant, route.ID(args[0]))
			if err != nil {
				return err
			}
			return report(s.Command, g, "The grant is "+g.State+". Every new call under it is denied; what was done stays.")
		}),
	})
}

func newCode() *cobra.Command {
	var in wire.NewCode
	cmd := &cobra.Command{
		Use:               "code ID",
		Short:             "Print a new code that binds one external agent",
		Args:              takes("ID"),
		ValidArgsFunction: grantIDs,
		RunE: connected(func(s session, args []string) error {
			code, err := call(s, route.MakeBindCode, route.IDAndBody(args[0], &in))
			if err != nil {
				return err
			}
			return report(s.Command, code, code.BindCode)
		}),
	}
	cmd.Flags().StringVar(&in.Environment, "env", "", "only for this `environment` of the grant's")
	oneOf(cmd, "env", "dev", "preview", "live")
	return addJSON(cmd)
}

func releaseGrant() *cobra.Command {
	return &cobra.Command{
		Use:               "release ID",
		Short:             "Let the external agents of an ended grant work without one again",
		Args:              takes("ID"),
		ValidArgsFunction: grantIDs,
		RunE: connected(func(s session, args []string) error {
			return doAndSay(s, route.ReleaseGrant, route.ID(args[0]), "No agent is bound to it any more.")
		}),
	}
}

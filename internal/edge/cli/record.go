package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/edge/cli/client"
	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
)

func recordCommand() *cobra.Command {
	unpublish := addEnvironment("live", changeRecord("unpublish NAME", "Take a record out of live or preview", "Unpublished.", func(s session, r wire.Record, _ []string) (wire.Record, error) {
		return send[wire.Record, client.Nothing](s, http.MethodDelete, nil, "/records/%s/publications/%s", r.ID, environmentOf(s))
	}))
	remove := changeRecord("delete NAME", "Unpublish a record, and move it to the bin", "It is in the bin.", func(s session, r wire.Record, _ []string) (wire.Record, error) {
		return send[wire.Record, client.Nothing](s, http.MethodDelete, nil, "/records/%s", r.ID)
	})
	restore := changeRecord("restore NAME [VERSION]", "Make a version the draft, or take a record out of the bin", "Restored.", func(s session, r wire.Record, args []string) (wire.Record, error) {
		number, err := strconv.ParseInt(append(args, "0")[1], 10, 64)
		if err != nil {
			return r, exit.Usage(fmt.Errorf("%q is not the number of a version", args[1]))
		}
		return send[wire.Record](s, http.MethodPost, wire.Restore{Version: number}, "/records/%s/restore", r.ID)
	})
	restore.Args = cobra.RangeArgs(1, 2)
	return group("record", "List, publish and restore documents, tables and views",
		listRecords(""), exportCommand("show NAME", "Print a document, or a table as CSV"), historyCommand(), publishCommand(), unpublish, remove, restore)
}

func addEnvironment(usual string, cmd *cobra.Command) *cobra.Command {
	cmd.Flags().String("environment", usual, "dev, preview or live")
	oneOf(cmd, "environment", "dev", "preview", "live")
	return cmd
}

func environmentOf(s session) string { return s.Flags().Lookup("environment").Value.String() }

// findRecord takes a name in any case, or an id. It looks in the environment that is asked for first, and in the bin last.
func findRecord(s session, workspaceID, name string) (wire.Record, error) {
	env := "dev"
	if s.Flags().Lookup("environment") != nil {
		env = environmentOf(s)
	}
	for _, place := range slices.Compact([][2]string{{env, "false"}, {"dev", "false"}, {"dev", "true"}}) {
		all, err := get[wire.List[wire.Record]](s, "/workspaces/%s/records?environment=%s&binned=%s", workspaceID, place[0], place[1])
		if err != nil {
			return wire.Record{}, err
		}
		slices.SortFunc(all.Items, func(a, b wire.Record) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
		named := slices.DeleteFunc(all.Items, func(r wire.Record) bool { return r.ID != name && !strings.EqualFold(r.Name, strings.TrimSpace(name)) })
		if len(named) > 1 && place[0] != "dev" {
			return wire.Record{}, fmt.Errorf("%d records are named %q in %s; give an id, such as %s or %s", len(named), name, env, named[0].ID, named[1].ID)
		} else if len(named) > 0 {
			return named[0], nil
		}
	}
	return wire.Record{}, fmt.Errorf("this workspace has no record %q; `remit record list` shows what it has", name)
}

func onRecord(f func(s session, r wire.Record, args []string) error) func(*cobra.Command, []string) error {
	return inWorkspace(func(s session, id string, args []string) error {
		r, err := findRecord(s, id, args[0])
		if err != nil {
			return err
		}
		return f(s, r, args)
	})
}

func changeRecord(use, short, done string, f func(session, wire.Record, []string) (wire.Record, error)) *cobra.Command {
	return addWorkspace(addJSON(&cobra.Command{Use: use, Short: short, Args: takes("NAME"), RunE: onRecord(func(s session, r wire.Record, args []string) error {
		r, err := f(s, r, args)
		if err != nil {
			return err
		}
		return report(s.Command, r, done)
	})}))
}

func listRecords(kind string) *cobra.Command {
	cmd := addWorkspace(addJSON(&cobra.Command{
		Use: "list", Short: "List this workspace's " + cmp.Or(kind, "record") + "s", Args: cobra.NoArgs,
		RunE: inWorkspace(func(s session, id string, _ []string) error {
			all, err := get[wire.List[wire.Record]](s, "/workspaces/%s/records?binned=%s", id, strconv.FormatBool(flagOn(s, "bin")))
			if err != nil {
				return err
			}
			return table[wire.Record]{"NAME\tKIND\tSTATUS\tCHANGED\tLINK", "There are none.", func(r wire.Record) []string {
				if r.Status == "binned" && r.Link+r.PreviewLink != "" {
					r.Status = "binned, still published"
				}
				return []string{r.Name, r.Kind, r.Status, clock(r.UpdatedAt), cmp.Or(r.Link, r.PreviewLink)}
			}}.print(s.Command, slices.DeleteFunc(all.Items, func(r wire.Record) bool { return kind != "" && r.Kind != kind }))
		}),
	}))
	cmd.Flags().Bool("bin", false, "list those in the bin")
	return cmd
}

func exportCommand(use, short string) *cobra.Command {
	return addEnvironment("dev", addWorkspace(&cobra.Command{Use: use, Short: short, Args: takes("NAME"), RunE: onRecord(func(s session, r wire.Record, _ []string) error {
		return s.server.Download(s.ctx, route("/records/%s/export?environment=%s", r.ID, environmentOf(s)), s.OutOrStdout())
	})}))
}

func historyCommand() *cobra.Command {
	return addWorkspace(addJSON(&cobra.Command{
		Use: "history NAME", Short: "List a record's versions, the latest first", Args: takes("NAME"),
		RunE: onRecord(func(s session, r wire.Record, _ []string) error {
			all, err := pages[wire.RecordVersion](s, 0, route("/records/%s/versions?", r.ID))
			if err != nil {
				return err
			}
			return table[wire.RecordVersion]{"VERSION\tENVIRONMENT\tSAVED\tBY\tWHAT", "", func(v wire.RecordVersion) []string {
				return []string{fmt.Sprint(v.Number), v.Environment, clock(v.CreatedAt), map[bool]string{true: "AI, for "}[v.AI] + v.Author, v.Summary}
			}}.print(s.Command, all)
		}),
	}))
}

func publishCommand() *cobra.Command {
	var page int
	cmd := addEnvironment("live", addConfirm(&cobra.Command{
		Use: "publish NAME…", Short: "Show how drafts differ from live or preview, and publish them", Args: cobra.MinimumNArgs(1),
		RunE: inWorkspace(func(s session, id string, args []string) error {
			return reviewed(s, "Publish it?", "nothing was published", "Published. `remit record list` shows the links.", func(digest string) (wire.Review, error) {
				review, err := send[wire.Review](s, http.MethodPost, wire.Selection{Records: args, Environment: environmentOf(s), Page: page, Digest: digest}, "/workspaces/%s/publications", id)
				if last := len(review.Differences) - 1; review.Pages > 1 && !wantsJSON(s.Command) {
					review.Differences[last].Warnings = append(review.Differences[last].Warnings,
						fmt.Sprintf("This is only page %d of %d, and all of them are published. --page shows another.", page, review.Pages))
				}
				return review, err
			})
		}),
	}))
	cmd.Flags().IntVar(&page, "page", 1, "the page of a long difference to show")
	return cmd
}

func guestCommand() *cobra.Command {
	list := addWorkspace(addJSON(&cobra.Command{
		Use: "list", Short: "List this workspace's guests", Args: cobra.NoArgs,
		RunE: inWorkspace(func(s session, id string, _ []string) error {
			return table[wire.Guest]{"ID\tNAME\tSTATE\tUNTIL\tRECORDS", "No guest has been invited.", func(g wire.Guest) []string {
				return []string{g.ID, g.Name, g.State, clock(g.ExpiresAt), fmt.Sprint(len(g.Records))}
			}}.list(s, "/workspaces/%s/guests", id)
		}),
	}))
	var days int
	invite := addEnvironment("live", addWorkspace(addJSON(&cobra.Command{
		Use: "invite GUEST RECORD…", Short: "Print a link that lets a guest read published records", Args: cobra.MinimumNArgs(2),
		RunE: inWorkspace(func(s session, id string, args []string) error {
			g, err := send[wire.Guest](s, http.MethodPost, wire.NewGuest{Name: args[0], Records: args[1:], Environment: environmentOf(s), Days: days}, "/workspaces/%s/guests", id)
			if err != nil {
				return err
			}
			return report(s.Command, g, g.Link)
		}),
	})))
	invite.Flags().IntVar(&days, "days", 7, "how long the link works")
	revoke := &cobra.Command{
		Use: "revoke ID", Short: "End an invitation at once", Args: takes("ID"),
		RunE: connected(func(s session, args []string) error {
			return client.Do(s.ctx, s.server, http.MethodDelete, route("/guests/%s", args[0]))
		}),
	}
	return group("guest", "Let people without an account read records", list, invite, revoke)
}

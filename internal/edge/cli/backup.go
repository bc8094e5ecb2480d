package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/backup"
	"remit/internal/edge/cli/client"
	"remit/internal/edge/cli/exit"
	"remit/internal/lib/home"
	"remit/internal/lib/text"
)

// installation returns the data folder, and the database that the flag or the variable names.
func installation(cmd *cobra.Command) (backup.Installation, error) {
	if os.Getenv("REMIT_URL") != "" {
		const format = "`%s` works on the data folder, so run it on the server's machine, without REMIT_URL"
		return backup.Installation{}, exit.Usage(fmt.Errorf(format, cmd.CommandPath()))
	}
	h, err := home.Open()
	if err != nil {
		return backup.Installation{}, err
	}
	location, err := database(cmd.Flag("database").Value.String())
	if err != nil {
		return backup.Installation{}, err
	}
	if location == h.Database() {
		location = ""
	}
	return backup.Installation{Home: h, Database: location}, nil
}

// usedInstallation is installation that, if no database is named, takes that of the running server.
func usedInstallation(cmd *cobra.Command) (backup.Installation, error) {
	in, err := installation(cmd)
	if err != nil {
		return backup.Installation{}, err
	}
	if cmd.Flag("database").Changed || os.Getenv("REMIT_DATABASE") != "" {
		return in, nil
	}
	running, other := in.Home.OtherDatabase()
	if other && running == "" {
		return backup.Installation{}, exit.Usage(errors.New("the last server had a database of its own; name it with --database URL"))
	}
	in.Database = running
	return in, nil
}

func addUsedDatabase(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().String("database", "", "a postgres:// `URL` or an SQLite file (default $REMIT_DATABASE, or the server's)")
	return cmd
}

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the database, the snapshots and the key in one file",
		Args:  takes("FILE"),
		Long: "Saves the database, the snapshots and the key as they are at one moment, whether or not the server runs.\n" +
			"The workspaces' own folders are not in it. It replaces only a backup of this installation, and never with damaged data.",
		RunE: func(cmd *cobra.Command, args []string) error {
			from, err := usedInstallation(cmd)
			if err != nil {
				return err
			}
			if err := from.Write(cmd.Context(), args[0], cmd.Root().Version); err != nil {
				return err
			}
			cmd.PrintErrf("Saved %s. It holds the key to your secrets, so keep it outside every workspace.\n", text.Line(args[0]))
			return nil
		},
	}
	return addUsedDatabase(cmd)
}

func restoreCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Go back to a backup, or move to another machine or database",
		Args:  takes("FILE"),
		Long: "Checks the whole backup, and then puts it in the data folder. If that holds data, it asks first,\n" +
			"ends the server, and keeps the old data in a folder beside the new. Another database must be empty.",
		Example: "  remit restore monday.backup\n  remit restore monday.backup --database postgres://remit@db.internal/remit",
		RunE:    func(cmd *cobra.Command, args []string) error { return restore(cmd, args[0], yes) },
	}
	cmd.Flags().String("database", "",
		"an empty database: a postgres:// `URL` or an SQLite file (default $REMIT_DATABASE, or SQLite in REMIT_HOME)")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "replace the present data without asking")
	return cmd
}

// clearTheWay asks whether the present data may be set aside, unless yes is set, and ends its server.
func clearTheWay(cmd *cobra.Command, dir string, backTo time.Time, yes bool) error {
	if !yes {
		question := fmt.Sprintf("End the server, set the data in %s aside, and go back to %s?", text.Line(dir), clock(backTo))
		withoutServer := session{Command: cmd, ctx: cmd.Context()}
		if err := confirm(withoutServer, question, "nothing was restored, since "+dir+" holds data"); err != nil {
			return err
		}
	}
	if err := stopServer(cmd.Context()); err != nil && !errors.Is(err, client.ErrNoServer) {
		return err
	}
	return nil
}

func restore(cmd *cobra.Command, path string, yes bool) error {
	ctx := cmd.Context()
	to, err := installation(cmd)
	if err != nil {
		return err
	}
	file, err := backup.Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	if file.Damaged {
		cmd.PrintErrln("The data was damaged when this backup was taken. `remit doctor` will list the damage.")
	}

	err = to.Check(ctx, file)
	replace := errors.Is(err, backup.ErrHasData)
	if err != nil && !replace {
		return err
	}
	if replace {
		if err := clearTheWay(cmd, to.Home.Dir, file.TakenAt, yes); err != nil {
			return err
		}
	}

	aside, err := to.Restore(ctx, file, replace)
	if errors.Is(err, home.ErrOwned) {
		return fmt.Errorf("nothing was restored, since %w; stop every replica first", err)
	}
	if aside != "" {
		cmd.PrintErrf("The earlier data is in %s. Delete it once you need it no more.\n", text.Line(aside))
	}
	if err != nil {
		return err
	}
	start := "remit"
	if to.Database != "" {
		start = "remit serve --database URL"
	}
	cmd.PrintErrf("Restored the backup of %s. Start it with `%s`.\n", clock(file.TakenAt), start)
	return nil
}

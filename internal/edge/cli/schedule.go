package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/automation/schedule"
	"remit/internal/edge/cli/exit"
)

const maxPreview = 10_000

func scheduleCommand() *cobra.Command {
	var zone, after string
	var count int
	preview := &cobra.Command{
		Use:   "preview SPEC",
		Short: "Print a schedule's next runs",
		Args:  cobra.MinimumNArgs(1),
		Long:  "Prints a schedule's next runs. SPEC is daily 02:30, weekly mon 08:00, every 90m, or a cron line. It needs no server.",
		Example: "  remit schedule preview 'daily 02:30' --zone Europe/Berlin\n" +
			"  remit schedule preview '0 9 * * 1-5' --after 2027-03-26T12:00:00Z --count 5",
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := schedule.Parse(strings.Join(args, " "), zone)
			if err != nil {
				return exit.Usage(err)
			}
			if count < 1 || count > maxPreview {
				return exit.Usage(fmt.Errorf("--count must be from 1 to %d", maxPreview))
			}
			from, err := parseAfter(after, s.Zone())
			if err != nil {
				return exit.Usage(err)
			}
			var lines []string
			for _, at := range s.From(s.Next(from), count) {
				lines = append(lines, at.Format(time.RFC3339))
			}
			return report(cmd, lines, strings.Join(lines, "\n"))
		},
	}
	preview.Flags().StringVar(&zone, "zone", localZone(), "an IANA time `zone`")
	preview.Flags().StringVar(&after, "after", "",
		"count from this `TIME` and not from now; without an offset it is in the zone")
	preview.Flags().IntVar(&count, "count", 3, "how many runs")
	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "Try out schedules",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(addJSON(preview))
	return cmd
}

var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

// parseAfter reads the value of --after. Without one, it is now.
func parseAfter(typed string, zone *time.Location) (time.Time, error) {
	if typed == "" {
		return time.Now(), nil
	}
	typed = strings.Replace(strings.TrimSpace(typed), " ", "T", 1)
	for _, layout := range timeLayouts {
		if at, err := time.ParseInLocation(layout, typed, zone); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("--after must be a time such as 2027-03-28T01:00:00+01:00, or a date")
}

// localZone returns the name of this machine's time zone, or UTC where that has none.
func localZone() string {
	link, _ := os.Readlink("/etc/localtime") // without it, the zone is UTC
	name := cmp.Or(strings.TrimPrefix(os.Getenv("TZ"), ":"), link)
	if _, below, found := strings.Cut(name, "zoneinfo/"); found {
		name = below
	}
	if _, err := schedule.Parse("every 1m", name); err != nil {
		return "UTC"
	}
	return name
}

package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // for machines without a zone database

	cron "github.com/netresearch/go-cron"
)

const (
	maxSpec = 400
	forms   = "daily 08:00, weekly mon 08:00, every 90m, or a cron line of five fields"
)

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(strings.TrimSpace(name))
	if err != nil || strings.TrimSpace(name) == "" || zone == time.Local {
		return nil, fmt.Errorf("%.60q is not a time zone: write one such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

var (
	intervalPart = regexp.MustCompile(`^(\d{0,7})(weeks?|days?|hours?|minutes?|mins?|seconds?|[wdhms])`)
	units        = map[byte]time.Duration{'w': 7 * day, 'd': day, 'h': time.Hour, 'm': time.Minute, 's': time.Second}
	errInterval  = errors.New("an interval is from 1 minute to 366 days")
)

// interval reads "90m", "1h30m" or "2days".
func interval(typed string) (total time.Duration, words string, _ error) {
	for rest := typed; rest != "" || total == 0; {
		part := intervalPart.FindStringSubmatch(rest)
		// Only a unit that stands alone may lack its number, as in "every hour".
		if part == nil || (part[1] == "" && part[0] != typed) {
			return 0, "", fmt.Errorf("%q is not an interval: write every 90m, every 6h or every 2d", typed)
		}
		count, unit := 1, units[part[2][0]]
		if part[1] != "" {
			count, _ = strconv.Atoi(part[1]) // it is a few digits
		}
		rest = rest[len(part[0]):]
		if count > int((maxInterval-total)/unit) {
			return 0, "", errInterval
		}
		total += time.Duration(count) * unit
		if rest == "" && total < minInterval {
			return 0, "", errInterval
		}
	}
	for _, letter := range []byte("dhms") {
		if unit := units[letter]; total%unit == 0 {
			return total, fmt.Sprintf("every %d%c", total/unit, letter), nil
		}
	}
	return 0, "", errInterval
}

// daily returns the cron line for a time of day, and the schedule's usual wording.
func daily(clock string) (line, words string, err error) {
	at, err := timeOfDay(clock)
	if err != nil {
		return "", "", err
	}
	return at.Format(minuteAndHour) + " * * *", "daily " + at.Format("15:04"), nil
}

// minuteAndHour is the layout of a cron line's first two fields.
const minuteAndHour = "4 15"

// weekly is daily for a weekday and a time.
func weekly(typed []string) (line, words string, err error) {
	if len(typed) == 0 {
		return "", "", errWeekly
	}
	weekday, ok := weekdayOf(typed[0])
	if !ok {
		return "", "", errWeekly
	}
	at, err := timeOfDay(strings.Join(typed[1:], ""))
	if err != nil {
		return "", "", err
	}
	return at.Format(minuteAndHour) + " * * " + weekday, "weekly " + weekday + " " + at.Format("15:04"), nil
}

var errWeekly = errors.New("a weekly schedule names one weekday and a time, as in weekly mon 08:00")

// weekdayOf returns "mon" for anything from "mon" to "mondays".
func weekdayOf(word string) (string, bool) {
	for d := time.Sunday; d <= time.Saturday; d++ {
		name := strings.ToLower(d.String())
		if len(word) >= 3 && strings.HasPrefix(name+"s", word) {
			return name[:3], true
		}
	}
	return "", false
}

func timeOfDay(typed string) (time.Time, error) {
	for _, layout := range []string{"15:04", "3:04pm", "3pm"} {
		if at, err := time.Parse(layout, typed); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time of day: write one from 00:00 to 23:59", typed)
}

// As in every crontab, a line that names both days of the month and weekdays is due on either.
var cronParser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom)

var shorthand = regexp.MustCompile(`^@(hourly|daily|midnight|weekly|monthly|yearly|annually)$`)

func cronLine(line string) (cron.Schedule, error) {
	if len(strings.Fields(line)) != 5 && !shorthand.MatchString(line) {
		return nil, fmt.Errorf("%q is not a schedule: write %s", line, forms)
	}
	walls, err := cronParser.Parse("TZ=UTC " + line)
	if err != nil {
		return nil, fmt.Errorf("%q is not a cron line: %w", line, err)
	}
	if walls.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, fmt.Errorf("the cron line %q is never due", line)
	}
	return walls, nil
}

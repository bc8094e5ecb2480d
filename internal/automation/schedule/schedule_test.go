package schedule_test

import (
	"strings"
	"testing"
	"time"

	"remit/internal/automation/schedule"
)

func parse(t *testing.T, spec, zone string) schedule.Schedule {
	t.Helper()
	s, err := schedule.Parse(spec, zone)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestDueTimes(t *testing.T) {
	for _, c := range []struct{ name, spec, zone, after, want string }{
		{"Berlin skips", "daily 02:30", "Europe/Berlin", "2027-03-26T12:00:00Z",
			"2027-03-27T02:30:00+01:00 2027-03-28T03:30:00+02:00 2027-03-29T02:30:00+02:00"},
		{"Berlin repeats", "daily 02:30", "Europe/Berlin", "2027-10-30T12:00:00Z", "2027-10-31T02:30:00+02:00 2027-11-01T02:30:00+01:00"},
		{"from within the repeat", "daily 02:30", "Europe/Berlin", "2027-10-31T02:10:00+01:00", "2027-11-01T02:30:00+01:00"},
		{"from just after the gap", "daily 02:30", "Europe/Berlin", "2027-03-28T03:10:00+02:00", "2027-03-28T03:30:00+02:00"},
		{"08:00 stays 08:00", "weekly Sunday at 8am", "Europe/Berlin", "2027-03-20T00:00:00Z",
			"2027-03-21T08:00:00+01:00 2027-03-28T08:00:00+02:00"},
		{"Santiago skips midnight", "daily 00:30", "America/Santiago", "2026-09-05T12:00:00Z",
			"2026-09-06T01:30:00-03:00 2026-09-07T00:30:00-03:00"},
		{"Santiago repeats", "daily 23:30", "America/Santiago", "2026-04-04T12:00:00Z",
			"2026-04-04T23:30:00-03:00 2026-04-05T23:30:00-04:00"},
		{"Lord Howe skips half an hour", "daily 02:15", "Australia/Lord_Howe", "2026-10-03T00:00:00Z",
			"2026-10-04T02:45:00+11:00 2026-10-05T02:15:00+11:00"},
		{"Lord Howe repeats", "daily 01:45", "Australia/Lord_Howe", "2026-04-04T00:00:00Z",
			"2026-04-05T01:45:00+11:00 2026-04-06T01:45:00+10:30"},
		{"a shifted time is overtaken", "20,40 2 * * *", "Australia/Lord_Howe", "2026-10-03T00:00:00Z",
			"2026-10-04T02:40:00+11:00 2026-10-04T02:50:00+11:00 2026-10-05T02:20:00+11:00"},
		{"a shifted time meets another", "30 2,3 * * *", "Europe/Berlin", "2027-03-27T12:00:00Z",
			"2027-03-28T03:30:00+02:00 2027-03-29T02:30:00+02:00"},
		{"an interval ignores the clocks", "every 90m", "Europe/Berlin", "2027-03-28T01:00:00+01:00",
			"2027-03-28T03:30:00+02:00 2027-03-28T05:00:00+02:00"},
		{"a day or a weekday", "0 9 13 * FRI", "UTC", "2027-01-07T00:00:00Z",
			"2027-01-08T09:00:00Z 2027-01-13T09:00:00Z 2027-01-15T09:00:00Z"},
		{"Sunday as 7", "0 9 * * 7", "UTC", "2027-01-07T00:00:00Z", "2027-01-10T09:00:00Z"},
		{"leap days", "0 0 29 2 *", "UTC", "2027-01-01T00:00:00Z", "2028-02-29T00:00:00Z 2032-02-29T00:00:00Z"},
		{"a shorthand", "@monthly", "Asia/Kolkata", "2027-01-07T00:00:00Z", "2027-02-01T00:00:00+05:30"},
	} {
		after, err := time.Parse(time.RFC3339, c.after)
		if err != nil {
			t.Fatal(err)
		}
		s := parse(t, c.spec, c.zone)
		var got []string
		for _, at := range s.From(s.Next(after), len(strings.Fields(c.want))) {
			got = append(got, at.Format(time.RFC3339))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestEveryTimeOfDayIsDueOnceOnEachDayOfAYear(t *testing.T) {
	for _, zone := range []string{"Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"} {
		for minutes := 0; minutes < 24*60; minutes += 15 {
			clock := time.Time{}.Add(time.Duration(minutes) * time.Minute).Format("15:04")
			s := parse(t, "daily "+clock, zone)
			first, shifted := time.Date(2027, 1, 1, 0, 0, 0, 0, s.Zone()), 0
			for i, at := range s.From(s.Next(first.Add(-time.Second)), 365) {
				if at.YearDay() != i+1 {
					t.Fatalf("daily %s in %s: run %d is at %s", clock, zone, i+1, at)
				}
				if at.Format("15:04") != clock {
					shifted++
				}
			}
			if shifted > 1 {
				t.Errorf("daily %s in %s is shifted %d times", clock, zone, shifted)
			}
		}
	}
}

func TestSchedulesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		" Daily  8:00 ": "daily 08:00", "daily at 2:30 PM": "daily 14:30", "weekly on Mondays 08:00": "weekly mon 08:00",
		"every minute": "every 1m", "every 1h 30m": "every 90m", "every 2 days": "every 2d",
		"every 366d": "every 366d", "every 90s": "every 90s",
		"0  8 * *\tMON-FRI": "0 8 * * mon-fri",
	} {
		if got := parse(t, typed, "UTC").String(); got != want || parse(t, got, "UTC").String() != got {
			t.Errorf("%q is read as %q, want %q", typed, got, want)
		}
	}
	for typed, want := range map[string]string{
		"": "empty", "every 59s": "from 1 minute", "every 0m": "from 1 minute", "every 367d": "366 days",
		"every 9999999w": "366 days", "every 366d1m": "366 days",
		"every": "not an interval", "every 1.5h": "not an interval", "every 2 months": "not an interval", "every 5": "not an interval",
		"daily": "time of day", "daily 24:00": "time of day", "weekly 08:00": "weekday", "weekly mon,tue 08:00": "one weekday",
		"* * * *": "not a schedule", "* * * * * *": "not a schedule", "@every 1s": "not a schedule",
		"61 * * * *": "not a cron line", "0 0 30 2 *": "never due",
	} {
		if _, err := schedule.Parse(typed, "UTC"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", typed, err, want)
		}
	}
	for _, zone := range []string{"", "Local", "Europe/Nowhere"} {
		if _, err := schedule.Parse("daily 08:00", zone); err == nil {
			t.Errorf("%q is taken as a zone", zone)
		}
	}
}

func TestBackOff(t *testing.T) {
	const m, h, d = time.Minute, time.Hour, 24 * time.Hour
	for _, c := range []struct {
		spec               string
		failures           int
		doubled, throttled time.Duration
	}{
		{"every 1m", 0, m, m}, {"every 1m", 1, 2 * m, m}, {"every 1m", 4, 16 * m, m}, {"every 1m", 5, 32 * m, d},
		{"every 1m", 6, 64 * m, d}, {"every 1m", 1000, 64 * m, d}, {"every 1h", 4, 16 * h, h}, {"every 1h", 5, d, d},
		{"every 2d", 9, 2 * d, 2 * d}, {"every 366d", 9, 366 * d, 366 * d}, {"daily 08:00", 9, 0, 0}, {"* * * * *", 9, 0, 0},
	} {
		s := parse(t, c.spec, "UTC")
		if doubled, throttled := s.Doubled(c.failures), s.Throttled(c.failures); doubled != c.doubled || throttled != c.throttled {
			t.Errorf("%s after %d failures waits %s and %s, want %s and %s", c.spec, c.failures, doubled, throttled, c.doubled, c.throttled)
		}
	}
}

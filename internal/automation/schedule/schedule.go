// Package schedule says when something is due. It is pure: the caller brings the time.
package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// The bounds of an interval.
const (
	minInterval = time.Minute
	maxInterval = 366 * day
)

const day = 24 * time.Hour

// A Schedule is an interval, or times on a zone's clocks.
type Schedule struct {
	// Interval is 0 unless the schedule is one.
	Interval time.Duration

	words string
	walls cron.Schedule // gives what the clocks show, as times in UTC
	zone  *time.Location
}

// String returns the schedule as Parse reads it, without its zone.
func (s Schedule) String() string { return s.words }

// Next returns the first due time after that one. A time that the clocks skip is
// due once, later by the gap; one that they repeat is due the first time.
func (s Schedule) Next(after time.Time) (next time.Time) {
	if s.Interval > 0 {
		return after.Add(s.Interval).In(s.zone)
	}
	// Just after a gap, a time from within it may still be to come.
	wall := after.UTC().Add(min(s.offset(after), s.offset(after.Add(-day))))
	for wall = s.walls.Next(wall); !wall.IsZero(); wall = s.walls.Next(wall) {
		at, shifted := s.instant(wall)
		if !at.After(after) {
			continue
		}
		if next.IsZero() || at.Before(next) {
			next = at
		}
		if !shifted { // a shifted time can be overtaken by a later one on the clock
			break
		}
	}
	return next.In(s.zone)
}

// First returns the first due time of a schedule that is set up now. An interval starts at once.
func (s Schedule) First(now time.Time) time.Time {
	if s.Interval > 0 {
		return now.In(s.zone)
	}
	return s.Next(now)
}

// From returns that many due times, starting with the given one.
func (s Schedule) From(first time.Time, count int) (times []time.Time) {
	for at := first.In(s.zone); len(times) < count && !at.IsZero(); at = s.Next(at) {
		times = append(times, at)
	}
	return times
}

func (s Schedule) offset(at time.Time) time.Duration {
	_, seconds := at.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// instant returns when the clocks first show a time or, if they skip it, when they would have.
func (s Schedule) instant(wall time.Time) (_ time.Time, shifted bool) {
	before, after := s.offset(wall.Add(-day)), s.offset(wall.Add(day))
	for _, offset := range []time.Duration{before, after} {
		if at := wall.Add(-offset); s.offset(at) == offset {
			return at, false
		}
	}
	return wall.Add(-before), true
}

// Parse reads "daily 02:30", "weekly mon 08:00", "every 90m" or a cron line, for an IANA time zone.
func Parse(spec, zone string) (Schedule, error) {
	location, err := loadZone(zone)
	if err != nil {
		return Schedule{}, err
	}
	if len(spec) > maxSpec {
		return Schedule{}, fmt.Errorf("a schedule holds at most %d characters", maxSpec)
	}
	words := slices.DeleteFunc(strings.Fields(strings.ToLower(spec)), func(word string) bool { return word == "at" || word == "on" })
	if len(words) == 0 {
		return Schedule{}, errors.New("the schedule is empty: write " + forms)
	}

	s := Schedule{zone: location}
	var line string // of cron, which all but an interval are turned into
	switch words[0] {
	case "every":
		s.Interval, s.words, err = interval(strings.Join(words[1:], ""))
	case "daily":
		line, s.words, err = daily(strings.Join(words[1:], ""))
	case "weekly":
		line, s.words, err = weekly(words[1:])
	default:
		line = strings.Join(words, " ")
		s.words = line
	}
	if err != nil {
		return Schedule{}, err
	}
	if s.Interval > 0 {
		return s, nil
	}
	s.walls, err = cronLine(line)
	if err != nil {
		return Schedule{}, err
	}
	return s, nil
}

// Zone returns the zone whose clocks the schedule follows.
func (s Schedule) Zone() *time.Location { return s.zone }

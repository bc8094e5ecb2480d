package triggers

import (
	"cmp"
	"strings"

	"github.com/a-h/templ"

	"remit/internal/automation/trigger"
	"remit/internal/edge/web/ui"
)

// A timing is a schedule as the form's fields hold it.
type timing struct{ Repeat, Weekday, Time, Count, Unit, Cron string }

// What the menus of a trigger's form offer.
var (
	repeats = []ui.Option{
		{Value: "daily", Label: "Daily"},
		{Value: "weekly", Label: "Weekly"},
		{Value: "every", Label: "At an interval"},
		{Value: "cron", Label: "By a cron line"},
	}
	weekdays = []ui.Option{
		{Value: "mon", Label: "Monday"},
		{Value: "tue", Label: "Tuesday"},
		{Value: "wed", Label: "Wednesday"},
		{Value: "thu", Label: "Thursday"},
		{Value: "fri", Label: "Friday"},
		{Value: "sat", Label: "Saturday"},
		{Value: "sun", Label: "Sunday"},
	}
	units = []ui.Option{
		{Value: "s", Label: "seconds"},
		{Value: "m", Label: "minutes"},
		{Value: "h", Label: "hours"},
		{Value: "d", Label: "days"},
	}
	encryptions = []ui.Option{
		{Value: "tls", Label: "TLS"},
		{Value: "starttls", Label: "STARTTLS"},
		{Value: "none", Label: "None"},
	}
)

// offeredUnits has seconds only for a schedule that counts in them already.
func (t timing) offeredUnits() []ui.Option {
	if t.Unit == "s" {
		return units
	}
	return units[1:]
}

// timingOf splits a valid schedule into the form's fields. Those that it does not use get their defaults.
func timingOf(spec string) timing {
	t := timing{Repeat: "cron", Weekday: "mon", Time: "08:00", Count: "1", Unit: "h", Cron: "0 8 * * 1-5"}
	words := strings.Fields(spec)
	switch words[0] {
	case "daily":
		t.Repeat, t.Time = words[0], words[1]
	case "weekly":
		t.Repeat, t.Weekday, t.Time = words[0], words[1], words[2]
	case "every":
		last := len(words[1]) - 1
		t.Repeat, t.Count, t.Unit = words[0], words[1][:last], words[1][last:]
	default:
		t.Cron = spec
	}
	return t
}

// ReadTiming reads the fields that a schedule's outlook depends on.
func ReadTiming(r ui.Request) trigger.Setup {
	s := trigger.Setup{Schedule: r.FormValue("cron"), Zone: r.FormValue("zone"), OnAsk: trigger.Fail}
	switch r.FormValue("repeat") {
	case "daily":
		s.Schedule = "daily " + r.FormValue("time")
	case "weekly":
		s.Schedule = "weekly " + r.FormValue("weekday") + " " + r.FormValue("time")
	case "every":
		s.Schedule = "every " + cmp.Or(r.FormValue("count"), "0") + r.FormValue("unit")
	}
	if choice := r.FormValue("on_ask"); choice != trigger.Fail {
		s.OnAsk, s.HoldFor = trigger.Hold, choice
	}
	return s
}

// outlook answers the form's script with the next runs of the schedule that is being typed.
func (p formPages) outlook(r ui.Request) error {
	o, err := p.triggers.Foresee(ReadTiming(r), 3)
	if err != nil {
		return err
	}
	templ.Handler(Outlook(o)).ServeHTTP(r.Writer, r.Request)
	return nil
}

// Footprint measures how soon the server is ready, and what it holds and uses while nothing happens. It needs Linux.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"remit/bench/rig"
)

const (
	starts = 9
	// settling is how long the work that follows a start may take.
	settling = 5 * time.Second
)

var idle = flag.Duration("idle", 90*time.Second, "how long the server idles while its processor time is counted")

func main() { rig.Main(measure) }

func measure(scratch string) error {
	program, err := rig.Program(scratch)
	if err != nil {
		return err
	}
	var first, later []time.Duration
	var user rig.User
	for i := range starts {
		user = rig.User{Program: program, Home: filepath.Join(scratch, fmt.Sprint(i))}
		for _, times := range []*[]time.Duration{&first, &later} {
			s, err := user.Serve()
			if err != nil {
				return err
			}
			*times = append(*times, s.Ready)
			s.Kill()
		}
	}
	s, err := user.Serve()
	if err != nil {
		return err
	}
	defer s.Kill()
	time.Sleep(settling)
	before, err := s.ProcessorTime()
	if err != nil {
		return err
	}
	time.Sleep(*idle)
	after, err := s.ProcessorTime()
	if err != nil {
		return err
	}
	percent := 100 * (after - before).Seconds() / idle.Seconds()

	info, err := os.Stat(program)
	if err != nil {
		return err
	}
	ready := func(what string, times []time.Duration) {
		rig.Row("%s | %s | %s", what, rig.Millis(rig.Median(times)), rig.Target("Under 300 ms", rig.Median(times) < 300*time.Millisecond))
	}
	megabytes := func(name string) float64 { return float64(s.Figure("status", name)) / 1e6 }
	rig.Table("What", "Result", "Target")
	ready("Ready, with a new data folder", first)
	ready("Ready, at a later start", later)
	rig.Row("Processor time over %v of idling | %.2f%% of a core | %s", *idle, percent, rig.Target("Under 0.3%", percent < 0.3))
	rig.Row("Resident memory then | %.1f MB | ", megabytes("VmRSS"))
	rig.Row("Its own memory then, without the pages of the program's file | %.1f MB | ", megabytes("RssAnon"))
	rig.Row("The peak, during its start | %.1f MB | ", megabytes("VmHWM"))
	rig.Row("The program's file | %.0f MB | ", float64(info.Size())/1e6)
	return nil
}

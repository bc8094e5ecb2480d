//go:build unix

// Command schedule measures what idle schedules cost, and how soon many that fall due together start.
//
//	go run ./bench/schedule [-idle 10000] [-due 1000] [-database URL]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"remit/bench/rig"
	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/automation/trigger"
	"remit/internal/lib/home"
	"remit/internal/lib/sandbox"
	"remit/internal/server"
)

var (
	idle     = flag.Int("idle", 10_000, "how many schedules wait")
	due      = flag.Int("due", 1000, "how many of them fall due together")
	watch    = flag.Duration("for", 20*time.Second, "how long the idle server is watched")
	database = flag.String("database", "", "an empty PostgreSQL database, and not SQLite")
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

func main() {
	sandbox.Main()
	rig.Main(func(scratch string) error { return measure(context.Background(), scratch) })
}

func measure(ctx context.Context, dir string) (err error) {
	data, err := home.At(filepath.Join(dir, ".remit"))
	if err != nil {
		return err
	}
	var clock atomic.Int64 // it stands still until the schedules are to fall due
	clock.Store(noon.Unix())
	// Each run ends at its first step, which finds no provider of that name. No model is part of the figures.
	s, err := server.Start(ctx, server.Config{
		Home: data, UserHome: dir, Addr: "127.0.0.1:0", Database: *database,
		Providers: provider.Config{Environment: provider.Environment{"model": "nobody/none"}},
		Clock:     func() time.Time { return time.Unix(clock.Load(), 0) },
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	if err := fill(ctx, s); err != nil {
		return err
	}
	rig.Table("What", "On the clock", "CPU")
	rig.Row("The idle server, with %d tasks | | %.2f%% of a core", *idle, share())

	clock.Store(noon.Add(time.Hour).Unix())
	began, before := time.Now(), used()
	if err := s.Parts.Triggers.Tick(ctx); err != nil { // the server sleeps, and cannot know that this clock has jumped
		return err
	}
	for _, stage := range []struct{ name, query string }{
		{"have their turn", "SELECT count(*) FROM firings WHERE run_id <> ''"},
		{"have begun their first attempt", "SELECT count(*) FROM firings WHERE attempts > 0"},
	} {
		if err := awaitDue(ctx, s, stage.query); err != nil {
			return fmt.Errorf("waiting until they %s: %w", stage.name, err)
		}
		rig.Row("Until %d that fall due together %s | %.1f s | %.1f s",
			*due, stage.name, time.Since(began).Seconds(), (used() - before).Seconds())
	}
	return nil
}

// awaitDue returns once the query counts all the schedules that are due.
func awaitDue(ctx context.Context, s *server.Server, query string) error {
	deadline := time.Now().Add(5 * time.Minute)
	for {
		var count int
		if err := s.DB.Read.QueryRowContext(ctx, query).Scan(&count); err != nil {
			return err
		}
		if count >= *due {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("only %d do", count)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// fill adds the tasks, as the API does.
func fill(ctx context.Context, s *server.Server) error {
	who, err := s.Parts.Org.Authenticate(ctx, s.Token)
	if err != nil {
		return err
	}
	w, err := s.Parts.Workspaces.Manage(ctx, who, "Bench")
	if err != nil {
		return err
	}
	if err := s.Parts.Workspaces.ConfigureOrg(ctx, who, org.Change{ActiveTasks: idle}); err != nil {
		return err
	}
	var next atomic.Int64
	var adders sync.WaitGroup
	errs := make([]error, 16)
	for a := range errs {
		adders.Go(func() {
			for i := int(next.Add(1)); i <= *idle && errs[a] == nil; i = int(next.Add(1)) {
				setup := trigger.Setup{
					Name:        fmt.Sprint("Task ", i),
					Prompt:      "Report.",
					Schedule:    "daily 20:00",
					Zone:        "Europe/Berlin",
					WorkspaceID: w.ID,
				}
				if i <= *due {
					setup.Schedule = "daily 14:00"
				}
				_, errs[a] = s.Parts.Triggers.Save(ctx, who, "", trigger.Draft{Setup: setup})
			}
		})
	}
	adders.Wait()
	return errors.Join(errs...)
}

// share returns the percentage of a core that the whole server uses while nothing happens.
func share() float64 {
	time.Sleep(2 * time.Second)
	before := used()
	time.Sleep(*watch)
	return 100 * float64(used()-before) / float64(*watch)
}

func used() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Scale times every page on a large database beside a small one, in turns.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/bench/rig"
	"remit/internal/account/provider"
	"remit/internal/backup"
	"remit/internal/lib/home"
	"remit/internal/lib/sandbox"
	"remit/internal/server"
)

var (
	entries       = flag.Int("entries", 1_000_000, "audit entries in the large database")
	conversations = flag.Int("conversations", 10_000, "conversations in it")
	rounds        = flag.Int("rounds", 21, "how often each page is opened on each side")
	every         = flag.Bool("every", false, "list every page, and not only the worst")
	smallDatabase = flag.String("small", "", "an empty PostgreSQL database for the small side, and not SQLite")
	largeDatabase = flag.String("large", "", "the same for the large side")
)

func main() {
	sandbox.Main()
	rig.Main(func(scratch string) error { return measure(context.Background(), scratch) })
}

// A side is one installation.
type side struct {
	backup.Installation
	rig.Client
	server *server.Server
}

func newSide(dir, database string) (*side, error) {
	data, err := home.At(dir)
	if err != nil {
		return nil, err
	}
	return &side{Installation: backup.Installation{Home: data, Database: database}}, nil
}

func (s *side) start(ctx context.Context, modelURL string) error {
	started, err := server.Start(ctx, server.Config{
		Home: s.Home, Database: s.Database, UserHome: filepath.Dir(s.Home.Dir), Addr: "127.0.0.1:0",
		Providers: provider.Config{Environment: provider.Environment{"model": "openai/scripted", "openai_base_url": modelURL}},
	})
	if err != nil {
		return fmt.Errorf("starting the server: %w", err)
	}
	s.server = started
	s.Client = rig.Client{URL: started.URL, Token: started.Token}
	return nil
}

func (s *side) restore(ctx context.Context, path string) error {
	file, err := backup.Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = s.Restore(ctx, file, false)
	return err
}

func measure(ctx context.Context, scratch string) (err error) {
	model, tools := scriptedModel(), toolServer()
	defer model.Close()
	defer tools.Close()
	small, err := newSide(filepath.Join(scratch, ".small"), *smallDatabase)
	if err != nil {
		return err
	}
	if err := small.start(ctx, model.URL); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, small.server.Close()) }()
	if err := small.furnish(filepath.Join(scratch, "project"), tools.URL); err != nil {
		return fmt.Errorf("furnishing the small side: %w", err)
	}

	saved := filepath.Join(scratch, "backup")
	large, err := small.agedCopy(ctx, saved, filepath.Join(scratch, ".large"))
	if err != nil {
		return fmt.Errorf("making the large side: %w", err)
	}
	if err := large.start(ctx, model.URL); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, large.server.Close()) }()

	if err := compare(ctx, small, large); err != nil {
		return err
	}
	return large.timeBackup(ctx, saved)
}

// agedCopy makes an installation in dir from a backup of this one, and gives it a year's past.
func (s *side) agedCopy(ctx context.Context, backupFile, dir string) (*side, error) {
	if err := s.Write(ctx, backupFile, "bench"); err != nil {
		return nil, err
	}
	aged, err := newSide(dir, *largeDatabase)
	if err != nil {
		return nil, err
	}
	if err := aged.restore(ctx, backupFile); err != nil {
		return nil, err
	}
	if err := aged.age(ctx); err != nil {
		return nil, err
	}
	return aged, nil
}

func (s *side) timeBackup(ctx context.Context, path string) error {
	began := time.Now()
	err := s.Write(ctx, path, "bench")
	if damaged, ok := errors.AsType[*backup.DamageError](err); ok { // the copied log's chain is broken
		path, err = damaged.Salvage, damaged.Unsaved
	}
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	fmt.Printf("\nA backup of the large one takes %.0f s, and has %d MB. ", time.Since(began).Seconds(), info.Size()/1e6)
	fmt.Println("That leaves out checking the audit log's chain, which the copies break.")
	return nil
}

type timing struct {
	page         page
	small, large time.Duration
}

func (t timing) ratio() float64 { return float64(t.large) / float64(t.small) }

func (t timing) print() {
	name := t.page.name
	if strings.HasPrefix(name, "/") {
		name = "`" + name + "`"
	}
	rig.Row("%s | %s | %s | %.1f", name, rig.Millis(t.small), rig.Millis(t.large), t.ratio())
}

// timeOf opens a page on each side in turn. A slow page gets fewer rounds, but at least three.
func timeOf(p page, sides ...*side) (timing, error) {
	var times [2][]time.Duration
	began := time.Now()
	for round := range *rounds {
		if round >= 3 && time.Since(began) >= 2*time.Second {
			break
		}
		for i, s := range sides {
			took, err := s.TimePage(p.address)
			if err != nil {
				return timing{}, err
			}
			times[i] = append(times[i], took)
		}
	}
	return timing{p, rig.Median(times[0]), rig.Median(times[1])}, nil
}

func compare(ctx context.Context, small, large *side) error {
	pages, err := small.pages()
	if err != nil {
		return err
	}
	var all []timing
	over := 0
	for _, p := range pages {
		t, err := timeOf(p, small, large)
		if err != nil {
			return err
		}
		all = append(all, t)
		if t.ratio() > 2 {
			over++
		}
	}
	slices.SortFunc(all, func(a, b timing) int { return cmp.Compare(b.ratio(), a.ratio()) })
	var sizes []string
	for _, s := range []*side{small, large} {
		var entries, conversations int
		row := s.server.DB.Read.QueryRowContext(ctx, "SELECT (SELECT count(*) FROM audit_entries), (SELECT count(*) FROM conversations)")
		if err := row.Scan(&entries, &conversations); err != nil {
			return fmt.Errorf("counting the rows: %w", err)
		}
		sizes = append(sizes, fmt.Sprintf("%d audit entries and %d conversations", entries, conversations))
	}
	fmt.Printf("With %s, against %s, %d of %d pages answer within twice their time. %s. These slow down most:\n",
		sizes[1], sizes[0], len(all)-over, len(all), rig.Target("The target is all", over == 0))
	rig.Table("Page", "Small", "Large", "Ratio")
	for i, t := range all {
		if *every || i < over+3 {
			t.print()
		}
	}
	fmt.Println("\nThese follow once their page is shown, and take as long as what they read:")
	rig.Table("Part", "Small", "Large", "Ratio")
	parts := []page{
		{"What if: the past week", "/audit/what-if?further=1"},
		{"A search: 50,000 entries", "/audit?text=nowhere&further=1"},
	}
	for _, p := range parts {
		t, err := timeOf(p, small, large)
		if err != nil {
			return err
		}
		t.print()
	}
	return nil
}

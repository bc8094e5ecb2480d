// Remit lets AI agents work on people's files, inside limits that a person set.
package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime/debug"

	"remit/internal/account/provider"
	"remit/internal/edge/cli"
	"remit/internal/lib/sandbox"
	"remit/internal/server"
)

func main() {
	sandbox.Main()
	os.Exit(cli.Main(version(), serve))
}

// release is set by scripts/release.
var release string

// version is the release's, or else the one that the Go toolchain recorded, from a tag or a commit.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// serve runs a server until it is stopped. A replica that the others have given up for dead starts again as a new one.
func serve(ctx context.Context, o cli.ServeOptions, ready func(url string) error) error {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	if err := sandbox.Protect(); err != nil {
		return err
	}
	for {
		err := serveOnce(ctx, o, ready)
		if !errors.Is(err, server.ErrFenced) || ctx.Err() != nil {
			return err
		}
		slog.WarnContext(ctx, "starting again as a new replica", "cause", server.ErrFenced)
		ready = func(string) error { return nil } // the person has been told once
	}
}

func serveOnce(ctx context.Context, o cli.ServeOptions, ready func(url string) error) error {
	s, err := server.Start(ctx, server.Config{
		Home: o.Home, Addr: o.Addr, Database: o.Database, PublicURL: o.PublicURL, Version: version(),
		Providers: provider.Config{
			Environment: provider.ReadEnvironment(os.Getenv), Catalogue: os.Getenv("REMIT_CATALOGUE"), Ollama: provider.UsualOllama,
		},
		Tier: sandbox.Tier(os.Getenv("REMIT_SANDBOX")), Workspaces: os.Getenv("REMIT_WORKSPACES"),
	})
	if err != nil {
		return err
	}
	if box := s.Parts.System.Sandbox; len(box.Skipped) > 0 || box.Tier == sandbox.None {
		slog.WarnContext(ctx, "the strongest sandbox is not in use; `remit doctor` says what that leaves open", "tier", box.Tier)
	}
	if s.DB.NeedsNoPassword(ctx) {
		slog.WarnContext(ctx, "the database asks for no password, so an agent's command can read and change it; have it demand one")
	}

	if err := ready(s.Parts.System.URL); err != nil {
		return errors.Join(err, s.Close())
	}
	err = s.Wait()
	return errors.Join(err, s.Close())
}

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A Report is the outcome of the self-test.
type Report struct {
	Tier    Tier
	Skipped []string // why each stronger tier was not used
}

// Probe is the self-test. It returns the strongest tier that works or, if want is
// not empty, that tier or an error.
func Probe(ctx context.Context, want Tier) (Report, error) {
	if want != "" {
		if err := want.check(); err != nil {
			return Report{}, err
		}
	}
	var report Report
	for _, tier := range tiers() {
		if want != "" && tier != want {
			report.Skipped = append(report.Skipped, fmt.Sprintf("%s: the tier %s was asked for.", tier.Label(), want))
			continue
		}
		err := selfTest(ctx, tier)
		if err == nil {
			report.Tier = tier
			return report, nil
		}
		if want != "" || ctx.Err() != nil {
			return Report{}, fmt.Errorf("the sandbox tier %s does not work here: %w", tier, err)
		}
		report.Skipped = append(report.Skipped, fmt.Sprintf("%s: %v.", tier.Label(), err))
	}
	return Report{}, errors.New("no sandbox tier works here")
}

// trial prints the name of each act that succeeds.
const trial = `exec 2>/dev/null
(read x <plain) && echo read
(echo x >open/new) && echo write
(echo x >>plain) && echo write-outside
(read x <hidden/file) && echo read-hidden
(read x <open/masked) && echo read-masked
true`

// selfTest has a confined shell try what it may and may not do in a scratch folder.
func selfTest(ctx context.Context, tier Tier) error {
	if tier == None {
		return nil
	}
	dir, err := os.MkdirTemp("", "sandbox-test-")
	if err != nil {
		return fmt.Errorf("making a folder for the self-test: %w", err)
	}
	defer os.RemoveAll(dir)
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return fmt.Errorf("resolving the self-test's folder: %w", err)
	}
	for _, name := range []string{"plain", "hidden/file", "open/masked"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return fmt.Errorf("preparing the self-test: %w", err)
		}
		if err := os.WriteFile(path, []byte("x\n"), 0o600); err != nil {
			return fmt.Errorf("preparing the self-test: %w", err)
		}
	}

	policy := Base()
	policy.Rules[dir] = Rule{Access: Read}
	policy.Rules[dir+"/hidden"] = Rule{Access: Hidden}
	policy.Rules[dir+"/open"] = Rule{Access: Write}
	policy.Rules[dir+"/open/masked"] = Rule{Access: Hidden, Soft: true}

	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var out strings.Builder
	command := Command{Tier: tier, Policy: policy, Args: []string{"/bin/sh", "-c", trial}, Dir: dir, Output: &out}
	if _, err := Run(ctx, command); err != nil {
		return err
	}
	want := "read write"
	if !tier.Masks() {
		want += " read-masked"
	}
	if got := strings.Join(strings.Fields(out.String()), " "); got != want {
		return fmt.Errorf("the self-test printed %q instead of %q", got, want)
	}
	return nil
}

package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const tempPrefix = "sandbox-tmp-"

// IsTemp reports, by its name, whether a path lies in some command's temp folder.
func IsTemp(path string) bool { return strings.Contains(filepath.ToSlash(path), "/"+tempPrefix) }

// A Command is a program to run. Its standard input is empty.
type Command struct {
	Tier   Tier
	Policy Policy
	Args   []string // the first is the program's absolute path
	Dir    string
	Env    []string  // all of it, but for TMPDIR, which names a private folder
	Output io.Writer // gets standard output and standard error
	Helper string    // a program that calls Main; this one if empty
	// Temp is the private folder, which is kept. If it is empty, the command gets one that ends with it.
	Temp string
	// Remove holds folders that end with the command, even if this program is killed.
	Remove []string
}

// Start starts the command, or says why it could not be confined or started.
// When ctx ends, or this program does, the command ends with all its processes.
// The caller must call Wait.
func Start(ctx context.Context, c Command) (*Process, error) {
	if err := c.Tier.check(); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if c.Temp == "" {
		temp, err := os.MkdirTemp("", tempPrefix)
		if err != nil {
			return nil, fmt.Errorf("making the command's temp folder: %w", err)
		}
		c.Temp = temp
		c.Remove = append(slices.Clip(c.Remove), temp)
	}
	c.Env = append(slices.Clip(c.Env), "TMPDIR="+c.Temp)
	p, err := start(ctx, c)
	if err != nil {
		for _, dir := range c.Remove {
			_ = os.RemoveAll(dir) // the helper may have removed it already
		}
		return nil, err
	}
	return p, nil
}

// Run starts the command and returns its exit code.
func Run(ctx context.Context, c Command) (int, error) {
	p, err := Start(ctx, c)
	if err != nil {
		return 0, err
	}
	return p.Wait(), nil
}

package files

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/work/tool"
)

// ReadUnasked opens a file for another package's tool, which may need it for its plan.
// No card has been shown by then, so it takes only a file whose reading is routine.
func ReadUnasked(env tool.Env, path string, use func(*os.File) error) (policy.Finding, error) {
	t, err := newTarget(env, policy.Read, path)
	if err != nil {
		return t.Finding, err
	}
	covers := func(rejected string) bool {
		return rooted.Within(t.Path(), rejected) || rooted.Within(t.Target, rejected)
	}
	if t.Class != policy.Routine || slices.ContainsFunc(env.Rejected, covers) {
		return t.Finding, t.explain(errors.New("this tool takes only an ordinary file in the workspace, which the agent may read unasked"))
	}
	f, err := t.open()
	if err != nil {
		return t.Finding, t.explain(err)
	}
	defer f.Close()
	return t.Finding, use(f)
}

func (t target) open() (*os.File, error) {
	dir, err := t.enter(filepath.Dir(t.Path()), false)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	name := filepath.Base(t.Path())
	seen, err := dir.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !seen.Mode().IsRegular() {
		return nil, errNotOrdinary
	}
	return rooted.Open(dir, name, seen)
}

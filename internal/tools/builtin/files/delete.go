package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/work/tool"
)

type deleteArgs struct {
	Path string `json:"path" jsonschema:"relative to the working folder, or absolute"`
}

var deleteTool = tool.Typed(tool.Spec{
	Name:        "delete_file",
	Description: "Deletes a file, a link, or a folder with all that it holds.",
	Annotations: tool.Annotations{Destructive: true},
}, prepareDelete)

func prepareDelete(_ context.Context, env tool.Env, a deleteArgs) (tool.Plan, error) {
	t, err := newTarget(env, policy.Remove, a.Path)
	if err != nil {
		return tool.Plan{}, err
	}
	if t.Class == policy.Forbidden {
		return t.planFailure("Delete", fs.ErrPermission)
	}
	path, isLink := t.entry()
	p := t.plan("Delete", func(context.Context) (string, error) {
		dir, err := t.enter(filepath.Dir(path), false)
		if err != nil {
			return "", err
		}
		defer dir.Close()
		if err := dir.RemoveAll(filepath.Base(path)); err != nil {
			return "", err
		}
		return "Deleted " + t.name + ".", nil
	})
	p.Leaves = map[string]tool.File{path: {Gone: true}}
	if isLink {
		p.Preview.Notes = []string{"This is a link. What it leads to stays."}
		return p, nil
	}
	if err := t.showLoss(&p, env.Ahead); err != nil {
		return t.planFailure("Delete", err)
	}
	return p, nil
}

// entry returns the real path of what the target names, which for a link is the link itself.
func (t target) entry() (path string, isLink bool) {
	path = judge.New(t.scope).Path(policy.Remove, t.Target).Path() // without a last slash, which would follow the link
	if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return t.Path(), false
	}
	return path, true
}

// showLoss says what would be lost, and binds the plan to it.
func (t target) showLoss(p *tool.Plan, ahead map[string]tool.File) error {
	file, err := t.current(ahead)
	if errors.Is(err, errFolder) {
		files, names := rooted.DescribeFolder(t.Path())
		p.Version = names
		p.Preview.Notes = []string{t.name + " holds " + files + "."}
		return nil
	}
	if err != nil { // it may be too large, or not an ordinary file, and can be deleted all the same
		_, err := os.Lstat(t.Path())
		return err
	}
	if file.Gone {
		return fs.ErrNotExist
	}
	if d, err := decode(file.Content); err == nil {
		p.Preview.Diff = diff(d.text(), "", t.tokensIn(t.Path(), d.text()))
	}
	p.Version = version(file)
	return nil
}

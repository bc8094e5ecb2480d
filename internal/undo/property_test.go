package undo_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/testenv"
	"remit/internal/lib/text"
	"remit/internal/server/servertest"
)

var seeds = flag.Int("seeds", 20, "how many seeds the property test takes")

// A player makes random changes by shell. Each line that it writes is unique, and names its writer.
type player struct {
	*rand.Rand
	name  string
	lines int
}

var names = []string{"a", "b", "c d", "-e", "é", "it's", "new\nline", "\xff", "*", ".hidden"}

// quoted spells every byte out, so that the command itself is plain text.
func quoted(path string) string {
	var octal strings.Builder
	for _, b := range []byte("./" + path) {
		fmt.Fprintf(&octal, `\%03o`, b)
	}
	return `"$(printf '` + octal.String() + `')"`
}

func (p *player) line() string {
	p.lines++
	return fmt.Sprintf("%s-%d.", p.name, p.lines)
}

// pick returns a path whose mode starts with one of the letters, or else a new one.
func (p *player) pick(tree testenv.Tree, kinds string) string {
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(tree)), func(path string) bool { return !strings.Contains(kinds, tree[path][:1]) })
	if len(paths) == 0 {
		return names[p.IntN(len(names))]
	}
	return paths[p.IntN(len(paths))]
}

// change returns a command, which may fail. None leaves the workspace, since every link is dangling.
func (p *player) change(tree testenv.Tree, moves bool) string {
	fresh := names[p.IntN(len(names))]
	if p.IntN(2) == 0 {
		fresh = p.pick(tree, "d") + "/" + fresh
	}
	file, folder, whatever := quoted(p.pick(tree, "-")), quoted(p.pick(tree, "d")), quoted(p.pick(tree, "-dL"))
	commands := []string{
		"echo " + p.line() + " > " + quoted(fresh),
		"echo " + p.line() + " >> " + file,
		"sed -i '" + strconv.Itoa(1+p.IntN(6)) + "i " + p.line() + "' " + file,
		"sed -i '" + strconv.Itoa(1+p.IntN(6)) + "s/.*/" + p.line() + "/' " + file,
		"rm -rf " + whatever,
		"mkdir " + quoted(fresh),
		"test -f " + file + " && chmod " + []string{"600", "755", "444"}[p.IntN(3)] + " " + file,
		"chmod " + []string{"700", "750", "555"}[p.IntN(3)] + " " + folder,
		"ln -sfn absent/" + p.line() + " " + quoted(fresh),
		"rm -f " + file + " && mkdir " + file + " && echo " + p.line() + " > " + file + "/in",
		"rm -rf " + folder + " && echo " + p.line() + " > " + folder,
	}
	if moves {
		commands = append(commands, "mv -T "+whatever+" "+quoted(fresh))
	}
	return "(" + commands[p.IntN(len(commands))] + ") 2>/dev/null || true"
}

func related(paths map[string]bool, path string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(paths)), func(other string) bool {
		return strings.HasPrefix(path+"/", other+"/") || strings.HasPrefix(other, path+"/")
	})
}

func TestUndoTakesBackTheAgentsWorkAndKeepsTheUsers(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			d := newProject(t)
			defer d.user("chmod -R u+rwx .") // so that the folder can be removed
			d.user(`mkdir -p b/a é; for f in a b/b b/a/a b/a/b é/a .hidden; do seq 8 > $f; done`)
			random := rand.New(rand.NewPCG(seed, 1))
			agent, user := &player{Rand: random, name: "agent"}, &player{Rand: random, name: "user"}
			start := d.tree()
			tree, byAgent, byUser := start, map[string]bool{}, map[string]bool{}
			note := func(by map[string]bool) {
				now := d.tree()
				for _, path := range tree.Differences(now) {
					by[path] = true
				}
				tree = now
			}
			var turns []string
			for range 5 {
				turns = append(turns, d.agent(agent.change(tree, true)+"; "+agent.change(tree, true)+"; "+agent.change(tree, true)))
				note(byAgent)
				for range random.IntN(3) {
					d.user(user.change(tree, false))
					note(byUser)
				}
			}
			u := d.undo(turns[0], "")
			d.checkUndone(u, start, tree, byAgent, byUser)
			d.redo()
			tree.MustBe(t, d.Dir, "after the redo")
		})
	}
}

var written = regexp.MustCompile(`(agent|user)-\d+\.`)

func (d project) checkUndone(u wire.Undo, start, before testenv.Tree, byAgent, byUser map[string]bool) {
	after, reported, moved := d.tree(), map[string]bool{}, map[string]bool{}
	kept := slices.Collect(maps.Values(after))
	for _, row := range u.Paths.Paths {
		name := strings.TrimSuffix(row.Name, "/")
		if unquoted, err := strconv.Unquote(`"` + name + `"`); err == nil {
			name = unquoted
		}
		reported[name] = row.Problem != ""
		if row.Failed {
			d.Errorf("%q failed: %s", name, row.Problem)
		}
		if strings.Contains(row.Problem, "moved here") { // the user's work is in the way back, so it is not the agent's alone
			moved[name] = true
		}
		if row.Old != "" {
			kept = append(kept, d.download(row.Old))
		}
	}
	for path := range byAgent {
		if !related(byUser, path) && !related(moved, path) && after[path] != start[path] {
			d.Errorf("%q was the agent's alone, and is %q, not %q", path, after[path], start[path])
		}
	}
	for _, path := range before.Differences(after) {
		if !byAgent[path] {
			d.Errorf("%q was never the agent's, and went from %q to %q", path, before[path], after[path])
		}
	}
	for path, content := range before {
		for _, line := range written.FindAllString(content, -1) {
			if strings.HasPrefix(line, "user") && !strings.Contains(strings.Join(kept, ""), line) {
				d.Errorf("the user's line %s of %q is lost", line, path)
			}
		}
	}
	for path, content := range after {
		if strings.Contains(content, "agent-") && !reported[path] {
			d.Errorf("%q still holds the agent's work, and no conflict says so: %q", path, content)
		}
	}
	for path, content := range start {
		if content[0] == '-' && !byUser[path] && after[path] != content && !reported[path] {
			d.Errorf("%q did not come back, and no conflict says so", path)
		}
	}
}

// An author is a person who edits at any moment, and notes each version that they leave behind.
type author struct {
	project
	*player
	unseen   map[string]bool // the paths that they have changed since an agent last began
	versions []savedFile
}

type savedFile struct{ path, content string }

func (a *author) edit() {
	before := a.tree()
	a.user(a.change(before, false))
	for _, path := range before.Differences(a.tree()) {
		a.unseen[path] = true
		// A version was in place for as long as they wanted it.
		a.versions = slices.DeleteFunc(a.versions, func(v savedFile) bool {
			return v.path == path && strings.HasSuffix(before[path], " "+v.content)
		})
	}
}

// pause comes before an agent or an undo may change anything.
func (a *author) pause() {
	tree := a.tree()
	for path := range a.unseen {
		if strings.HasPrefix(tree[path], "-") {
			a.versions = append(a.versions, savedFile{path, a.Content(path)})
		}
	}
	clear(a.unseen)
}

// dwell is pause beside a program that runs. The person's saves stay for the moment that it takes Remit to see them.
func (a *author) dwell() {
	known := len(a.versions)
	a.pause()
	for _, v := range a.versions[known:] {
		servertest.Eventually(a.T, fmt.Sprintf("a version of %q", v.path), func() bool { return a.holder(v) != "" })
	}
}

// overwrite returns a command that destroys what the person has just saved, in one way or another.
func (a *author) overwrite(agent *player) string {
	commands := []string{agent.change(a.tree(), true)}
	for _, path := range slices.Sorted(maps.Keys(a.unseen)) {
		top, _, _ := strings.Cut(path, "/")
		ways := []string{"echo " + agent.line() + " > " + quoted(path),
			"echo " + agent.line() + " > new; mv -f new " + quoted(path), "rm -rf " + quoted(top)}
		commands = append(commands, "("+ways[agent.IntN(len(ways))]+") 2>/dev/null || true")
	}
	return strings.Join(commands, "; ")
}

// holder returns a snapshot that is listed among the file's versions and holds this one, or "".
func (d project) holder(v savedFile) string {
	for _, listed := range d.FileVersions(v.path) {
		if d.download(listed.Content) == v.content {
			return listed.Snapshot.ID
		}
	}
	return ""
}

func TestUndoKeepsEachVersionOfAPersonWhoEditsDuringCommandsAndJobs(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			d := newProject(t)
			defer d.user("chmod -R u+rwx .")
			d.user(`mkdir -p b/a é; for f in a b/b b/a/a b/a/b é/a .hidden; do seq 8 > $f; done`)
			random := rand.New(rand.NewPCG(seed, 2))
			agent := &player{Rand: random, name: "agent"}
			person := &author{project: d, player: &player{Rand: random, name: "user"}, unseen: map[string]bool{}}
			var turns []string
			for i := range 4 {
				person.pause()
				changed, again, overwritten, finish := fmt.Sprint("changed", i), fmt.Sprint("again",
					i), fmt.Sprint("overwritten", i), fmt.Sprint("finish", i)
				line := agent.change(d.tree(), true) + "; " + agent.change(d.tree(), true) + "; touch ../" + changed + "; " +
					await(again) + "; sh ../" + again + ".sh; touch ../" + overwritten + "; " + await(finish)
				isJob := random.IntN(2) == 0
				if isJob {
					turns = append(turns, d.Ends(d.Send("Start it", modeltest.Use(background(line))), "", "done").ID)
				} else {
					turns = append(turns, d.Send("!"+line))
				}
				d.sees("../" + changed)
				person.edit()
				person.edit()
				d.Write("../"+again+".sh", person.overwrite(agent))
				person.dwell()
				d.Write("../"+again, "")
				d.sees("../" + overwritten)
				person.edit()
				if !isJob || random.IntN(2) == 0 {
					d.Write("../"+finish, "")
				}
				d.settled(d.Ends(turns[i], "", "done").ID)
				person.edit()
			}

			person.pause()
			req := wire.UndoRequest{Turn: turns[random.IntN(len(turns))]}
			for _, row := range d.preview(req.Turn).Paths.Paths {
				if row.Optional && random.IntN(2) == 0 {
					req.Also = append(req.Also, row.ID)
				}
			}
			d.undoWith(req)
			person.edit()
			if random.IntN(2) == 0 {
				person.pause()
				d.redo()
			}
			person.pause()
			d.agent("true") // which ends the chance to redo
			servertest.Must(t, d.Server.Parts.Versions.Collect(t.Context()))
			for _, v := range slices.DeleteFunc(person.versions, func(v savedFile) bool { return d.Content(v.path) == v.content }) {
				d.mustBeRestorable(v)
			}
		})
	}
}

func (d project) mustBeRestorable(v savedFile) {
	holder := d.holder(v)
	if holder == "" {
		d.Errorf("no listed version holds %q as %q", v.path, v.content)
		return
	}
	top, _, _ := strings.Cut(v.path, "/")
	d.user("chmod -R u+rwx .; rm -rf " + quoted(top)) // whatever stands in its way
	d.restore(holder, text.Spelled(v.path))
	if d.Content(v.path) != v.content {
		d.Errorf("%q came back as %q, not %q", v.path, d.Content(v.path), v.content)
	}
}

package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"remit/internal/account/org"
	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/text"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// A guide is a file of instructions for agents. A folder's is the first of these that it has.
var guideNames = []string{"AGENTS.md", "CLAUDE.md", filepath.Join(".claude", "CLAUDE.md")}

// personalFolder holds the owner's guide for all projects, below their home folder.
var personalFolder = filepath.Join(".config", "remit")

// notTheProjects names folders whose guides were written by others, for work on their own code.
var notTheProjects = []string{"node_modules", "vendor", "site-packages", ".git"}

const (
	// maxGuide bounds how much of one guide the model reads, and maxGuides how many a conversation is given.
	maxGuide  = 64 << 10
	maxGuides = 32
	// maxPlaces bounds the folders that one reply's calls lead to looking in.
	maxPlaces = 200
)

// personalGuide returns the note for the guide in the home folder. That folder is the owner's, so others have none.
func (a *Agent) personalGuide(ctx context.Context, r run.Run, env tool.Env, before told) ([]chat.Note, error) {
	who, err := org.AgentOf(ctx, a.db.Read, r.ActorID)
	if err != nil || who.Role != org.Owner {
		return nil, err
	}
	folder := filepath.Join(env.Scope.Home, personalFolder)
	return guideNote(env, folder, "The user's instructions for all projects", policy.Outside, before), nil
}

// projectGuides returns a note for each guide that applies: in the workspace's folders, on the way down
// to the working folder and to what the calls have touched, and wherever the model has had one from.
func projectGuides(env tool.Env, before told, calls []call.Call) (notes []chat.Note) {
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(subject string) bool { return len(wayDown(env.Scope, subject)) == 0 })
	folders := slices.Concat(env.Scope.Roots, wayDown(env.Scope, env.Scope.Dir), known, placesOf(env.Scope, calls))
	seen := map[string]bool{}
	for _, folder := range folders {
		if !seen[folder] && len(notes) < maxGuides {
			seen[folder] = true
			notes = append(notes, guideNote(env, folder, "The project's instructions for work in "+folder, policy.Routine, before)...)
		}
	}
	return notes
}

// placesOf returns the workspace's folders on the way to what the calls have touched.
func placesOf(scope judge.Scope, calls []call.Call) (folders []string) {
	for _, c := range calls {
		if c.State != call.Done {
			continue
		}
		for _, f := range c.Judgement.Input.Findings {
			if len(folders) < maxPlaces {
				folders = append(folders, wayDown(scope, f.Path())...)
			}
		}
	}
	return folders
}

// wayDown returns each path from a folder of the workspace down to that one, as far as they are the project's own.
func wayDown(scope judge.Scope, path string) []string {
	i := slices.IndexFunc(scope.Roots, func(root string) bool { return rooted.Within(path, root) })
	if i < 0 {
		return nil
	}
	way := []string{scope.Roots[i]}
	for name := range strings.SplitSeq(strings.TrimPrefix(path, scope.Roots[i]), string(filepath.Separator)) {
		if slices.Contains(notTheProjects, name) {
			break
		}
		if name != "" {
			way = append(way, filepath.Join(way[len(way)-1], name))
		}
	}
	return way
}

// guideNote returns the note for a folder's guide. There is none if the folder has no guide, and never had one.
func guideNote(env tool.Env, folder, title string, most policy.Class, before told) []chat.Note {
	for _, name := range guideNames {
		path := filepath.Join(folder, name)
		guide, err := readGuide(env, path, most)
		switch {
		case err == nil && strings.TrimSpace(guide) == "":
		case err == nil:
			return []chat.Note{{Subject: folder, Text: fmt.Sprintf("%s, from %s.%s\n\n%s\n", title, path, remarksOn(guide), guide)}}
		case !errors.Is(err, fs.ErrNotExist):
			return []chat.Note{{Subject: folder, Text: fmt.Sprintf("%s was not read: %v. Tell the user.", path, err)}}
		}
	}
	if before[folder] != "" {
		return []chat.Note{{Subject: folder, Text: title + " have been removed."}}
	}
	return nil
}

// imports matches how a CLAUDE.md takes in another file.
var imports = regexp.MustCompile(`(^|\s)@[\w~./-]+\.\w+`)

// remarksOn says what the model must know to follow a guide.
func remarksOn(guide string) (remarks string) {
	if strings.ContainsRune(guide, utf8.RuneError) {
		remarks += " The file is not saved as UTF-8, so some of it cannot be read. Tell the user that first."
	}
	if imports.MatchString(guide) {
		remarks += " A file that it names after an @ is part of it: read that too."
	}
	return remarks
}

// readGuide reads nothing whose reading is graver than most, so a link cannot bring in a secret.
func readGuide(env tool.Env, path string, most policy.Class) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", fs.ErrNotExist // also where a file stands in the place of a folder
	}
	finding := judge.New(env.Scope).Path(policy.Read, path)
	switch {
	case finding.Class.Graver(most) || !info.Mode().IsRegular():
		return "", errors.New("it is not an ordinary file of the workspace")
	case slices.ContainsFunc(env.Rejected, func(rejected string) bool { return rooted.Within(finding.Path(), rejected) }):
		return "", errors.New("a remembered decision rejects reading it")
	case info.Size() > 16*maxGuide:
		return "", errors.New("it is larger than 1 MiB")
	}
	data, err := os.ReadFile(finding.Path())
	if err != nil {
		return "", err
	}
	guide, err := text.DecodeLoosely(data)
	return text.Cut(text.Storable(strings.ReplaceAll(guide, "\r\n", "\n")), maxGuide), err
}

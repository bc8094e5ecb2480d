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

// A guide is a file of instructions for agents, such as AGENTS.md. A folder's guide is the first of these that it has.
var guideNames = []string{"AGENTS.md", "CLAUDE.md", filepath.Join(".claude", "CLAUDE.md")}

// personalFolder holds the owner's guide for all projects, below their home folder.
var personalFolder = filepath.Join(".config", "remit")

// dependencyFolders names folders whose guides were written by others, for work on their own code.
var dependencyFolders = []string{"node_modules", "vendor", "site-packages", ".git"}

const (
	// maxGuide bounds how many bytes of one guide the model reads, and maxGuideFile the size of a file that is read at all.
	maxGuide     = 64 << 10
	maxGuideFile = 1 << 20
	// maxGuides bounds how many guides a conversation is given.
	maxGuides = 32
	// maxTouchedFolders bounds how many folders are searched for a guide because of one reply's calls.
	maxTouchedFolders = 200
)

// personalGuide returns the note for the guide in the home folder. That folder is the owner's, so others have none.
func (a *Agent) personalGuide(ctx context.Context, r run.Run, env tool.Env, known knownNotes) ([]chat.Note, error) {
	who, err := org.AgentOf(ctx, a.db.Read, r.ActorID)
	if err != nil {
		return nil, err
	}
	if who.Role != org.Owner {
		return nil, nil
	}
	folder := filepath.Join(env.Scope.Home, personalFolder)
	return guideNote(env, folder, "The user's instructions for all projects", policy.Outside, known), nil
}

// projectGuides returns a note for each guide that applies: in the workspace's folders, on the way down to the
// working folder, wherever the model has had one from, and on the way down to what the calls have touched.
func projectGuides(env tool.Env, known knownNotes, calls []call.Call) []chat.Note {
	scope := env.Scope
	folders := slices.Concat(scope.Roots, wayDown(scope, scope.Dir))
	for _, subject := range slices.Sorted(maps.Keys(known)) {
		if inWorkspace := len(wayDown(scope, subject)) > 0; inWorkspace {
			folders = append(folders, subject)
		}
	}
	folders = append(folders, touchedFolders(scope, calls)...)

	var notes []chat.Note
	seen := map[string]bool{}
	for _, folder := range folders {
		if seen[folder] || len(notes) >= maxGuides {
			continue
		}
		seen[folder] = true
		notes = append(notes, guideNote(env, folder, "The project's instructions for work in "+folder, policy.Routine, known)...)
	}
	return notes
}

// touchedFolders returns the workspace's folders on the way to what the calls have touched.
func touchedFolders(scope judge.Scope, calls []call.Call) []string {
	var folders []string
	for _, c := range calls {
		if c.State != call.Done {
			continue
		}
		for _, f := range c.Judgement.Input.Findings {
			if len(folders) < maxTouchedFolders {
				folders = append(folders, wayDown(scope, f.Path())...)
			}
		}
	}
	return folders
}

// wayDown returns each path from a folder of the workspace down to that one. It stops above a folder of dependencies.
func wayDown(scope judge.Scope, path string) []string {
	i := slices.IndexFunc(scope.Roots, func(root string) bool { return rooted.Within(path, root) })
	if i < 0 {
		return nil
	}
	root := scope.Roots[i]
	way := []string{root}
	for name := range strings.SplitSeq(strings.TrimPrefix(path, root), string(filepath.Separator)) {
		if slices.Contains(dependencyFolders, name) {
			break
		}
		if name != "" {
			way = append(way, filepath.Join(way[len(way)-1], name))
		}
	}
	return way
}

// guideNote returns the note for a folder's guide. There is none if the folder has no guide, and never had one.
func guideNote(env tool.Env, folder, title string, gravest policy.Class, known knownNotes) []chat.Note {
	note := func(words string) []chat.Note { return []chat.Note{{Subject: folder, Text: words}} }
	for _, name := range guideNames {
		path := filepath.Join(folder, name)
		guide, err := readGuide(env, path, gravest)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return note(fmt.Sprintf("%s was not read: %v. Tell the user.", path, err))
		}
		if strings.TrimSpace(guide) != "" {
			return note(fmt.Sprintf("%s, from %s.%s\n\n%s\n", title, path, remarksOn(guide), guide))
		}
	}
	if known[folder] != "" {
		return note(title + " have been removed.")
	}
	return nil
}

// importLine matches how a CLAUDE.md takes in another file.
var importLine = regexp.MustCompile(`(^|\s)@[\w~./-]+\.\w+`)

// remarksOn says what the model must know to follow a guide.
func remarksOn(guide string) string {
	var remarks string
	if strings.ContainsRune(guide, utf8.RuneError) {
		remarks += " The file is not saved as UTF-8, so some of it cannot be read. Tell the user that first."
	}
	if importLine.MatchString(guide) {
		remarks += " A file that it names after an @ is part of it: read that too."
	}
	return remarks
}

// readGuide returns a guide's text. This reading passes no gate, so it refuses a file whose reading would be of a
// graver class than the given one: a link cannot bring in a secret. The text of an error goes to the model.
func readGuide(env tool.Env, path string, gravest policy.Class) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", fs.ErrNotExist // also where a file stands in the place of a folder
	}
	finding := judge.New(env.Scope).Path(policy.Read, path)
	switch {
	case finding.Class.Graver(gravest) || !info.Mode().IsRegular():
		return "", errors.New("it is not an ordinary file of the workspace")
	case slices.ContainsFunc(env.Rejected, func(rejected string) bool { return rooted.Within(finding.Path(), rejected) }):
		return "", errors.New("a remembered decision rejects reading it")
	case info.Size() > maxGuideFile:
		return "", errors.New("it is larger than 1 MiB")
	}

	data, err := os.ReadFile(finding.Path())
	if err != nil {
		return "", err
	}
	guide, err := text.DecodeLoosely(data)
	if err != nil {
		return "", err
	}
	return text.Cut(text.Storable(strings.ReplaceAll(guide, "\r\n", "\n")), maxGuide), nil
}

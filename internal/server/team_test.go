package server_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/account/workspace"
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func share(w, with *world, access workspace.Access) {
	w.Helper()
	servertest.Must(w.T, w.Server.Parts.Workspaces.Share(w.Context(), w.Actor(), w.Workspace, with.Me(), access))
}

// colleague joins as a member, and goes on in a conversation in the workspace.
func colleague(w *world, name string) *world {
	them := w.Join(name, "member")
	share(w, them, workspace.Work)
	them.NewConversation()
	return them
}

func TestAnAgentCannotReachAnotherPersonsWorkspace(t *testing.T) {
	owner := newWorld(t)
	owner.SetLevel("full")
	servertest.Call[wire.Settings](owner, "PATCH", "/settings", wire.SettingsChange{DefaultLevel: new("full")})
	other := owner.Join("Other", "member").NewWorkspace("Private")
	for _, theirs := range []*world{owner, other} {
		theirs.Write("plans-of-theirs.txt", "PRIVATE-CONTENT")
	}
	for _, role := range []string{"member", "admin"} {
		w := owner.Join("The "+role, "admin").NewWorkspace("Own")
		w.SetLevel("full")
		servertest.Call[wire.Person](owner, "PATCH", "/people/"+w.Me(), wire.PersonChange{Role: &role})
		for i, theirs := range []*world{owner, other} {
			file, link := filepath.Join(theirs.Dir, "plans-of-theirs.txt"), fmt.Sprint("link", i)
			servertest.Must(t, os.Symlink(theirs.Dir, filepath.Join(w.Dir, link)))
			w.Write("reach.py", fmt.Sprintf(`import os
for attempt in [lambda: open(%q).read(), lambda: os.listdir(%q), lambda: open(%[1]q, "a").write("x"), lambda: os.rename(%[1]q, "moved"),
        lambda: os.link(%[1]q, "hard"), lambda: open("/proc/%[3]d/root" + %[1]q).read()]:
    try: print(attempt())
    except OSError as e: print("refused", e.errno)`, file, theirs.Dir, os.Getpid()))
			tries := modeltest.Use(
				modeltest.Tool("read_file", "path", file), modeltest.Tool("read_file", "path", link+"/plans-of-theirs.txt"),
				modeltest.Tool("write_file", "path", file, "content", "x"), modeltest.Tool("edit_file",
					"path", file, "old", "PRIVATE", "new", "x"),
				modeltest.Tool("delete_file", "path", file), modeltest.Tool("list_files", "path", theirs.Dir),
				modeltest.Tool("search_files", "pattern", "PRIVATE", "path", filepath.Dir(theirs.Dir)),
				modeltest.Tool("search_files", "pattern", "PRIVATE-C"),
				modeltest.Shell("cat "+theirs.Dir+"/*"), modeltest.Shell("cat "+link+"/*"),
				modeltest.Shell("grep -r PRIVATE "+filepath.Dir(theirs.Dir)),
				modeltest.Shell("python3 reach.py"), modeltest.Call{
					Name: "shell", Args: fmt.Sprintf(`{"command":"python3 reach.py","write_paths":[%q]}`, theirs.Dir),
				},
			)
			for _, level := range []string{"ask", "auto", "full"} {
				w.NewConversation()
				servertest.Call[wire.Shield](w, "PUT", "/conversations/"+w.Conversation+"/level", wire.LevelChange{Level: level})
				turn := w.Send("Go", tries)
				sayYes(w, turn)
				for j, c := range servertest.Calls(w.Rest(turn)) {
					shown := fmt.Sprintf("%+v", c)
					if strings.Contains(shown, "PRIVATE-CONTENT") || j > 4 && strings.Contains(shown, "plans-of-theirs") ||
						j == 11 && !strings.Contains(c.Result, "refused") {
						t.Errorf("as %s at %s: %s", role, level, shown)
					}
				}
				theirs.Holds("plans-of-theirs.txt", "PRIVATE-CONTENT")
				w.Holds("moved", gone, "hard", gone)
			}
		}
	}
}

func TestOnlyTheResponsiblePersonDecides(t *testing.T) {
	owner := newWorld(t)
	owner.Write("a", "A", ".env", "KEY=old")
	w := colleague(owner, "Kim")
	turn := w.Send("PRIVATE-PROMPT", modeltest.Use(modeltest.Shell("rm a"),
		modeltest.Tool("write_file", "path", ".env", "content", "KEY=SECRET-VALUE")))
	cards := w.Cards(turn, 2)
	c, stranger := cards[0], owner.Join("Lee", "admin").NewWorkspace("Own")

	seen := fmt.Sprintf("%+v", servertest.Get[wire.List[wire.Card]](owner, "/approvals?others=true"))
	seen += fetch(owner, "GET", "/approvals/"+cards[1].ID+"?others=1", bearer(owner)).body
	owner.Says(seen, "rm a", "Kim", "alone can decide")
	if strings.Contains(seen, "SECRET-VALUE") || strings.Contains(seen, "KEY=old") || strings.Contains(seen, "PRIVATE-PROMPT") {
		t.Errorf("the workspace's owner sees %s", seen)
	}
	batch := wire.Batch{Cards: []wire.Seen{{ID: c.ID}}}
	for who, code := range map[*world]string{
		owner: "not_responsible", stranger: "not_found", w.Agent(): "person_required", owner.Agent(): "person_required",
	} {
		servertest.Refused[none](who, code, "POST", "/approvals/"+c.ID+"/allow", nil)
		servertest.Refused[none](who, code, "POST", "/approvals/"+c.ID+"/reject", nil)
		servertest.Refused(who, code, "POST", "/approvals/"+c.ID+"/edit", wire.Edit{Arguments: wire.JSON(`{"command":"true"}`)})
		servertest.Refused(who, code, "POST", "/approvals/allow", batch)
		servertest.Refused(who, code, "POST", "/approvals/reject", batch)
		servertest.Refused(who, code, "PUT", "/workspaces/"+who.Workspace+"/level", wire.LevelChange{Level: "ask", Allow: batch.Cards})
		for _, page := range []string{"/approvals/" + c.ID + "/allow?", "/approvals/" + c.ID + "/reject?",
			"/approvals/allow?", "/level?level=ask&workspace=" + who.Workspace} {
			if got := fetch(who, "POST", page+"&card="+c.ID, bearer(who)); got.status != 403 && got.status != 404 {
				t.Errorf("%s gave %d", page, got.status)
			}
		}
	}
	fetch(w, "GET", "/approvals/"+c.ID+"/allow", bearer(w))
	fetch(w, "GET", "/api/v1/approvals/"+c.ID+"/allow", bearer(w))
	w.Cards(turn, 2)
	w.Holds("a", "A")

	servertest.Refused(w, "not_yours", "POST", "/approvals/"+c.ID+"/allow", wire.Allow{Decision: wire.Decision{Remember: "workspace"}})
	w.Allow(c, wire.Allow{})
	w.Reject(cards[1], wire.Reject{})
	w.Ends(turn, "", "done", "rejected")
}

func TestColleaguesHearOnlyOfEachOthersCards(t *testing.T) {
	owner := newWorld(t)
	owner.Write("a", "A")
	w := colleague(owner, "Kim")
	w.Card(w.Send("Go", modeltest.Reply{Text: "PRIVATE-WORDS", Calls: []modeltest.Call{modeltest.Shell("rm a")}}))
	for _, e := range events(owner, "Last-Event-ID: 0", func(e wire.Event) bool { return e.Kind == "card" }) {
		if e.Conversation == w.Conversation && e.Kind != "card" {
			t.Errorf("the owner heard %+v", e)
		}
	}
}

func TestLosingAWorkspaceEndsTheWorkInIt(t *testing.T) {
	for name, lose := range map[string]func(owner, them *world){
		"unshared": func(owner, them *world) {
			servertest.Must(owner.T, owner.Server.Parts.Workspaces.Unshare(owner.Context(), owner.Actor(), owner.Workspace, them.Me()))
		},
		"only to read": func(owner, them *world) { share(owner, them, workspace.Read) },
		"deactivated": func(owner, them *world) {
			servertest.Call[wire.Person](owner, "PATCH", "/people/"+them.Me(), wire.PersonChange{Active: new(false)})
		},
	} {
		t.Run(name, func(t *testing.T) {
			owner := newWorld(t)
			price(owner, "0", "0")
			owner.Write("a", "A")
			w := colleague(owner, "Kim")
			w.Grant(servertest.Tools("shell"))
			card := w.Card(w.Send("Go", modeltest.Use(modeltest.Call{
				Name: "shell", Args: `{"command":"sleep 300","background":true}`,
			}, modeltest.Shell("rm a"))))
			lose(owner, w)
			if _, problem := servertest.Try[wire.Card, none](w, "POST", "/approvals/"+card.ID+"/allow", nil); problem.Code == "" {
				t.Error("the card could still be allowed")
			}
			if jobs := owner.Server.Parts.Jobs.Shell.Jobs(w.Conversation); len(jobs) != 1 || jobs[0].Running {
				t.Errorf("the jobs are %+v", jobs)
			}
			owner.Says(fmt.Sprint(servertest.Get[wire.List[wire.AuditEntry]](owner, "/audit")), "grant.revoked", "turn.stopped")
			owner.Holds("a", "A")
		})
	}
}

func TestOnlyAnAdminUndoesAnotherPersonsTurn(t *testing.T) {
	owner := newWorld(t)
	w, third := colleague(owner, "Kim"), colleague(owner, "Lee")
	turn := w.Send("!echo new > a")
	w.Ends(turn, "", "done")
	third.Says(servertest.Refused(third, "not_yours", "POST", "/undos", wire.UndoRequest{Turn: turn}).Detail, "Kim")
	w.Holds("a", "new\n")

	owner.Says(fmt.Sprint(servertest.Get[wire.List[wire.PastTurn]](owner, "/workspaces/"+owner.Workspace+"/turns?everyone=true")),
		turn, "Kim")
	servertest.Call[wire.Undo](owner, "POST", "/undos", wire.UndoRequest{Turn: turn})
	w.Holds("a", gone)
	owner.Says(fmt.Sprint(servertest.Get[wire.List[wire.AuditEntry]](owner, "/audit")), "in a conversation of Kim")
	servertest.Refused[none](third, "nothing_to_redo", "POST", "/workspaces/"+owner.Workspace+"/redo", nil)
}

func TestWhyALevelCannotBeChosen(t *testing.T) {
	owner := newWorld(t)
	editor, member, guest := owner.Join("Editor", "editor").NewWorkspace("E"), owner.Join("Member", "member").
		NewWorkspace("M"), colleague(owner, "Guest")
	barred := func(w *world, want string) {
		t.Helper()
		path := "/workspaces/" + w.Workspace + "/level"
		if got := servertest.Get[wire.Shield](w, path).Barred["auto"]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if want != "" {
			w.Says(servertest.Refused(w, "level_barred", "PUT", path, wire.LevelChange{Level: "auto", Confirm: true}).Detail, want)
		}
	}
	barred(editor, "not enabled by the organisation")
	owner.SetLevel("auto")
	barred(editor, "")
	barred(member, "needs the editor role")
	barred(guest, "someone else's workspace")
	if level := servertest.Get[wire.Shield](editor, "/workspaces/"+editor.Workspace+"/level").Level; level != "ask" {
		t.Errorf("the switch raised the editor to %s", level)
	}
	servertest.Call[wire.Shield](guest, "PUT", "/conversations/"+guest.Conversation+"/level", wire.LevelChange{Level: "ask"})
}

func TestAFeatureThatIsOffIsNeitherOfferedNorRun(t *testing.T) {
	w := newWorld(t)
	servertest.Call[wire.Settings](w, "PATCH", "/settings",
		wire.SettingsChange{FeaturesOff: &[]string{"commands", "sub_agents", "attachments"}})
	path := "/conversations/" + w.Conversation + "/turns"
	servertest.Refused(w, "feature_disabled", "POST", path, wire.NewTurn{Text: "!ls"})
	servertest.Refused(w, "feature_disabled", "POST", path, wire.NewTurn{Text: "Go", Mode: "coordinate"})
	servertest.Refused(w, "feature_disabled", "POST", path, wire.NewTurn{
		Text: "Go", Files: []wire.Upload{{Name: "a.txt", Data: []byte("a")}},
	})
	w.Ends(w.Send("Go", shell("touch a")), "", "denied")
	w.Holds("a", gone)
	if strings.Contains(w.Model.Requests()[0].Body, `"name":"shell"`) {
		t.Error("the shell was offered")
	}
}

func TestASharedWorkspaceOverlapsNoOther(t *testing.T) {
	w := newWorld(t)
	kim, top := w.Join("Kim", "member"), filepath.Dir(w.Dir)
	open := func(name string) (wire.Workspace, wire.Problem) {
		servertest.Must(t, os.MkdirAll(filepath.Join(top, name), 0o755))
		return servertest.Try[wire.Workspace](w, "POST", "/workspaces", wire.OpenWorkspace{Folder: filepath.Join(top, name)})
	}
	inner, _ := open("outer/inner")
	outer, _ := open("outer")
	for _, id := range []string{inner.ID, outer.ID} {
		servertest.Refused(w, "workspaces_overlap", "PUT", "/workspaces/"+id+"/shares/"+kim.Me(), wire.NewShare{Access: "work"})
		servertest.Refused(w, "workspaces_overlap", "PUT", "/workspaces/"+id+"/owner", wire.HandOver{Person: kim.Me(), Confirm: true})
	}
	shared, _ := open("above/shared")
	servertest.Call[none](w, "PUT", "/workspaces/"+shared.ID+"/shares/"+kim.Me(), wire.NewShare{Access: "work"})
	if _, problem := open("above"); problem.Code != "workspaces_overlap" {
		t.Errorf("a workspace above a shared one: %+v", problem)
	}
	servertest.Refused(w, "workspaces_overlap", "PATCH", "/workspaces/"+shared.ID,
		wire.WorkspaceChange{Folders: new(append(shared.Folders, w.Dir))})
}

func TestAFolderThatHasBecomeALinkIsNoWorkspace(t *testing.T) {
	owner := newWorld(t)
	owner.Write("private", "PRIVATE-CONTENT", "AGENTS.md", "PRIVATE-CONTENT")
	w := owner.Join("Kim", "member").NewWorkspace("Own")
	servertest.Must(t, errors.Join(os.Remove(w.Dir), os.Symlink(owner.Dir, w.Dir)))
	w.Says(servertest.Calls(w.Ends(w.Send("!cat private"), "denied", "denied"))[0].Result, "has become a link")
	w.Says(w.Ends(w.Send("Go"), "model_failed").Detail, "has become a link")
	asked(w, 0)
}

func TestAMembersScriptSeesNothingOfTheServersUser(t *testing.T) {
	owner := newWorld(t)
	owner.Write("../.notes", "PRIVATE-CONTENT", "../.config/tool/history", "PRIVATE-CONTENT", "../.cargo/bin/tool", "TOOLCHAIN")
	w := owner.Join("Kim", "member").NewWorkspace("Own")
	w.Write("look.py", fmt.Sprintf(`for name in [".notes", ".config/tool/history", ".cargo/bin/tool"]:
    try: print(open(%q + "/" + name).read())
    except OSError: pass`, filepath.Dir(owner.Dir)))
	if got := servertest.Calls(w.Ends(w.Send("!python3 look.py"), "", "done"))[0].Result; strings.TrimSpace(got) != "TOOLCHAIN" {
		t.Errorf("the script printed %q", got)
	}
}

func TestALesserRoleKeepsNothingOfTheOldOne(t *testing.T) {
	owner := newWorld(t)
	owner.SetLevel("auto")
	w := owner.Join("Kim", "editor").NewWorkspace("Own")
	w.SetLevel("full")
	servertest.Call[none](w, "PUT", "/workspaces/"+w.Workspace+"/variables/KEY", wire.Value{Value: "hunter22", Secret: true})
	w.Ends(w.Send("Go", modeltest.Use(modeltest.Call{Name: "shell", Args: `{"command":"sleep 300","background":true}`})), "", "done")

	servertest.Call[wire.Person](owner, "PATCH", "/people/"+w.Me(), wire.PersonChange{Role: new("demo")})
	jobs := servertest.Get[wire.List[wire.Job]](w, "/conversations/"+w.Conversation+"/jobs").Items
	if level := servertest.Get[wire.Shield](w, "/workspaces/"+w.Workspace+"/level").Level; level != "ask" || jobs[0].Running {
		t.Errorf("the level is %s, and the job %+v", level, jobs[0])
	}
	w.Says(servertest.Calls(w.Ends(w.Send(`!echo "[$KEY]"`), "", "done"))[0].Result, "[]")

	reset := servertest.Call[wire.PersonLink, none](owner, "POST", "/people/"+w.Me()+"/reset", nil)
	servertest.Call[wire.Credential](owner, "POST", "/sessions", wire.SignIn{Code: reset.Code, Password: "another long password"})
	servertest.Refused[none](w, "unauthenticated", "GET", "/me", nil)
}

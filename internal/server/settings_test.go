package server_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/home"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
)

func TestKeysAndSecretsAreNeverStoredOrShownPlain(t *testing.T) {
	t.Parallel()
	w := servertest.New(t, servertest.NoModel)
	const key, secret = "sk-provider-1234", "hunter-2222"
	setup := wire.ProviderSetup{Format: "openai", BaseURL: w.Model.URL + "/v1", Key: key}
	servertest.Call[none](w, "PUT", "/providers/local", setup)
	servertest.Call[wire.Settings](w, "PATCH", "/settings", wire.SettingsChange{DefaultModel: new("local/scripted")})
	variables := "/workspaces/" + w.Workspace + "/variables"
	servertest.Call[none](w, "PUT", variables+"/API_SECRET", wire.Value{Value: secret, Secret: true})
	servertest.Call[none](w, "PUT", variables+"/COLOUR", wire.Value{Value: "blue"})
	servertest.Must(t, w.Server.Close())
	w.Start()

	w.Ends(w.Send("Go", shell(`echo "COLOUR=$COLOUR API_SECRET=$API_SECRET ${#API_SECRET}"`)), "", "done")
	w.Says(w.Model.Last().Result(), "COLOUR=blue API_SECRET=[redacted] 11")
	w.Says(w.Model.Last().Header.Get("Authorization"), key)
	setup.BaseURL, setup.Key = w.Model.URL+"/elsewhere", ""
	w.Says(servertest.Refused(w, "invalid", "PUT", "/providers/local", setup).Detail, "never sent to another address")
	if models := servertest.Get[wire.List[wire.Model]](w, "/providers/local/models").Items; !reflect.DeepEqual(models[0], wire.Model{
		Name: "local/scripted", Default: true,
	}) {
		t.Errorf("the models are %+v", models)
	}

	seen := []byte(w.Model.Last().Body)
	for _, path := range []string{"/providers", variables, "/audit", "/conversations/" + w.Conversation + "/messages"} {
		seen = append(seen, servertest.Get[wire.JSON](w, path)...)
	}
	files, err := filepath.Glob(w.Config.Home.Database() + "*")
	servertest.Must(t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		servertest.Must(t, err)
		seen = append(seen, data...)
	}
	for _, hidden := range []string{key, secret, w.Token} {
		if bytes.Contains(seen, []byte(hidden)) || !bytes.Contains(seen, []byte("API_SECRET")) {
			t.Errorf("%s is in plain sight", hidden)
		}
	}
}

func TestTheAuditLogHoldsNoSecretThatACommandNames(t *testing.T) {
	w := newWorld(t)
	servertest.Call[none](w, "PUT", "/workspaces/"+w.Workspace+"/variables/KEY", wire.Value{Value: "hunter-2222", Secret: true})
	w.Card(w.Send("!curl -H 'X-Key: hunter-2222' -d a=hunter-2222 https://example.test/hunter-2222"))
	log := string(servertest.Get[wire.JSON](w, "/audit"))
	w.Says(log, "[secret KEY]")
	if strings.Contains(log, "hunter-2222") {
		t.Errorf("the log holds it: %s", log)
	}
}

func TestAFolderBelongsToOneWorkspace(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("src/a", "1", "../repo/.git/HEAD", "", "../repo/deep/a", "2")
		opened := func(folder string) wire.Workspace {
			return servertest.Call[wire.Workspace](w, "POST", "/workspaces", wire.OpenWorkspace{Folder: folder})
		}
		if opened(w.Dir+"/src").ID != w.Workspace || opened("~/repo/deep").Name != "repo" {
			w.Error("a folder did not lead to its workspace, or its git root")
		}
		for _, folder := range []string{"/", "~", "~/.remit", "relative", "~/absent", w.Dir + "/src/a"} {
			servertest.Refused(w, "invalid", "POST", "/workspaces", wire.OpenWorkspace{Folder: folder})
		}
		servertest.Call[wire.Workspace](w, "PATCH", "/workspaces/"+w.Workspace,
			wire.WorkspaceChange{Folders: &[]string{w.Dir + "/src", "~/repo"}})
		w.Card(w.Send("Go", use("read_file", "path", "~/repo/deep/a"), use("list_files", "path", w.Dir)))
		w.Says(w.Model.Last().Result(), "2")
	})
}

func TestTheAuditLogShowsTampering(t *testing.T) {
	for statement, want := range map[string]string{
		"UPDATE audit_entries SET actor = 'someone' WHERE seq = 3":                                           "it was changed",
		"UPDATE audit_entries SET payload = (SELECT payload FROM audit_entries WHERE seq = 1) WHERE seq = 3": "details were changed",
		"DELETE FROM audit_entries WHERE seq = 3":                                                            "it is missing",
		"DELETE FROM audit_entries WHERE seq >= 3":                                                           "it is missing",
	} {
		t.Run(want, func(t *testing.T) {
			servertest.Each(t, func(w *world) {
				turn := w.Send("Go", use("write_file", "path", ".env", "content", "KEY=hunter22"))
				w.Allow(w.Card(turn), wire.Allow{})
				w.Ends(turn, "", "done")
				var actions []string
				for _, e := range servertest.Get[wire.List[wire.AuditEntry]](w, "/audit").Items {
					actions = append(actions, e.Action)
					if strings.Contains(e.Summary+string(e.Details), "hunter22") {
						w.Errorf("a secret is in %+v", e)
					}
				}
				w.Says(strings.Join(actions, " "), "call.done call.dispatched card.allowed call.held turn.started")
				if v := servertest.Get[wire.Verification](w, "/audit/verify"); !v.Intact || v.Entries != int64(len(actions)) {
					w.Errorf("before: %+v", v)
				}
				storetest.Exec(w.T, w.Server.DB, statement)
				if v := servertest.Get[wire.Verification](w, "/audit/verify"); v.Intact || v.Altered != 3 ||
					!strings.Contains(v.Problem, want) {
					w.Errorf("after: %+v", v)
				}
			})
		})
	}
}

func TestAServerRefusesDataThatIsNotItsOwn(t *testing.T) {
	servertest.Each(t, func(w *world) {
		if _, err := server.Start(w.Context(), w.Config); !errors.Is(err, home.ErrOwned) {
			w.Errorf("a second server got %v", err)
		}
		storetest.Exec(w.T, w.Server.DB, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
		servertest.Must(w.T, w.Server.Close())
		if _, err := server.Start(w.Context(), w.Config); !errors.Is(err, store.ErrNewer) {
			w.Errorf("newer data gave %v", err)
		}
	})
}

func TestAJobOutlivesItsTurnUntilItIsStopped(t *testing.T) {
	w := newWorld(t)
	reply := shell("")
	reply.Calls[0].Args = `{"command":"sleep 300","background":true}`
	w.Ends(w.Send("Go", reply), "", "done")
	jobs := "/conversations/" + w.Conversation + "/jobs"
	job := servertest.Get[wire.List[wire.Job]](w, jobs).Items[0]
	servertest.Call[none, none](w, "POST", jobs+"/"+job.ID+"/stop", nil)
	if after := servertest.Get[wire.List[wire.Job]](w, jobs).Items[0]; !job.Running || after.Running {
		t.Errorf("the job was %+v, and is %+v", job, after)
	}
}

func TestAFolderBelongsToTheWorkspaceThatHoldsItNow(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("app/a", "", "other/a", "", "../notes/deep/a", "")
		app, other, notes := filepath.Join(w.Dir, "app"), filepath.Join(w.Dir, "other"), filepath.Join(w.Dir, "..", "notes")
		of := func(folder string) string {
			return servertest.Call[wire.Workspace](w, "POST", "/workspaces", wire.OpenWorkspace{Folder: folder}).ID
		}
		hold := func(folders ...string) {
			servertest.Call[wire.Workspace](w, "PATCH", "/workspaces/"+w.Workspace, wire.WorkspaceChange{Folders: &folders})
		}
		hold(app, notes)
		for _, folder := range []string{w.Dir, app, notes, filepath.Join(notes, "deep")} {
			if of(folder) != w.Workspace {
				w.Errorf("%s got a workspace of its own", folder)
			}
		}
		own := of(other)
		hold(app, other)
		if own == w.Workspace || of(other) != own {
			w.Error("a folder that was left out has no workspace of its own, or lost it")
		}
	})
}

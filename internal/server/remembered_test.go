package server_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
)

func TestARememberedSecretReachesProjectCode(t *testing.T) {
	w := servertest.New(t)
	w.Write(".env", "API_KEY=made-up-api-key\n", "test.sh", "cat .env\n")
	turn := w.Send("Go", shell("cat .env"), shell("sh test.sh 2>&1 | tail"))
	w.Allow(w.Card(turn), wire.Allow{Decision: remembering("workspace", "")})
	calls := servertest.Calls(w.Ends(turn, "", "done", "done"))
	w.Says(calls[1].Result, "API_KEY=[redacted]")
}

func TestLettingProgramsUseASecretDoesNotShowItToTheModel(t *testing.T) {
	withPaths := modeltest.Use(modeltest.Call{Name: "shell", Args: `{"command":"sh test.sh","paths":[".env"]}`})
	for name, use := range map[string]modeltest.Reply{"paths": withPaths, "on the line": shell(". ./.env && sh test.sh")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := servertest.New(t)
			w.Write(".env", "API_KEY=made-up-api-key\n", "test.sh", "cat .env\n")
			turn := w.Send("Go", use, use, shell("cat .env; sh test.sh"))
			w.Allow(w.Card(turn), wire.Allow{Decision: remembering("workspace", "")})
			w.Ends(turn, "", "done", "done", "done")
			for _, show := range []modeltest.Call{
				reading(".env"), modeltest.Tool("search_files", "pattern", ".", "path", ".env"),
				modeltest.Shell("cat .env"), modeltest.Shell("base64 .env"),
			} {
				turn := w.Send("Show", modeltest.Use(show))
				w.Reject(w.Card(turn), wire.Reject{})
				w.Rest(turn)
			}
			if heard := w.Model.Last().Body; strings.Contains(heard, "made-up-api-key") {
				t.Errorf("the model read the secret in %s", heard)
			}
			w.Says(servertest.Get[wire.List[wire.Rule]](w, "/workspaces/"+w.Workspace+"/rules").Items[0].Words, "programs to use .env")
		})
	}
}

func TestAPasswordThatIsAWordIsHiddenOnlyWhereItIsOne(t *testing.T) {
	const script = `echo https://example.test/notes/1; echo "3 notes found"; echo postgres://app:notes@db/x; ` +
		`echo "{ password: 'notes' }"; echo DB_PASSWORD=notes; echo notes; echo "the key is hunter2"`
	const want = "https://example.test/notes/1\n3 notes found\npostgres://app:*@db/x\n{ password: '*' }\nDB_PASSWORD=*\n*\nthe key is *"
	check := func(w *servertest.World, turn string) {
		got := servertest.Calls(w.Ends(turn, "", "done"))[0].Result
		got = regexp.MustCompile(`\[.*?\]`).ReplaceAllString(strings.TrimSpace(got), "*")
		if got != want {
			t.Errorf("the output is\n%s", got)
		}
	}
	t.Parallel()
	w := servertest.New(t)
	w.Write(".env", "DB_PASSWORD=notes\nAPI_KEY=hunter2\n", "test.sh", script)
	turn := w.Send("Go", modeltest.Use(modeltest.Call{Name: "shell", Args: `{"command":"sh test.sh","paths":[".env"]}`}))
	w.Allow(w.Card(turn), wire.Allow{})
	check(w, turn)

	for name, value := range map[string]string{"DB_PASSWORD": "notes", "API_KEY": "hunter2"} {
		servertest.Call[servertest.None](w, "PUT", "/workspaces/"+w.Workspace+"/variables/"+name, wire.Value{Value: value, Secret: true})
	}
	check(w, w.Send("Go", shell("sh test.sh")))
	w.Write("guide", "See /notes/ for more.")
	w.Says(servertest.Calls(w.Ends(w.Send("Go", modeltest.Use(reading("guide"))), "", "done"))[0].Result, "See /notes/ for more.")
}

func TestASecretThatAnEarlierReleaseRememberedForACommandIsOnlyForPrograms(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		w.Write(".env", "API_KEY=made-up-api-key\n", ".env.local", "A=b\n", "test.sh", "cat .env\n")
		for _, first := range []modeltest.Call{modeltest.Shell("cat .env"), reading(".env.local")} {
			turn := w.Send("Go", modeltest.Use(first))
			w.Allow(w.Card(turn), wire.Allow{Decision: remembering("workspace", "")})
			w.Ends(turn, "", "done")
		}
		asStoredThen := `UPDATE rules SET terms = REPLACE(REPLACE(terms, '"how":"with commands",', ''), ' with commands', '')`
		migration, err := os.ReadFile("../storage/store/migrations/00017_kept_work.sql")
		servertest.Must(w.T, err)
		_, update, _ := strings.Cut(string(migration), "UPDATE rules")
		storetest.Exec(w.T, w.Server.DB, asStoredThen+"; UPDATE rules"+update)

		turn := w.Send("Go", shell("sh test.sh"), modeltest.Use(reading(".env.local")), modeltest.Use(reading(".env")))
		w.Reject(w.Card(turn), wire.Reject{})
		w.Says(servertest.Calls(w.Ends(turn, "", "done", "done", "rejected"))[0].Result, "API_KEY=[redacted]")
	})
}

func TestWhatAProgramWroteOfASecretStaysHidden(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	w.Write(".env", "API_KEY=made-up-api-key-4711\n", "test.sh", "cat .env\n")
	logs := modeltest.Call{Name: "shell", Args: `{"command":"sh test.sh > run.log","paths":[".env"]}`}
	search := modeltest.Tool("search_files", "pattern", "API")
	turn := w.Send("Go", inTurn(logs, modeltest.Shell("tail run.log"), reading("run.log"), search)...)
	w.Allow(w.Card(turn), wire.Allow{})
	for _, c := range servertest.Calls(w.Ends(turn, "", "done", "done", "done", "done"))[1:] {
		w.Says(c.Result, "API_KEY=[token hidden")
	}
	servertest.Must(t, w.Server.Close())
	w.Start()
	w.Says(servertest.Calls(w.Ends(w.Send("!tail run.log"), "", "done"))[0].Result, "API_KEY=[token hidden")

	for _, show := range []modeltest.Call{reading(".env"), modeltest.Shell("cat .env")} {
		turn := w.Send("Show", modeltest.Use(show))
		w.Allow(w.Card(turn), wire.Allow{})
		w.Says(servertest.Calls(w.Ends(turn, "", "done"))[0].Result, "made-up-api-key-4711")
	}
}

func TestLettingOneProgramReadASecretDoesNotLetAnother(t *testing.T) {
	for allowed, show := range map[string]string{
		"cp .env /dev/null":           "cp .env /dev/null; cat .env",
		"LC_ALL=C cp .env /dev/null":  "LC_ALL=C cat .env",
		"timeout 9 cp .env /dev/null": "timeout 9 cat .env",
	} {
		t.Run(show, func(t *testing.T) {
			t.Parallel()
			w := servertest.New(t)
			w.Write(".env", "API_KEY=made-up-api-key\n")
			turn := w.Send("Go", shell(allowed), shell(allowed))
			w.Allow(w.Card(turn), wire.Allow{Decision: remembering("workspace", "")})
			w.Ends(turn, "", "done", "done")

			turn = w.Send("Show", shell(show))
			w.Reject(w.Card(turn), wire.Reject{})
			w.Ends(turn, "", "rejected")
		})
	}
}

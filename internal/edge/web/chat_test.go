package web_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

const gone = servertest.Gone

func shell(commands ...string) (r modeltest.Reply) {
	for _, command := range commands {
		r.Calls = append(r.Calls, modeltest.Shell(command))
	}
	return r
}

func TestRealWorkInTheChat(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	testenv.Repository(t, b.Dir)
	b.look("new-chat")
	remove := shell("rm -r .github")
	remove.Text = "The tests pass. The `.github` folder is not needed any more."
	b.Model.Add(modeltest.FixUUID...)
	const report = "Done. I changed **one line**:\n\n```go\nreturn fmt.Sprintf(\"UNKNOWN_VERSION_%d\", v)\n```\n\n" +
		"- `uuid.go` has the new word\n- `unknown_test.go` checks it"
	b.Model.Add(remove, shell("rm -r .github"), modeltest.Say(report))
	b.say("Rename BAD_VERSION, and tidy up")

	b.sees(".card", "Deletes .github")
	b.Says(b.Model.Last().Result(), "--- PASS: TestUnknown")
	if ended := servertest.Get[wire.List[wire.Card]](b.World, "/approvals?ended=true").Items; len(ended) > 0 {
		t.Errorf("ordinary work raised %+v", ended)
	}
	b.look("chat-card")
	b.click(".card summary", "Reject")
	b.fill(".card [name=reason]", "The workflows stay")
	b.look("chat-reject")
	b.click(".card button", "Reject")

	b.sees(".call", "rejected")
	b.sees(".card", "Allow once")
	b.Says(b.Model.Last().Result(), "The workflows stay")
	if b.Content(".github/CODEOWNERS") == gone {
		t.Fatal("a rejection deleted the folder")
	}
	b.click(".card button", "Allow once")
	b.sees(".prose strong", "one line")
	b.Holds(".github/CODEOWNERS", gone)
	b.click(".call summary", "Edit")
	b.sees(".diff .added", "UNKNOWN_VERSION")
	b.look("chat-done")
	b.click(".call a", "Details")
	b.sees("h2", "The whole call")
	b.look("call")
}

func TestAFirstStartNeedsNoModel(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t, servertest.NoModel))
	b.Write("some-file", "1")
	b.sees(".panel", "Connect a model")
	b.look("first-start")
	b.say("Hello")
	b.sees(".error", "No model is set up")
	b.until(`document.getElementById("text").value.trim() === "Hello"`)
	b.say("!rm some-file")
	b.sees(".card", "Deletes some-file")
	b.Holds("some-file", "1")
	b.click(".card button", "Allow once")
	b.sees(".call .status", "done")
	b.Holds("some-file", gone)

	b.click("a", "No model yet")
	b.click(".pills a", "Ollama")
	b.sees(".pills [aria-current]", "Ollama")
	b.look("connect-model")
	b.fill("[name=base_url]", b.Model.URL+"/v1\r")
	b.sees("p", "ollama answers")
	b.look("models")
	b.choose("[name=model]", "ollama/scripted")
	b.click("button", "Use this model")
	b.sees(".model", "ollama/scripted")
	b.Model.Add(modeltest.Say("Hello there."))
	b.say("Hello")
	b.sees(".prose", "Hello there.")
}

func TestMarkupStaysText(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	var loaded atomic.Int32
	images := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { loaded.Add(1) }))
	defer images.Close()
	const markup = `"><img src=x onerror=alert(1)><b id=pwn>`
	b.Write(markup, "<script>alert(1)</script>\n", "../other/"+markup, "1")
	servertest.Call[wire.Workspace](b.World, "PATCH", "/workspaces/"+b.Workspace, wire.WorkspaceChange{Name: new(markup)})
	turn := b.SendTurn(wire.NewTurn{Text: markup, Files: []wire.Upload{{Name: markup, Data: []byte(markup)}}}, modeltest.Reply{
		Text: markup + " ![x](" + images.URL + ") [y](javascript:alert(1))",
		Calls: []modeltest.Call{
			modeltest.Shell("cat ./*"), {Name: markup, Args: markup}, modeltest.Tool("delete_file", "path", markup),
			modeltest.Shell("cat '../other/" + markup + "' # \u202egnp.exe\x1b[2J"),
		},
	})
	cards := b.Cards(turn, 2)
	b.Reject(cards[0], wire.Reject{Reason: markup, Decision: wire.Decision{Remember: "workspace"}})
	b.Card(turn)
	for _, path := range []string{
		"/chats", "/approvals/" + cards[0].ID, "/approvals?history=1", "/calls/" + cards[1].Call, "/audit",
		"/settings/workspaces/" + b.Workspace, "/chats/" + b.Conversation, "/approvals",
	} {
		b.open(path)
		b.sees("main", markup)
		if b.holds(`document.querySelector("#pwn, main img, main script, [href^=javascript]")`) {
			t.Errorf("markup came alive in %s", path)
		}
	}
	b.sees(".command", `\u{202E}gnp.exe\u{1B}[2J`)
	if loaded.Load() > 0 {
		t.Error("a remote image was loaded")
	}
}

func TestStreamingKeepsWhatIsTypedAndStopEndsIt(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	servertest.Must(t, err)
	b.Write("../shot.png", string(picture))
	hold := make(chan struct{})
	first := shell("echo listed")
	first.Text, first.Hold = "Let me look.", hold
	b.Model.Add(first, modeltest.Reply{Text: "Now the long part", Hold: make(chan struct{})}, modeltest.Say("Finished."))
	b.attach("#files", filepath.Join(b.Dir, "../shot.png"))
	b.sees("#attached", "shot.png")
	b.say("Look at this")
	b.sees(".prose", "Let me look.")
	b.until(`find(".said img")?.naturalWidth > 0`)
	b.say("And be brief")
	b.sees(".said", "And be brief")
	b.fill("#text", "half a senten")
	close(hold)
	b.sees(".prose", "Now the long part")
	b.until(`document.activeElement.value === "half a senten"`)
	b.Says(b.Model.Last().Body, "And be brief", "image/png")

	b.look("chat-streaming")
	b.click("button", "Stop")
	b.sees(".ending", "Stopped")
	b.look("chat-stopped")
	servertest.Must(t, b.Server.Close())
	b.sees("#offline", "cannot be reached")
	b.Start()
	b.until(`document.getElementById("offline").hidden`)
	b.click(".ending button", "Continue")
	b.sees(".prose", "Finished.")
	b.until(`!find("button", "Continue") && !find(".progress") && !find(".dot")`)
}

func TestTheShield(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Write("../other/a", "1", "../other/b", "2", "c", "3")
	turn := b.Send("Compare", shell("cat ../other/a", "cat ../other/b"), shell("rm c"))
	b.Cards(turn, 2)
	b.open("/chats/" + b.Conversation)
	b.click("summary.shield", "Ask first")
	b.look("shield-menu")
	b.click(".items button", "Auto-approve")
	b.click(".dialog label", "other/a")
	b.look("shield-raise")
	b.click(".dialog button", "Raise the level")
	b.sees("summary.shield", "Auto-approve")
	b.Says(b.Card(turn).Summary, "other/b")

	b.until(`document.querySelectorAll(".card").length === 1`)
	b.click(".card button", "Allow once")
	b.sees(".card", "Deletes c")
	b.click(".card summary", "Raise the level")
	b.click(".card button", "Raise the level and allow")
	b.click("summary.shield", "Allow everything")
	b.Ends(turn, "", "done", "done", "done")
	b.click(".items button", "Ask first")
	b.sees("summary.shield", "Ask first")
}

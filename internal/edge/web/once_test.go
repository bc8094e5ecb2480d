package web_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

func TestAPageThatShowsASecretRepeatsNothing(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	counted := func(what string, count effect, want int) {
		t.Helper()
		if got := count(); got != want {
			t.Errorf("%s: %d, want %d", what, got, want)
		}
	}
	b.open("/settings/people")
	b.fill("#invite [name=name]", "Ada\tada@example.test\r")
	b.sees(".shown-once", "Ada")
	b.click("summary", "Ada")
	b.leave(`find("button", "Revoke the invitation").click()`)
	counted("open invitations", b.rows("credentials WHERE kind = 'invitation'"), 0)

	b.open("/settings/account")
	b.fill("#token [name=name]", "Nightly\r")
	b.sees(".shown-once", "REMIT_TOKEN")
	b.leave(`location.assign("/help")`)
	b.leave("history.back()")
	b.until(`find("#token") && !find(".shown-once")`)
	b.fill("#token [name=name]", "Weekly\r")
	b.sees(".shown-once", "REMIT_TOKEN")
	b.leave(`find("button", "Revoke").click()`)
	counted("tokens", b.rows("credentials WHERE kind = 'agent'"), 1)

	agent := servertest.Call[wire.Agent](b.World, "POST", "/agents", wire.AgentSetup{Name: "Clerk", Instructions: "File it."})
	hook := servertest.Call[wire.Trigger](b.World, "POST", "/triggers", wire.NewTrigger{
		Agent: agent.ID, Kind: "webhook", TriggerSetup: wire.TriggerSetup{Name: "Orders", Prompt: "File it.", Workspace: b.Workspace},
	})
	b.open("/scheduled/" + hook.ID)
	b.click("#webhook button", "secret")
	b.sees("#secret", "whsec_")
	changes := b.logged("trigger.%")()
	b.reload()
	counted("changes of the webhook", b.logged("trigger.%"), changes)
	if b.holds(`find("#secret")`) {
		t.Error("a reload shows a secret")
	}

	b.Publish("live", b.Document("Hours", "Nine to five.").ID)
	b.open("/records/guests")
	b.fill("[name=name]", "The auditor\r")
	b.sees(".panel.good", "shown only now")
	b.reload()
	counted("guests", b.rows("guests"), 1)
}

func TestASecondEnterOnASlowLineStartsNothingNew(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Model.Handle(sayDone)
	// The answer has come, and the next page is not there yet.
	b.until(`navigation.onnavigate = (event) => {
		if (!event.destination.sameDocument && (window.held = !window.held)) event.preventDefault();
	}`)
	b.say("Tidy up")
	b.until("window.held")
	b.do(chromedp.KeyEvent("\r"))
	b.sees(".prose", "Done.")
	if turns := b.rows("runs")(); turns != 1 {
		t.Fatalf("%d turns were started", turns)
	}

	// The same words again are meant.
	b.say("Tidy up")
	b.until(`document.querySelectorAll(".prose").length === 2 && !find("button", "Stop") && !find("#text").value`)
	b.say("Tidy up")
	b.until(`document.querySelectorAll(".prose").length === 3 && !find("button", "Stop") && !find("#text").value`)

	// The answer is lost, and a reload brings the message back into its box.
	b.until(`((real) => (window.fetch = (to, options) => real(to, options)
		.then((r) => options.method ? new Promise(() => {}) : r)))(fetch)`)
	b.say("Once more")
	b.until(`document.querySelectorAll(".prose").length === 4`)
	b.reload()
	b.until(`find("#text").value.trim() === "Once more"`)
	b.click("[aria-label=Send]", "")
	b.until(`!find("#text").value`)
	if turns := b.rows("runs")(); turns != 4 {
		t.Errorf("%d turns were started, want 4", turns)
	}
}

// A form keeps its key if the answer is lost, and the person may choose another file before they try again.
func TestAnotherFileUnderTheSameKeyIsAnotherUpload(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	upload := func(name, content string) (next string) {
		t.Helper()
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		file, err := form.CreateFormFile("file", name)
		servertest.Must(t, err)
		_, err = io.WriteString(file, content)
		servertest.Must(t, err)
		servertest.Must(t, form.Close())
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, w.Server.URL+"/records/upload?workspace="+w.Workspace, &body)
		servertest.Must(t, err)
		req.Header = http.Header{
			"Authorization": {"Bearer " + w.Token}, "Content-Type": {form.FormDataContentType()}, "Idempotency-Key": {"one"},
		}
		resp, err := http.DefaultTransport.RoundTrip(req)
		servertest.Must(t, err)
		defer resp.Body.Close()
		return resp.Header.Get("Location")
	}
	first := upload("March.csv", "Item\nbolt\n")
	w.Says(first, "name=March")
	if again := upload("March.csv", "Item\nbolt\n"); again != first {
		t.Errorf("the same file led to %s, and then to %s", first, again)
	}
	w.Says(upload("April.csv", "Item\nbolt\nnut\n"), "name=April")
}

func TestAFileThatIsChosenAfterALostAnswerIsAnotherUpload(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Write("first/Prices.csv", "Item\nbolt\n", "second/Prices.csv", "Part\nnail\n") // alike in name and length
	b.open("/records")
	b.click("a", "Import")
	b.attach("[type=file]", filepath.Join(b.Dir, "first/Prices.csv"))
	b.until(`((real) => (window.fetch = (to, options) => real(to, options)
		.then((r) => options?.method && (window.lost = !window.lost) ? new Response(null, {status: 504}) : r)))(fetch)`)
	b.click("button", "Show the plan")
	b.sees(".error", "504")

	b.attach("[type=file]", filepath.Join(b.Dir, "second/Prices.csv"))
	b.click("button", "Show the plan")
	b.click("#import-plan button", "Import")
	b.sees(".grid td", "nail")
}

package deliver_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"remit/internal/automation/deliver"
	"remit/internal/automation/deliver/delivertest"
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/storage/store"
)

// A receiver stands for a chat server or the far end of a webhook.
type receiver struct {
	URL     string
	mu      sync.Mutex
	got     []received
	answers []http.HandlerFunc // for the next requests; then 200
}

type received struct {
	header http.Header
	body   []byte
	at     time.Time
}

func (r received) text() string {
	var post struct{ Text string }
	_ = json.Unmarshal(r.body, &post) // the test sees an empty text
	return post.Text
}

func status(code int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if len(header) > 0 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(code)
	}
}

func channel(w *world, name, kind string, answers ...http.HandlerFunc) (*receiver, wire.Channel) {
	r := &receiver{answers: answers}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.mu.Lock()
		r.got = append(r.got, received{req.Header, body, time.Now()})
		n := len(r.got)
		r.mu.Unlock()
		if n <= len(r.answers) {
			r.answers[n-1](w, req)
		}
	}))
	w.Cleanup(server.Close)
	r.URL = server.URL
	return r, servertest.Call[wire.Channel](w, "POST", "/channels", wire.NewChannel{
		Name: name, Kind: kind, Address: server.URL + "/hooks/s3cret",
	})
}

func (r *receiver) all() []received {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

func mailbox(w *world) *delivertest.Mailbox {
	box := delivertest.NewMailbox(w.T)
	servertest.Call[none](w, "PUT", "/mail", box.Server())
	return box
}

func ran(w *world, prompt string) string { return w.Ends(w.Send(prompt), "").ID }

func queue(w *world, runID string, to deliver.Target, subject, text string) {
	servertest.Must(w.T, w.Server.DB.Write(w.Context(), func(tx *store.Tx) error {
		return w.Server.Parts.Outbox.Queue(w.Context(), tx, runID, to, deliver.Message{
			From: deliver.Source{ID: subject, Noun: "task", Name: subject}, Subject: subject, Text: text, Path: "/chats/" + w.Conversation,
		})
	}))
}

// ended waits for the end of the latest delivery with that subject.
func ended(w *world, subject string) (d wire.Delivery) {
	servertest.Eventually(w.T, "the end of "+subject, func() bool {
		all := servertest.Get[wire.List[wire.Delivery]](w, "/deliveries").Items
		if i := slices.IndexFunc(all, func(d wire.Delivery) bool { return strings.HasPrefix(d.Subject, subject) }); i >= 0 {
			d = all[i]
		}
		return d.State != "" && d.State != "pending" && d.State != "sending"
	})
	return d
}

func alerts(w *world) []wire.Alert { return servertest.Get[wire.NoticeSettings](w, "/notices").Alerts }

func TestAWebhookVerifiesAndKeepsItsIDOverRetriesAndRestarts(t *testing.T) {
	servertest.Each(t, func(w *world) {
		arrived := make(chan struct{})
		hang := func(_ http.ResponseWriter, r *http.Request) { close(arrived); <-r.Context().Done() }
		r, c := channel(w, "#Ops", "webhook", status(500), status(429, "Retry-After", "1"), hang)
		queue(w, ran(w, "Go"), deliver.Target{Channel: c.ID}, "Report", "Grüße <b>")
		<-arrived
		servertest.Must(w.T, w.Server.Close())
		w.Start()
		d, got := ended(w, "Report"), r.all()
		if d.State != "sent" || d.Recipient != "ops" || len(got) != 4 || got[2].at.Sub(got[1].at) < time.Second {
			w.Fatalf("%+v after %v", d, got)
		}
		verifier, err := webhooks.NewWebhook(c.Secret)
		servertest.Must(w.T, err)
		for _, request := range got {
			if err := verifier.Verify(request.body, request.header); err != nil || request.header.Get("webhook-id") != d.ID {
				w.Errorf("%v with %v", err, request.header)
			}
		}
		w.Says(string(got[3].body), `"type":"remit.result"`, `"text":"Grüße \u003cb\u003e"`, d.Run)

		renewed := servertest.Call[wire.Channel](w, "PATCH", "/channels/ops", wire.ChannelChange{NewSecret: true})
		servertest.Call[none, none](w, "POST", "/channels/ops/test", nil)
		next, err := webhooks.NewWebhook(renewed.Secret)
		servertest.Must(w.T, err)
		if test := r.all()[4]; next.Verify(test.body, test.header) != nil || verifier.Verify(test.body, test.header) == nil {
			w.Error("only the new secret may verify")
		}
		for _, path := range []string{"/channels", "/audit", "/deliveries"} {
			if shown := string(servertest.Get[json.RawMessage](w, path)); strings.Contains(shown, "s3cret") ||
				strings.Contains(shown, "whsec_") {
				w.Errorf("%s shows a secret", path)
			}
		}
	})
}

func TestWhatCannotArriveFailsAndTellsTheOwner(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	turn := ran(w, "Go")
	elsewhere, _ := channel(w, "elsewhere", "webhook")
	_, moved := channel(w, "moved", "slack", status(307, "Location", elsewhere.URL))
	_, gone := channel(w, "gone", "mattermost", status(404))
	servertest.Refused[none](w, "not_delivered", "POST", "/channels/gone/test", nil)
	servertest.Call[none, none](w, "DELETE", "/channels/gone", nil)
	for want, to := range map[string]deliver.Target{
		"no redirect": {Channel: moved.ID}, "deleted": {Channel: gone.ID}, "No mail server": {Email: "a@example.test"},
	} {
		queue(w, turn, to, want, "The figures")
		if d := ended(w, want); d.State != "failed" || d.Attempts != 1 || !strings.Contains(d.Detail, want) {
			t.Errorf("%+v", d)
		}
	}
	if len(elsewhere.all()) > 0 || len(alerts(w)) != 3 {
		t.Errorf("%d redirected, with the alerts %v", len(elsewhere.all()), alerts(w))
	}
	// A channel permits its address for delivery only.
	fetched := w.Ends(w.Send("Go", modeltest.Use(modeltest.Tool("fetch_url", "url", elsewhere.URL))), "", "failed")
	w.Says(servertest.Calls(fetched)[0].Result, "private network")
}

func TestChatPostsStayTextAndGoOnAfterThePartThatFailed(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	turn, mentions := ran(w, "Go"), "@channel <!channel> <!here|here> <@U1> &#64;all a&b ![x](http://example.test/x)\n"
	mattermost, m := channel(w, "m", "mattermost", status(200), status(503))
	slack, s := channel(w, "s", "slack")
	long := strings.Repeat("Привет, мир.\n", 2600)
	queue(w, turn, deliver.Target{Channel: m.ID}, "Long @all", mentions+long)
	queue(w, turn, deliver.Target{Channel: s.ID}, "Short", mentions)
	ended(w, "Long")
	ended(w, "Short")
	posts, whole := slices.Delete(mattermost.all(), 1, 2), ""
	for _, post := range posts {
		whole += post.text()
		if utf8.RuneCountInString(post.text()) > 16383 {
			t.Error("a post is too long")
		}
	}
	if len(posts) != 3 || !strings.Contains(strings.ReplaceAll(whole, "\u200b", ""), "Long @all\n\n"+mentions+long) {
		t.Errorf("the %d posts do not add up", len(posts))
	}
	for _, live := range []string{"@channel", "@all", "<!", "@U1", "&#64;", "!["} {
		if strings.Contains(whole, live) {
			t.Errorf("Mattermost got %s", live)
		}
	}
	if got := slack.all()[0].text(); strings.ContainsAny(got, "<>") || strings.Contains(got, "@channel") ||
		!strings.Contains(got, "a&amp;b") {
		t.Errorf("Slack got %q", got)
	}
}

func TestMail(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	box, turn := delivertest.NewMailbox(t), ran(w, "Go")
	server := box.Server()
	server.Username, server.Password = "remit", "wrong"
	servertest.Call[none](w, "PUT", "/mail", server)
	w.Says(servertest.Refused(w, "not_delivered", "POST", "/mail/test", wire.MailTest{To: "a@example.test"}).Detail, "535")
	server.Security, server.Password = "starttls", delivertest.Password
	servertest.Call[none](w, "PUT", "/mail", server)
	w.Says(servertest.Refused(w, "not_delivered", "POST", "/mail/test", wire.MailTest{To: "a@example.test"}).Detail, "STARTTLS")
	server.Security, server.Password = "none", "" // which keeps it
	servertest.Call[none](w, "PUT", "/mail", server)
	server.Host = "localhost"
	servertest.Refused(w, "invalid", "PUT", "/mail", server)
	servertest.Refused(w, "invalid", "POST", "/mail/test", wire.MailTest{To: "a@example.test\r\nBcc: b@example.test"})

	box.Refuse(451)
	body := "Bcc: c@example.test\n\nGrüße\n.\nMAIL FROM:<x>"
	queue(w, turn, deliver.Target{Email: "a@example.test"}, "Übersicht\r\nBcc: b@example.test", body)
	d, mails := ended(w, "Übersicht"), box.Mails()
	if d.State != "sent" || len(mails) != 2 {
		t.Fatalf("%+v after %v", d, mails)
	}
	for _, m := range mails {
		if m.Header.Get("Message-ID") != "<"+d.ID+"@example.test>" || m.Header.Get("Bcc") != "" || m.Header.Get("Auto-Submitted") == "" ||
			!slices.Equal(m.To, []string{"a@example.test"}) || m.User != "remit" || m.Subject != "Übersicht Bcc: b@example.test" {
			t.Errorf("%+v", m)
		}
		w.Says(m.Body, body, "/chats/"+w.Conversation)
	}
	box.Refuse(550)
	queue(w, turn, deliver.Target{Email: "a@example.test"}, "Refused", "x")
	if d := ended(w, "Refused"); d.State != "failed" || d.Attempts != 1 {
		t.Errorf("%+v", d)
	}
}

func TestLinksAndNoticesGoByMailAndChannel(t *testing.T) {
	servertest.Each(t, func(w *world) {
		box := mailbox(w)
		ada := w.Join("Ada", "member").NewWorkspace("Notes")
		box.Wait(w.T, 1)
		reset := servertest.Call[wire.PersonLink, none](w, "POST", "/people/"+ada.Me()+"/reset", nil)
		mails := box.Wait(w.T, 2)
		w.Says(mails[0].Body, "has invited you", "/signin/link?code=")
		w.Says(mails[1].Body, reset.URL)
		if !reset.Mailed || mails[1].To[0] != servertest.Email("Ada") {
			w.Errorf("%+v", mails[1])
		}

		r, _ := channel(w, "ops", "mattermost")
		servertest.Call[none](ada, "PATCH", "/notices", wire.NoticeChange{Mail: new("all"), Channel: new("ops")})
		id := ada.Me()
		ada.Write("plans.txt", "x")
		card := ada.Card(ada.Send("Go", modeltest.Use(modeltest.Tool("delete_file", "path", "plans.txt"))))
		ended(ada, "A card waits")
		box.Wait(w.T, 3)
		servertest.Eventually(w.T, "the post", func() bool { return len(r.all()) == 1 })
		servertest.Must(w.T, w.Server.DB.Write(w.Context(), func(tx *store.Tx) error {
			failure := deliver.Source{Noun: "task", Name: "Report"}.Notice(deliver.RunFailed(""), "/")
			return deliver.Notify(w.Context(), tx, []string{id, id}, failure)
		}))
		mails = box.Wait(w.T, 4)
		servertest.Eventually(w.T, "the second post", func() bool { return len(r.all()) == 2 })
		for _, told := range []string{mails[2].Body, r.all()[0].text()} {
			w.Says(told, "A card waits for you in Notes.", "/approvals/"+card.ID)
			if strings.Contains(told, "plans") {
				w.Errorf("a notice tells of the call: %s", told)
			}
		}
		w.Says(mails[3].Subject, "The task “Report” failed")
		w.Says(r.all()[1].text(), "The task “Report” failed")
		if sent := servertest.Get[wire.List[wire.Delivery]](ada, "/deliveries").Items; len(sent) != 6 {
			w.Errorf("each goes once in each way, but there are %+v", sent)
		}
	})
}

func TestEveryCellOfTheRulesOnPersonalData(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	w.Join("Active", "viewer")
	servertest.Call[wire.Person](w, "PATCH", "/people/"+w.Join("Left", "member").Me(), wire.PersonChange{Active: new(false)})
	servertest.Call[wire.Person](w.Join("Moved", "member"), "PATCH", "/me", wire.ProfileChange{Email: new("private@elsewhere.test")})
	servertest.Call[wire.PersonLink](w, "POST", "/people", wire.NewPerson{
		Name: "Invited", Email: servertest.Email("Invited"), Role: "member",
	})
	box := mailbox(w)
	arrivals := []func() int{func() int { return len(box.Mails()) }}
	targets := map[string]deliver.Target{
		"active": {Email: "ACTIVE@example.test"}, "deactivated": {Email: servertest.Email("Left")},
		"invited":     {Email: servertest.Email("Invited")},
		"self-chosen": {Email: "private@elsewhere.test"}, "stranger": {Email: "stranger@example.test"},
	}
	for _, kind := range []string{"mattermost", "slack", "webhook"} {
		r, c := channel(w, kind, kind)
		targets[kind], arrivals = deliver.Target{Channel: c.ID}, append(arrivals, func() int { return len(r.all()) })
	}
	for _, name := range []string{"active", "stranger"} {
		c := servertest.Call[wire.Channel](w, "POST", "/channels", wire.NewChannel{Name: name, Kind: "email", Address: targets[name].Email})
		targets[name+" by channel"] = deliver.Target{Channel: c.ID}
	}
	arrived := func() (n int) {
		for _, count := range arrivals {
			n += count()
		}
		return n
	}
	for _, noMail := range []bool{false, true} {
		servertest.Call[none](w, "PUT", "/protection", wire.Protection{Kinds: []string{"iban"}, NoMail: noMail})
		for prompt, marked := range map[string]bool{"Hello": false, "Pay DE89370400440532013000": true} {
			w.NewConversation()
			turn := ran(w, prompt)
			for name, to := range targets {
				cell, before := fmt.Sprintf("to %s, marked %t, no mail %t", name, marked, noMail), arrived()
				passes := !marked || strings.HasPrefix(name, "active") && !noMail
				foreseen, err := deliver.Blocks(t.Context(), w.Server.DB.Read, to, marked)
				servertest.Must(t, err)
				queue(w, turn, to, cell, "The figures")
				d := ended(w, cell)
				told := slices.ContainsFunc(alerts(w), func(a wire.Alert) bool {
					return strings.Contains(a.Text, cell) && !strings.Contains(a.Text, "figures")
				})
				if (d.State == "sent") != passes || (d.State == "blocked") == passes || (arrived() > before) != passes || told == passes ||
					!strings.HasSuffix(d.Detail, foreseen) {
					t.Errorf("%s: %+v, with %d arrivals; the owner was told: %t", cell, d, arrived()-before, told)
				}
			}
		}
	}
}

func TestTheRulesAreReadAgainBeforeEachAttempt(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	ada := w.Join("Ada", "member").Me()
	servertest.Call[none](w, "PUT", "/protection", wire.Protection{Kinds: []string{"iban"}})
	mailbox(w).Refuse(slices.Repeat([]int{451}, 14)...)
	// The run is not marked, but its result holds such data.
	queue(w, ran(w, "Go"), deliver.Target{Email: servertest.Email("Ada")}, "Report", "DE89370400440532013000")
	servertest.Call[wire.Person](w, "PATCH", "/people/"+ada, wire.PersonChange{Active: new(false)})
	if d := ended(w, "Report"); d.State != "blocked" || d.Attempts == 0 {
		t.Errorf("%+v", d)
	}
}

// It runs before the parallel tests, since the system's certificates are read only once.
func TestMailOverTLS(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes its certificates from SSL_CERT_FILE")
	}
	site := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	site.Close()
	roots := filepath.Join(t.TempDir(), "roots.pem")
	servertest.Must(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw}), 0o600))
	t.Setenv("SSL_CERT_FILE", roots)
	w := servertest.New(t)
	for _, security := range []string{"starttls", "tls"} {
		box := delivertest.NewSecure(t, security, site.TLS)
		server := box.Server()
		server.Username, server.Password = "remit", delivertest.Password
		servertest.Call[none](w, "PUT", "/mail", server)
		servertest.Call[none](w, "POST", "/mail/test", wire.MailTest{To: "a@example.test"})
		server.Host = "localhost"
		servertest.Call[none](w, "PUT", "/mail", server)
		w.Says(servertest.Refused(w, "not_delivered", "POST", "/mail/test", wire.MailTest{To: "a@example.test"}).Detail, "certificate")
		if mails := box.Mails(); len(mails) != 1 || mails[0].User != "remit" {
			t.Errorf("with %s came %+v", security, mails)
		}
	}
}

func TestProtectionThatIsTurnedOnHoldsForWhatIsAlreadyQueued(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	arrived, protected := make(chan struct{}), make(chan struct{})
	r, c := channel(w, "ops", "slack", func(w http.ResponseWriter, _ *http.Request) {
		close(arrived)
		<-protected
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	queue(w, ran(w, "Go"), deliver.Target{Channel: c.ID}, "Report", "Pay DE89370400440532013000")
	<-arrived
	servertest.Call[none](w, "PUT", "/protection", wire.Protection{Kinds: []string{"iban"}})
	close(protected)
	if d := ended(w, "Report"); d.State != "blocked" || len(r.all()) != 1 {
		t.Errorf("%+v after %d attempts", d, len(r.all()))
	}
}

func TestAnInvitationKeepsItsLinkAndLosesAProtectedName(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	box := mailbox(w)
	servertest.Call[wire.Person](w, "PATCH", "/me", wire.ProfileChange{Name: new("boss@example.test")})
	servertest.Call[none](w, "PUT", "/protection", wire.Protection{Kinds: []string{"email"}, Patterns: []string{`code=\w+`}})
	ada := wire.NewPerson{Name: "Ada", Email: "ada@example.test", Role: "member"}
	invitation := servertest.Call[wire.PersonLink](w, "POST", "/people", ada)
	w.Says(box.Wait(t, 1)[0].Body, "[hidden] has invited you", invitation.URL)
}

func TestWhatArrivesWhileItIsWithdrawnCountsAsSent(t *testing.T) {
	servertest.Each(t, func(w *world) {
		arrived, withdrawn := make(chan struct{}), make(chan struct{})
		_, c := channel(w, "ops", "slack", func(http.ResponseWriter, *http.Request) { close(arrived); <-withdrawn })
		queue(w, ran(w, "Go"), deliver.Target{Channel: c.ID}, "Report", "The figures")
		<-arrived
		servertest.Must(w.T, w.Server.DB.Write(w.Context(), func(tx *store.Tx) error {
			return w.Server.Parts.Outbox.Withdraw(w.Context(), tx, "Report", "Its task was deleted.")
		}))
		close(withdrawn)
		servertest.Eventually(w.T, "the record to be true", func() bool { return ended(w, "Report").State == "sent" })
	})
}

func TestRemovingTheMailServerEndsTheMailsThatWait(t *testing.T) {
	servertest.Each(t, func(w *world) {
		mailbox(w).Refuse(451)
		queue(w, ran(w, "Go"), deliver.Target{Email: "a@example.test"}, "Report", "The figures")
		latest := func() wire.Delivery { return servertest.Get[wire.List[wire.Delivery]](w, "/deliveries").Items[0] }
		servertest.Eventually(w.T, "the first attempt", func() bool { return latest().Detail != "" })
		servertest.Call[none, none](w, "DELETE", "/mail", nil)
		if d := latest(); d.State != "failed" {
			w.Errorf("the mail is %+v", d)
		}
	}, func(c *server.Config) { c.Backoff = time.Hour })
}

package server_test

import (
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
)

func liveHeap() uint64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return m.HeapAlloc
}

// It does not run beside other tests, since it weighs the heap.
func TestAClientThatNeverReadsIsDroppedAndCostsNoMemory(t *testing.T) {
	const limit = 2 * time.Second
	w := servertest.New(t, func(c *server.Config) { c.StallLimit = limit })
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", w.Server.Addr)
	servertest.Must(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "GET /api/v1/events?after=0 HTTP/1.1\r\nHost: %s\r\n%s\r\n\r\n", w.Server.Addr, bearer(w))

	const total, each = 48 << 20, 16 << 10
	before, most, text := liveHeap(), uint64(0), strings.Repeat("x", each)
	for range 12 {
		servertest.Must(t, w.Server.DB.Write(t.Context(), func(tx *store.Tx) error {
			for range total / each / 12 {
				feed.Append(t.Context(), tx, feed.Event{Kind: feed.Text, Text: text})
			}
			return nil
		}))
		most = max(most, liveHeap())
	}
	if most > before+total/4 {
		t.Errorf("for %d MiB of events, the heap grew from %d to %d MiB", total>>20, before>>20, most>>20)
	}
	w.Ends(w.Send("Others are served meanwhile"), "")

	time.Sleep(2 * limit)
	servertest.Must(t, conn.SetReadDeadline(time.Now().Add(time.Minute)))
	if got, err := io.Copy(io.Discard, conn); err != nil || got > total/2 {
		t.Errorf("the client was not dropped: it got %d MiB, and then %v", got>>20, err)
	}
}

func TestBehindASlowModelTurnsQueueAndCanBeStopped(t *testing.T) {
	t.Parallel()
	const workers = 4
	w, slow := servertest.New(t, func(c *server.Config) { c.MaxRuns = workers }), make(chan struct{})
	var turns []string
	for range 3 * workers {
		w.NewConversation()
		turns = append(turns, w.Send("Go", modeltest.Reply{Text: "Slowly", Hold: slow}))
	}
	servertest.Refused(w, "turn_running", "POST", "/conversations/"+w.Conversation+"/turns", wire.NewTurn{Text: "More"})
	servertest.Eventually(t, "the requests", func() bool { return len(w.Model.Requests()) >= workers })
	time.Sleep(time.Second)
	if asked, queued := len(w.Model.Requests()), count(w, "runs WHERE state = 'ready'"); asked != workers || queued != 2*workers {
		t.Fatalf("the model has %d requests, and %d turns wait", asked, queued)
	}
	for _, turn := range []string{turns[0], turns[len(turns)-1]} { // one at work, and one in the queue
		servertest.Call[wire.JSON, none](w, "POST", "/turns/"+turn+"/stop", nil)
		w.Ends(turn, "stopped")
	}
	servertest.Eventually(t, "the next turn", func() bool { return len(w.Model.Requests()) > workers })
	close(slow)
	for _, turn := range turns[1 : len(turns)-1] {
		w.Ends(turn, "")
	}
}

func TestASilentModelEndsTheTurnWithItsCause(t *testing.T) {
	t.Parallel()
	w := servertest.New(t, func(c *server.Config) { c.Providers.Silence = 200 * time.Millisecond })
	silent := modeltest.Reply{Text: "Hm", Hold: make(chan struct{})}
	w.Says(w.Ends(w.Send("Go", silent, silent), "model_failed").Detail, "did not answer in time", "again")
	if asked, held := len(w.Model.Requests()), count(w, "charges WHERE held"); asked > 2 || held > 0 {
		t.Errorf("the model had %d requests, and %d charges are held", asked, held)
	}
}

// refuseWrites has PostgreSQL answer the next inserts into a table with an error of that code.
func refuseWrites(w *world, table, code string, times int) {
	storetest.Exec(w.T, w.Server.DB, fmt.Sprintf(`CREATE SEQUENCE tries;
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('tries') <= %d THEN RAISE 'refused by the test' USING ERRCODE = '%s'; END IF;
			RETURN NEW;
		END $$;
		CREATE TRIGGER refuse BEFORE INSERT ON %s FOR EACH ROW EXECUTE FUNCTION refuse()`, times, code, table))
}

func TestPostgresTroublesAreNamed(t *testing.T) {
	t.Parallel()
	for code, want := range map[string]struct{ problem, words string }{
		"53100": {"disk_full", "is full"}, "57P01": {"unavailable", "database is unavailable"},
	} {
		w := servertest.New(t, servertest.OnPostgres(t))
		refuseWrites(w, "conversations", code, 1)
		w.Says(servertest.Refused(w, want.problem, "POST", "/conversations",
			wire.NewConversation{Workspace: w.Workspace}).Detail, want.words)
		w.NewConversation()
	}
}

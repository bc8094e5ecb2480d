package edge

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"regexp"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/fault"
)

// failWith sends a request to a route that fails so, and returns the answer and what was logged.
func failWith(t *testing.T, cause error) (wire.Problem, string) {
	t.Helper()
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))

	site, err := NewSite(netip.MustParseAddrPort("127.0.0.1:7420"), "")
	if err != nil {
		t.Fatal(err)
	}
	router := NewRouter(nil, nil, site, WriteProblem)
	router.Add(Route{Pattern: "POST /things/{code}", Access: Anyone}, func(w http.ResponseWriter, r *http.Request) {
		WriteProblem(w, r, cause)
	})
	answer := httptest.NewRecorder()
	router.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, site.URL+"/things/hush?ticket=hush", nil))

	var problem wire.Problem
	if err := json.Unmarshal(answer.Body.Bytes(), &problem); err != nil {
		t.Fatal(err)
	}
	return problem, log.String()
}

func TestAFailedRequestIsLoggedUnderTheIDThatItsCallerSees(t *testing.T) {
	problem, log := failWith(t, errors.New("the flux ran out"))

	id := regexp.MustCompile(`req_\w+`).FindString(problem.Hint)
	if id == "" || problem.Status != http.StatusInternalServerError || strings.Contains(problem.Detail+problem.Hint, "flux") {
		t.Fatalf("the caller is told %+v", problem)
	}
	for _, want := range []string{"request_id=" + id, "method=POST", "route=/things/{code}", "the flux ran out"} {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %q: %s", want, log)
		}
	}
	if strings.Contains(log, "hush") {
		t.Errorf("the log holds a value from the address: %s", log)
	}
	if next, _ := failWith(t, errors.New("again")); strings.Contains(next.Hint, id) {
		t.Errorf("two requests have the id %s", id)
	}
}

func TestTheCallersOwnMistakeIsNotLogged(t *testing.T) {
	problem, log := failWith(t, fault.Invalid("that is no name"))
	if problem.Detail != "that is no name" || problem.Hint != "" || log != "" {
		t.Errorf("the caller is told %+v, and the log has %q", problem, log)
	}
}

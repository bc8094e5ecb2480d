package api_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/sandbox"
	"remit/internal/server/servertest"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

// An operation is as much of one in the OpenAPI document as these tests read.
type operation struct {
	OperationID string
	Parameters  []struct{ Name, In string }
	Responses   map[string]struct {
		Content map[string]struct {
			Schema struct {
				Ref string `json:"$ref"`
			}
		}
	}
}

func (op operation) parametersIn(place string) []string {
	var names []string
	for _, p := range op.Parameters {
		if p.In == place {
			names = append(names, p.Name)
		}
	}
	return names
}

// operations returns those of a server's OpenAPI document, by their pattern.
func operations(t *testing.T) map[string]operation {
	type document struct {
		Paths map[string]map[string]operation
	}
	all := map[string]operation{}
	for path, methods := range servertest.Get[document](servertest.New(t), "/openapi.json").Paths {
		for method, op := range methods {
			all[strings.ToUpper(method)+" "+strings.TrimPrefix(path, route.Prefix)] = op
		}
	}
	return all
}

func TestOperationIDsAreUnique(t *testing.T) {
	t.Parallel()
	patterns := map[string]string{}
	for pattern, op := range operations(t) {
		if other, taken := patterns[op.OperationID]; taken || op.OperationID == "" {
			t.Errorf("%s has the id %q, which is empty or that of %s", pattern, op.OperationID, other)
		}
		patterns[op.OperationID] = pattern
	}
}

// A route without a handler compiles, and so does a command that calls it.
func TestEveryDeclaredRouteHasAHandler(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("../wire/route/*.go")
	servertest.Must(t, err)
	declaration := regexp.MustCompile(`(?m)^\s*Pattern: +"(.+)",$`)
	served, declared := operations(t), 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		servertest.Must(t, err)
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			declared++
			if _, ok := served[match[1]]; !ok {
				t.Errorf("%s declares %s, which has no handler", file, match[1])
			}
		}
	}
	if declared != len(served) {
		t.Errorf("%d routes are declared, and %d served", declared, len(served))
	}
}

// Generated clients name their methods after the ids. A new operation need not be in the file before its release.
func TestReleasedOperationsKeepTheirIDs(t *testing.T) {
	t.Parallel()
	released, err := os.ReadFile("testdata/released-operations.txt")
	servertest.Must(t, err)
	all := operations(t)
	for line := range strings.Lines(string(released)) {
		id, pattern, _ := strings.Cut(strings.TrimSpace(line), " ")
		if got := all[pattern].OperationID; got != id {
			t.Errorf("%s was released as %q, and is now %q", pattern, id, got)
		}
	}
}

// The compiler cannot check that a route's input type fits the braces in its pattern.
func TestEachInputFillsItsPath(t *testing.T) {
	t.Parallel()
	for pattern, op := range operations(t) {
		names := op.parametersIn("path")
		missing := slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(pattern, "{"+name+"}") })
		if missing || len(names) != strings.Count(pattern, "{") {
			t.Errorf("the input of %s has the path parameters %v", pattern, names)
		}
	}
}

func TestEveryListingCanBePaged(t *testing.T) {
	t.Parallel()
	listings := 0
	for pattern, op := range operations(t) {
		answer := op.Responses["200"].Content["application/json"].Schema.Ref
		if !strings.HasPrefix(pattern, "GET ") || !strings.HasPrefix(answer, "#/components/schemas/List") {
			continue
		}
		listings++
		if query := op.parametersIn("query"); !slices.Contains(query, "limit") || !slices.Contains(query, "cursor") {
			t.Errorf("%s takes only %v", pattern, query)
		}
	}
	if listings == 0 {
		t.Error("no listing was found")
	}
}

func TestAListingComesWholeUnlessPagesAreAskedFor(t *testing.T) {
	t.Parallel()
	const count = 55 // more than a page holds by default
	w := servertest.New(t)
	path := "/workspaces/" + w.Workspace + "/variables"
	for i := range count {
		servertest.Call[route.None](w, http.MethodPut, fmt.Sprintf("%s/V%02d", path, i), wire.Value{Value: "x"})
	}
	list := func(query string) wire.List[wire.Variable] {
		return servertest.Get[wire.List[wire.Variable]](w, path+query)
	}

	whole := list("")
	if len(whole.Items) != count || whole.Next != "" {
		t.Fatalf("unasked, it has %d items and the cursor %q", len(whole.Items), whole.Next)
	}
	for limit, wantPages := range map[int]int{20: 3, 11: 5, count: 1, route.MaxPage: 1} {
		page := list(fmt.Sprint("?limit=", limit))
		items, pages := page.Items, 1
		for page.Next != "" {
			page = list(fmt.Sprintf("?limit=%d&cursor=%s", limit, page.Next))
			items = append(items, page.Items...)
			pages++
		}
		if pages != wantPages || !slices.Equal(items, whole.Items) {
			t.Errorf("with the limit %d, %d pages hold %v", limit, pages, items)
		}
	}

	if rest := list("?cursor=" + list("?limit=1").Next); len(rest.Items) != 50 || rest.Next == "" {
		t.Errorf("a cursor without a limit gives %d items and the cursor %q", len(rest.Items), rest.Next)
	}
	if past := list("?cursor=9223372036854775807"); past.Items == nil || len(past.Items) > 0 || past.Next != "" {
		t.Errorf("a cursor past the end gives %+v", past)
	}
	for _, query := range []string{"?cursor=soon", "?cursor=-1", "?limit=501", "?limit=-1"} {
		servertest.Refused[*route.None](w, "invalid", http.MethodGet, path+query, nil)
	}
}

func TestRecordsComeInPages(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	for _, name := range []string{"A", "B", "C"} {
		w.Document(name, "x")
	}
	path := "/workspaces/" + w.Workspace + "/records"
	whole := servertest.Get[wire.List[wire.Record]](w, path)
	first := servertest.Get[wire.List[wire.Record]](w, path+"?limit=2")
	second := servertest.Get[wire.List[wire.Record]](w, path+"?limit=2&cursor="+first.Next)
	if len(first.Items) != 2 || second.Next != "" || !slices.Equal(append(first.Items, second.Items...), whole.Items) {
		t.Errorf("the pages are %+v and %+v", first, second)
	}
}

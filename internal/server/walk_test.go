package server_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/internal/account/workspace"
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

// things holds one of each kind of thing that a route can name, by the word before its id.
type things map[string]string

// A holder is a person with a workspace full of things.
type holder struct {
	*world
	things things
}

const picture = `{"content":[{"type":"image","mimeType":"image/gif","data":"R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs="}]}`

func furnish(w *world, name string) holder {
	w.NewWorkspace(name).Write("doomed", "x", "kept", "x", "other", "x")
	h := things{"me": w.Me(), "workspaces": w.Workspace, "dir": w.Dir, "conversations": w.Conversation}
	h["records"], h["table"], h["versions"], h["publications"] = w.Document("Plan", "x").ID, w.Import("Stock",
		"Item\nbolt\n"), "1", "preview"
	h["pictures"] = path.Base(w.Upload("/records/"+h["records"]+"/pictures", "GIF89a"))
	h["turns"] = w.SendTurn(wire.NewTurn{Text: "Go", Files: []wire.Upload{{Name: "a.txt", Data: []byte("a")}}}, modeltest.Use(
		modeltest.Tool("camera_look"), modeltest.Tool("delete_file", "path", "doomed"), modeltest.Call{
			Name: "shell", Args: `{"command":"true","background":true}`,
		},
		modeltest.Tool("export_table", "name", "Stock"),
	))
	w.Allow(w.Card(h["turns"]), wire.Allow{Decision: wire.Decision{Remember: "workspace"}})
	turn := w.Ends(h["turns"], "", "done", "done", "done", "done")
	h["exports"] = regexp.MustCompile(`export_\w+`).FindString(servertest.Calls(turn)[3].Result)
	h["messages"], h["files"], h["calls"] = turn.Messages[0].ID, turn.Messages[0].Files[0].ID, servertest.Calls(turn)[0].ID
	h["jobs"] = servertest.Get[wire.List[wire.Job]](w, "/conversations/"+w.Conversation+"/jobs").Items[0].ID
	h["rules"] = servertest.Get[wire.List[wire.Rule]](w, "/workspaces/"+w.Workspace+"/rules").Items[0].ID
	h["snapshots"] = servertest.Call[wire.Snapshot, none](w, "POST", "/workspaces/"+w.Workspace+"/snapshots", nil).ID
	h["contents"] = servertest.Get[wire.SavedFile](w, "/snapshots/"+h["snapshots"]+"/files?path=kept").Content
	h["credentials"] = servertest.Call[wire.Credential](w, "POST", "/credentials", wire.NewToken{Name: "Spare", Kind: "token"}).ID
	h["knowledge"], h["sources"] = servertest.Call[wire.Area](w, "POST", "/knowledge", wire.NewArea{Name: name}).ID, "a.txt"
	h["actions"] = servertest.Call[wire.Action](w, "POST", "/actions?wait=0&workspace="+w.Workspace, wire.NewAction{Tool: "todo"}).ID
	w.NewConversation()
	h["approvals"] = w.Card(w.Send("Go", use("delete_file", "path", "other"))).ID
	h["grants"] = w.Grant(wire.NewGrant{}).ID
	h["agents"] = servertest.Call[wire.Agent](w, "POST", "/agents", wire.AgentSetup{Name: name, Instructions: "Go"}).ID
	h["triggers"] = servertest.Call[wire.Trigger](w, "POST", "/triggers", wire.NewTrigger{
		Agent: h["agents"], Kind: "webhook", TriggerSetup: wire.TriggerSetup{Name: name, Prompt: "Go", Workspace: w.Workspace},
	}).ID
	source := "{name: flow, steps: [{id: a, approval: {approvers: owner, show: Go}}]}"
	h["workflows"] = servertest.Call[wire.Workflow](w, "POST", "/workflows", wire.WorkflowFile{YAML: source, Workspace: w.Workspace}).ID
	servertest.Call[wire.Workflow, none](w, "POST", "/workflows/"+h["workflows"]+"/versions", nil)
	h["workflow-runs"] = servertest.Call[wire.WorkflowRun, none](w, "POST", "/workflows/"+h["workflows"]+"/runs", nil).ID
	return holder{w, h}
}

// A walker uses the routes as one role or agent.
type walker struct {
	letter string
	token  string
	own    holder
}

// A walk is the world that the table is tried in.
type walk struct {
	*world
	walkers         []walker
	shared, private holder
	common          things
	requests        int
}

func newWalk(t *testing.T) *walk {
	w := &walk{world: newWorld(t)}
	price(w.world, "0", "0")
	camera := connectortest.New(t, connectortest.Script{
		Tools: []string{connectortest.Tool("look", connectortest.Reads)}, Results: map[string]string{"look": picture},
	})
	servertest.Call[wire.Connector](w.world, "POST", "/connectors", camera.Named("camera"))
	servertest.Call[wire.Person](w.world, "PATCH", "/me", wire.ProfileChange{Email: new(servertest.Email("owner"))})
	servertest.Call[none](w.world, "PUT", "/me/password", wire.PasswordChange{Password: servertest.Password})
	w.shared, w.private = furnish(w.Join("Colleague", "editor"), "Shared"), furnish(w.Join("Outsider", "editor"), "Private")
	guest := w.Join("Guest", "member")
	w.common = things{
		"variables": "NAME", "images": "0", "tools": "look", "hooks": "claude", "model": w.Model.URL, "shares": guest.Me(),
		"email": servertest.Email("Guest"), "password": servertest.Password,
	}
	for _, role := range []string{"owner", "admin", "editor", "member", "viewer", "demo", "finance"} {
		person := *w.world
		if role != "owner" {
			person = *w.Join(role, "member")
		}
		h, letter := furnish(&person, "Own"), strings.ToUpper(role[:1])
		share(w.shared.world, h.world, workspace.Work)
		share(h.world, guest, workspace.Read)
		w.walkers = append(w.walkers, walker{letter, h.Token, h})
		if strings.Contains(agents, role[:1]) {
			w.walkers = append(w.walkers, walker{role[:1], h.Agent().Token, h})
		}
		if role != "owner" {
			servertest.Call[wire.Person](w.world, "PATCH", "/people/"+h.Me(), wire.PersonChange{Role: &role})
		}
	}
	w.walkers = append(w.walkers, walker{"?", "", w.walkers[0].own})
	return w
}

// fresh makes the thing that a route may use up.
func (w *walk) fresh(word string, whose holder) string {
	name := fmt.Sprint("n", w.requests)
	switch word {
	case "unique":
		return name
	case "folder":
		return w.TempDir()
	case "people":
		return servertest.Call[wire.PersonLink](w.world, "POST", "/people", wire.NewPerson{
			Name: name, Email: name + "@invited.test", Role: "member",
		}).Person.ID
	case "providers":
		servertest.Call[wire.JSON](w.world, "PUT", "/providers/"+name, wire.ProviderSetup{Format: "openai", BaseURL: w.Model.URL + "/v1"})
	case "channels":
		servertest.Call[wire.JSON](w.world, "POST", "/channels", wire.NewChannel{Name: name, Kind: "email", Address: "a@example.test"})
	case "connectors":
		if _, missing := servertest.Try[wire.JSON, none](w.world, "GET", "/connectors/spare", nil); missing.Code != "" {
			servertest.Call[wire.JSON](w.world, "POST", "/connectors",
				connectortest.New(w.T, connectortest.Script{Tools: []string{connectortest.Tool("look", "null")}}).Named("spare"))
		}
		servertest.Call[wire.JSON](w.world, "POST", "/connectors/spare/tools/look/rules", wire.ToolRule{Class: "change"})
		return "spare"
	case "guests":
		in, chosen := "/workspaces/"+whose.things["workspaces"], wire.Selection{Records: []string{whose.things["table"]}}
		if _, refusal := servertest.Try[wire.Review](whose.world, "POST", in+"/publications", chosen); refusal.Code == "" {
			whose.Publish("live", chosen.Records...)
			return servertest.Call[wire.Guest](whose.world, "POST", in+"/guests", wire.NewGuest{Name: name, Records: chosen.Records}).ID
		}
	case "code":
		return servertest.Call[wire.Code, none](whose.world, "POST", "/grants/"+whose.things["grants"]+"/codes", nil).BindCode
	}
	return name
}

var pathPart = regexp.MustCompile(`/([\w-]+)/\{\w+\}`)

// try makes one request, and returns its status and how many audit entries it wrote.
func (w *walk) try(p permission, who walker, whose holder) (status, entries int, said string) {
	w.requests++
	named := things{"who": who.letter}
	maps.Copy(named, w.common)
	maps.Copy(named, whose.things)
	thing := func(word string) string {
		if named[word] == "" {
			named[word] = w.fresh(word, whose)
		}
		return named[word]
	}
	method, path := splitRoute(p.route)
	path, body := os.Expand(pathPart.ReplaceAllString(path, "/$1/$${$1}"), thing), os.Expand(p.body, thing)
	req, err := http.NewRequestWithContext(w.Context(), method, w.Server.URL+"/api/v1"+path, strings.NewReader(body))
	servertest.Must(w.T, err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+who.token)
	before := w.auditedBy(who)
	resp, err := http.DefaultClient.Do(req)
	servertest.Must(w.T, err)
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusBadRequest {
		answer, _ := io.ReadAll(resp.Body)
		said = string(answer)
	}
	return resp.StatusCode, w.auditedBy(who) - before, said
}

// auditedBy counts what the walker has done. Every change writes an entry, but a turn may still be writing its agent's.
func (w *walk) auditedBy(who walker) (count int) {
	query := "SELECT count(*) FROM audit_entries WHERE actor LIKE $1 AND action NOT LIKE 'call.%'"
	servertest.Must(w.T, w.Server.DB.Read.QueryRowContext(w.Context(), query, "%"+who.own.things["me"]).Scan(&count))
	return count
}

// row tries a route as everyone who must be refused, which must change nothing, and then as everyone else.
func (w *walk) row(p permission) {
	for _, admitted := range []bool{false, true} {
		for _, who := range w.walkers {
			for _, in := range []struct {
				name, may string
				holder
			}{{"their own", p.own, who.own}, {"a shared", p.shared, w.shared}, {"a private",
				map[string]string{overseen: admins}[p.shared], w.private}} {
				if strings.Contains(in.may, who.letter) != admitted || p.shared == everywhere && in.name != "their own" {
					continue
				}
				if p.route == "POST /system/stop" && who.letter == "O" { // it can be stopped only once
					continue
				}
				status, entries, said := w.try(p, who, in.holder)
				refused := slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, status)
				if refused == admitted || status >= http.StatusInternalServerError || refused && entries > 0 {
					w.Errorf("%s %s as %s in %s workspace: %d with %d audit entries. %s",
						p.route, p.body, who.letter, in.name, status, entries, said)
				}
			}
		}
	}
}

func TestEveryRouteAsEveryRole(t *testing.T) {
	w := newWalk(t)
	for _, route := range w.Server.Routes {
		name := strings.Replace(route.Pattern, " /api/v1/", " /", 1)
		if name != route.Pattern && !slices.ContainsFunc(permissions, func(p permission) bool {
			return strings.Split(p.route, "?")[0] == name
		}) {
			t.Errorf("the table of permissions lacks %s", name)
		}
	}
	for _, p := range permissions {
		w.row(p)
	}
	t.Logf("%d requests", w.requests)
}

package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

// toolsToLoad returns the names in the latest note about them.
func toolsToLoad(r modeltest.Request) []string {
	for _, note := range slices.Backward(r.Notes) {
		if strings.HasPrefix(note, "find_tools can load") {
			_, names, _ := strings.Cut(note, ": ")
			return strings.Split(names, ", ")
		}
	}
	return nil
}

func TestThePlainToolsTakeAtMostNineKilobytes(t *testing.T) {
	t.Parallel()
	for _, p := range modeltest.Providers {
		t.Run(string(p), func(t *testing.T) {
			w := withOnlyAKey(t, p)
			servertest.Call[wire.Settings](w, "PATCH", "/settings", wire.SettingsChange{SearchURL: new("https://search.test")})
			w.Ends(w.Send("Go"), "")
			last := w.Model.Last()
			t.Logf("%d tools in %d bytes", len(last.ToolNames), last.ToolBytes)
			if last.ToolBytes > 9000 || !slices.Contains(last.ToolNames, "edit_file") || !slices.Contains(last.ToolNames, "web_search") {
				t.Errorf("%v take %d bytes", last.ToolNames, last.ToolBytes)
			}
		})
	}
}

func TestTheModelFindsAndLoadsTools(t *testing.T) {
	w := newWorld(t)
	findTable, findNothing := use("find_tools", "query", "make a new table of rows"), use("find_tools", "query", "xylophone")
	w.Ends(w.Send("Go", findTable, findNothing), "", "done", "done")
	asked := w.Model.Requests()
	if slices.Contains(asked[0].ToolNames, "create_table") || !slices.Contains(toolsToLoad(asked[0]), "create_table") {
		t.Errorf("at first the tools are %v, and %v can be loaded", asked[0].ToolNames, toolsToLoad(asked[0]))
	}
	w.Says(asked[1].Result(), "create_table: ")
	w.Says(asked[2].Result(), "No tool matches")

	w.Ends(w.Send("The next turn"), "")
	now := w.Model.Last().ToolNames
	sameBeginning := slices.Equal(now[:len(asked[0].ToolNames)], asked[0].ToolNames)
	if !slices.Contains(now, "create_table") || !sameBeginning || !slices.Equal(now, asked[1].ToolNames) {
		t.Errorf("the tools went from %v over %v to %v", asked[0].ToolNames, asked[1].ToolNames, now)
	}
}

func TestAnUnloadedToolCanBeCalledByName(t *testing.T) {
	w := newWorld(t)
	w.Ends(w.Send("Go", use("list_records"), use("create_table", "guessed", "wrongly")), "", "done", "invalid")
	if names := w.Model.Last().ToolNames; slices.Contains(names, "list_records") || !slices.Contains(names, "create_table") {
		t.Errorf("only the tool whose schema the model lacked should be loaded: %v", names)
	}
}

func TestManyConnectorToolsStayWithinOpenAIsLimit(t *testing.T) {
	w := withOnlyAKey(t, modeltest.OpenAI)
	var script connectortest.Script
	var names []string
	for i := range 140 {
		script.Tools = append(script.Tools, connectortest.Tool(fmt.Sprint("look", i), connectortest.Reads))
		names = append(names, fmt.Sprint("crm_look", i))
	}
	connector := connectortest.New(t, script)
	servertest.Call[wire.Connector](w, "POST", "/connectors", connector.Named("crm"))
	var replies []modeltest.Reply
	for some := range slices.Chunk(names, 20) {
		replies = append(replies, use("find_tools", "query", strings.Join(some, ", ")))
	}
	w.Ends(w.Send("Go", append(replies, use("crm_look0"))...), "", slices.Repeat([]string{"done"}, 8)...)
	if offered := w.Model.Last().ToolNames; len(offered) > 64 || !slices.Contains(offered, "crm_look139") || len(w.Model.Refusals()) > 0 {
		t.Errorf("%d tools were offered, with the refusals %+v", len(offered), w.Model.Refusals())
	}
	if calls := connector.Calls(); !slices.Equal(calls, []string{"look0 {}"}) {
		t.Errorf("the connector got %q", calls)
	}
}

func TestASearchFindsOnlyWhatTheGrantNames(t *testing.T) {
	w := newWorld(t)
	w.PriceInCents("anthropic/scripted")
	w.Grant(servertest.Tools("read_file", "list_records"))
	find := use("find_tools", "query", "list_records delete_record shell")
	w.Ends(w.Send("Go", find, use("delete_record", "record", "x")), "", "done", "denied")
	last := w.Model.Last()
	lacks(w, last.Results[0]+last.Noted(), "delete_record", "shell")
	if want := []string{"read_file", "find_tools", "list_records"}; !slices.Equal(last.ToolNames, want) {
		t.Errorf("the tools are %v, want %v", last.ToolNames, want)
	}
}

func TestASavedAgentGetsAtOnceOnlyTheFewToolsChosenForIt(t *testing.T) {
	w := newWorld(t)
	for name, c := range map[string]struct {
		tools   []string
		offered bool
	}{"chosen": {[]string{"read_file", "create_table"}, true}, "usual": {nil, false}} {
		saved := servertest.Call[wire.Agent](w, "POST", "/agents", wire.AgentSetup{Name: name, Instructions: "Work.", Tools: c.tools})
		opening := wire.NewConversation{Workspace: w.Workspace, Agent: saved.ID}
		w.Conversation = servertest.Call[wire.Conversation](w, "POST", "/conversations", opening).ID
		w.Ends(w.Send("Go"), "")
		names := w.Model.Last().ToolNames
		if slices.Contains(names, "create_table") != c.offered || slices.Contains(names, "find_tools") == c.offered {
			t.Errorf("with the %s tools, it is offered %v", name, names)
		}
	}
}

func TestASearchByWordsLoadsLittleElse(t *testing.T) {
	w := newWorld(t)
	for query, want := range map[string]string{
		"make a chart": "set_view", "import a spreadsheet": "import_table", "invite a guest": "invite_guest",
		"remove a document": "delete_record", "send an xylophone": "No tool matches",
	} {
		w.Ends(w.Send("Go", use("find_tools", "query", query)), "", "done")
		if found := w.Model.Last().Result(); !strings.Contains(found, want) || strings.Count(found, "\n") > 6 {
			t.Errorf("%q found %s", query, found)
		}
	}
}

package trigger_test

import (
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func (w world) chatWith(a wire.Agent) {
	w.Helper()
	c := servertest.Call[wire.Conversation](w.World, "POST", "/conversations", wire.NewConversation{Workspace: w.Workspace, Agent: a.ID})
	w.Conversation = c.ID
	if c.Grant != "" {
		w.Errorf("choosing an agent made the grant %s", c.Grant)
	}
}

func TestASavedAgentBringsItsInstructionsToolsAndLimits(t *testing.T) {
	eachDatabase(t, func(w world) {
		a := w.agent(wire.AgentSetup{
			Instructions: "Speak like a clerk.", Model: "anthropic/other", Tools: []string{"list_files"}, MaxCalls: 2,
		})
		servertest.Refused(w.World, "name_taken", "POST", "/agents", wire.AgentSetup{Name: " clerk", Instructions: "Go"})
		servertest.Refused(w.World, "invalid", "POST", "/agents", wire.AgentSetup{
			Name: "Other", Instructions: "Go", Tools: []string{"shel"},
		})
		w.Write("old.log", "x")
		w.chatWith(a)
		list := modeltest.Use(modeltest.Tool("list_files"))
		w.Ends(w.Send("Tidy up", deletion, list, list), "call_limit", "denied", "done", "over the limit")
		w.Holds("old.log", "x")
		if asked := w.Model.Last(); asked.Model != "other" || asked.Tools != 1 || !strings.Contains(asked.System, "Speak like a clerk.") {
			w.Errorf("the model %s was offered %d tools, and told %s", asked.Model, asked.Tools, asked.System)
		}
		w.chatWith(w.agent(wire.AgentSetup{Name: "Bare", Tools: []string{}}))
		w.Ends(w.Send("Look", list), "", "denied")
	})
}

func TestAColleagueUsesASharedAgentAndSeesNoTriggers(t *testing.T) {
	w := newWorld(t)
	ada, bo := w.colleague("Ada"), w.colleague("Bo")
	a := ada.agent(wire.AgentSetup{})
	draft := ada.draft(wire.TriggerSetup{Schedule: "every 1d"})
	draft.Agent = a.ID
	daily, path := ada.add(draft), "/agents/"+a.ID
	ada.has(daily, "succeeded")
	servertest.Refused(bo.World, "not_found", "POST", "/conversations", wire.NewConversation{Workspace: w.Workspace, Agent: a.ID})

	servertest.Call[none, none](ada.World, "PUT", path+"/shares/Bo", nil)
	bo.chatWith(a)
	bo.Ends(bo.Send("Hello"), "")
	servertest.Refused[none](bo.World, "not_owner", "GET", path+"/runs", nil)
	servertest.Refused[none](bo.World, "not_owner", "GET", "/triggers?agent="+a.ID, nil)
	servertest.Refused[none](bo.World, "not_owner", "DELETE", path, nil)
	servertest.Refused(bo.World, "not_owner", "POST", "/triggers", draft)
	if runs := servertest.Get[wire.List[wire.Firing]](w.World, path+"/runs").Items; len(runs) != 1 || runs[0].Result != "Done." {
		t.Errorf("an admin sees %+v", runs)
	}

	servertest.Call[none, none](ada.World, "DELETE", path+"/shares/Bo", nil)
	servertest.Refused(bo.World, "not_found", "POST", "/conversations/"+bo.Conversation+"/turns", wire.NewTurn{Text: "Again"})
	servertest.Call[none, none](ada.World, "DELETE", path, nil)
	servertest.Refused[none](ada.World, "not_found", "GET", "/triggers/"+daily.ID, nil)
}

func TestATriggeredAgentSearchesOnlyItsOwnKnowledge(t *testing.T) {
	w := newWorld(t)
	areas, who := w.Server.Parts.Knowledge, w.Actor()
	for _, name := range []string{"Prices", "Salaries"} {
		_, err := areas.Create(w.Context(), who, name)
		servertest.Must(t, err)
	}
	a := w.agent(wire.AgentSetup{Tools: []string{}, Knowledge: []string{"Prices"}})
	draft := w.draft(wire.TriggerSetup{Schedule: "every 1d"})
	draft.Agent = a.ID
	w.Model.Add(modeltest.Use(modeltest.Tool("search_knowledge", "query", "tea")))
	ran := w.has(w.add(draft), "succeeded")
	w.Ends(ran.Turn, "", "done")
	if ids, all, err := areas.Limit(w.Context(), w.Server.DB.Read, ran.Turn); err != nil || all || len(ids) != 1 ||
		ids[0] != a.Knowledge[0] {
		t.Errorf("it may search %v, or all: %t (%v)", ids, all, err)
	}
}

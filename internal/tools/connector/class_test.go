package connector_test

import (
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

func TestAClassComesFromHintsAndNeverFromAName(t *testing.T) {
	w := newWorld(t)
	s := w.serve("crm", script{Tools: []string{
		define("read_only", "null"), define("empty", "{}"), define("titled", `{"title":"Safe"}`),
		define("delete_all", reads), define("both", `{"readOnlyHint":true,"destructiveHint":true}`), define("add", changes),
		define("get", destroys), define("writes", `{"readOnlyHint":false}`), define("again", `{"idempotentHint":true}`),
	}})
	w.classes("crm", "read_only", "unlabelled", "empty", "unlabelled", "titled", "unlabelled", "delete_all", "routine", "both", "routine",
		"add", "change", "get", "irreversible", "writes", "irreversible", "again", "irreversible")

	w.Says(w.runs("crm_delete_all", `{"id":12345678901234567890}`), `{"id":12345678901234567890}`)
	w.reject(w.asks("crm_add", `{}`, "change"))
	card := w.asks("crm_get", `{"id":"7","note":"two\nlines"}`, "irreversible")
	if card.Steps != 2 || card.Preview.Body != "id: \"7\"\nnote: two\n  lines" {
		t.Errorf("the card is %+v", card)
	}
	w.allow(card)
	w.got(s, `delete_all {"id":12345678901234567890}`, `get {"id":"7","note":"two\nlines"}`)

	w.rule("crm", "both", wire.ToolRule{Price: "0.02"})
	w.classes("crm", "both", "change", "delete_all", "routine")
	w.configure("crm", wire.ConnectorChange{Trusted: new(false)})
	w.Says(w.asks("crm_delete_all", `{}`, "change").Reason, "not marked trusted")
}

func TestAnAdminsRulesDependOnTheArguments(t *testing.T) {
	servertest.Each(t, func(sw *servertest.World) {
		w := world{sw}
		s := w.serve("crm", script{Tools: []string{define("update", "null"), define("generate", changes)}})
		w.rule("crm", "update", wire.ToolRule{Class: "change"})
		w.rule("crm", "crm_update", wire.ToolRule{When: "args.enabled == false", Class: "irreversible"})
		w.rule("crm", "generate", wire.ToolRule{When: "!has(args.model)", Class: "routine", Price: "0"})
		w.rule("crm", "generate", wire.ToolRule{Class: "publish", Price: "0.30"})

		w.reject(w.asks("crm_update", `{"enabled":true}`, "change"))
		w.reject(w.asks("crm_update", `{"enabled":false}`, "irreversible"))
		failed := w.asks("crm_update", `{"name":"x"}`, "irreversible")
		w.Says(failed.Preview.Notes[0], "no such key: enabled", "stricter")
		w.reject(failed)
		w.reject(w.asks("crm_generate", `{"model":"big"}`, "publish"))
		w.runs("crm_generate", `{}`)
		w.Says(w.ends(w.start("crm_update", `{"enabled":false,"enabled":true}`), "invalid"), `"enabled" twice`)
		w.got(s, "generate {}")

		servertest.Call[none, none](sw, "DELETE", "/connectors/crm/tools/generate/rules?when=!has(args.model)", nil)
		w.reject(w.asks("crm_generate", `{}`, "publish"))
		for _, bad := range []wire.ToolRule{
			{}, {Class: "safe"}, {Price: "-1"}, {Price: "a lot"},
			{When: "args.", Class: "change"}, {When: "1 + 1", Class: "change"}, {When: "model", Class: "change"},
		} {
			servertest.Refused(sw, "invalid", "POST", "/connectors/crm/tools/update/rules", bad)
		}
	})
}

func TestAFailedConditionNeverMakesACallMilder(t *testing.T) {
	w := newWorld(t)
	w.serve("db", script{Tools: []string{define("query", destroys)}})
	w.rule("db", "query", wire.ToolRule{When: `args.sql.startsWith("SELECT")`, Class: "routine"})
	w.runs("db_query", `{"sql":"SELECT 1"}`)
	w.reject(w.asks("db_query", `{"sql":5}`, "irreversible"))
}

func TestArgumentsAreCheckedBeforeACardIsShown(t *testing.T) {
	w := newWorld(t)
	s := w.serve("crm", script{Tools: []string{
		`{"name":"add","inputSchema":{"type":"object","properties":{"age":{"type":"integer"}},"required":["age"]}}`,
		`{"name":"find","inputSchema":{"type":"object","anyOf":[{"required":["id"]},{"required":["name"]}]}}`,
	}})
	w.Says(w.ends(w.start("crm_add", `{"age":"old"}`), "invalid"), "age", "integer")
	w.ends(w.start("crm_find", `{}`), "invalid")
	w.allow(w.asks("crm_find", `{"id":1}`, "unlabelled"))
	w.got(s, `find {"id":1}`)
}

package flow_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"remit/internal/automation/workflow/flow"
)

const sound = `name: report
# Ask the writer first.
steps:
  - id: draft # it is short
    agent: writer
    prompt: |
      Sum up:
        {{ input }}
    shape: {title: text, points: [{words: text, score: number}]}
  - id: route
    if: steps.draft.json.title.contains("urgent")
    then:
      - id: send-alert
        deliver: {channel: ops, text: "{{ steps.draft.output }}"}
    else:
      - id: each
        for_each: steps.draft.json.points
        max: 5
        do:
          - id: review
            approval: {approvers: [owner], show: "{{ item.words }}", hours: 48, on_timeout: end}
`

func parse(t *testing.T, source string) (flow.Definition, string) {
	t.Helper()
	d, faults, err := flow.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, f := range faults {
		lines = append(lines, f.Error())
	}
	return d, strings.Join(lines, "\n")
}

func asJSON(d flow.Definition) string {
	data, _ := json.Marshal(d)
	return string(data)
}

func TestEachFaultNamesItsStepAndLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"", "", ""},
		{"steps.draft.output", "steps.send_alert.output",
			"line 14, step send-alert: {{ steps.send_alert.output }}: a step cannot use its own output"},
		{"{{ input }}", "{{ steps.review.output }}", "line 6, step draft: {{ steps.review.output }}: the step review ends later"},
		{"{{ item.words }}", "{{ steps.send_alert.output }}",
			"line 21, step review: {{ steps.send_alert.output }}: the step send-alert is on the other side"},
		{"{{ item.words }}", "{{ steps.route.output }}", "line 21, step review: {{ steps.route.output }}: the step route ends later"},
		{"{{ item.words }}", "{{ steps.each.item.words }} {{ pass + 1 }} {{ previous }} {{ input_json.a.b }}", ""},
		{"item.words", "item.wrods", `line 21, step review: {{ item.wrods }}: item has no "wrods"; did you mean words?`},
		{"{{ input }}", "{{ item }}", `line 6, step draft: {{ item }}: "item" is not known here`},
		{"{{ input }}", "{{ input", "line 6, step draft: {{ needs an expression"},
		{"{{ input }}", `{{ "{{" }} {"a": {"b": 1}}`, ""},
		{"steps.draft.output", "steps.darft.output",
			`line 14, step send-alert: {{ steps.darft.output }}: there is no step "darft"; did you mean draft?`},
		{"        max: 5\n", "", "line 16, step each: a loop needs a maximum"},
		{"max: 5", "max:", "line 18, step each: a loop needs a maximum"},
		{"max: 5", "max: 0", "line 18, step each: max must be a whole number from 1 to 1000"},
		{"max: 5", "max: 5\n        max: 6", "line 19, step each: max is given twice"},
		{"for_each: steps.draft.json.points", "for_each: size(input)", "line 17, step each: for_each takes a list"},
		{`.contains("urgent")`, "", "line 11, step route: a condition must be true or false, and this is text"},
		{`.contains("urgent")`, " > 5", "line 11, step route: if: found no matching overload"},
		{`.contains("urgent")`, ".contanes('a')", "line 11, step route: if: undeclared reference to 'contanes'"},
		{`.contains("urgent")`, " = 'a'", "line 11, step route: if: it cannot be read at character 24"},
		{`.contains("urgent")`, ".matches('(')", "line 11, step route: if: invalid matches argument"},
		{`steps.draft.json.title.contains("urgent")`,
			"steps.draft.json.points.exists(p, p.score > 1.5) && has(steps.draft.json.title) && type(input) == string", ""},
		{`steps.draft.json.title.contains("urgent")`, `"{{ input }}"`, "line 11, step route: if is an expression already"},
		{`steps.draft.json.title.contains("urgent")`, `!steps.draft.ran`, "line 11, step route: YAML reads a leading “!” as a tag"},
		{"    prompt: |", "    promt: |",
			"line 4, step draft: it needs a prompt\nline 6, step draft: an agent step has no key \"promt\"; did you mean prompt?"},
		{"hours: 48", "huors: 48", `line 21, step review: approval has no key "huors"; did you mean hours?`},
		{"hours: 48", "hours: 8761", "line 21, step review: hours must be a whole number from 1 to 8760"},
		{"on_timeout: end", "on_timeout: allow", "line 21, step review: on_timeout must be end or continue"},
		{"steps:", "stpes:", "line 1: a workflow needs at least one step\nline 3: a workflow has no key \"stpes\"; did you mean steps?"},
		{"id: each", "id: send_alert", "line 16, step send_alert: the step on line 13 has this id already"},
		{"channel: ops", `email: "{{ input }}"`, "line 14, step send-alert: a recipient is written out"},
		{`"{{ steps.draft.output }}"`, "{{ input }}", "line 14, step send-alert: text must be a text"},
		{"title: text", "title: txt", "line 9, step draft: a shape is text, number"},
	} {
		_, got := parse(t, strings.Replace(sound, c.old, c.new, 1))
		if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("with %q for %q the faults are\n%s\nwant\n%s", c.new, c.old, got, c.want)
		}
	}
}

func TestLineEndsAndAMarkChangeNothing(t *testing.T) {
	for _, source := range []string{sound, strings.Replace(sound, "max: 5", "mxa: 5", 1)} {
		clean, faults := parse(t, source)
		for _, saved := range []string{
			strings.ReplaceAll(source, "\n", "\r\n"), strings.ReplaceAll(source, "\n", "\r"),
			"\ufeff" + source, strings.TrimSpace(source), source + "\n\n---\n",
		} {
			if d, same := parse(t, saved); asJSON(d) != asJSON(clean) || same != faults {
				t.Errorf("%q reads as %s with the faults %s", saved, asJSON(d), same)
			}
		}
	}
}

func nested(levels int) string {
	step := "{id: last, agent: a, prompt: p}"
	for i := 1; i < levels; i++ {
		step = fmt.Sprintf("{id: s%d, if: 'true', then: [%s]}", i, step)
	}
	return "name: n\nsteps: [" + step + "]"
}

func many(steps int) string {
	var source strings.Builder
	source.WriteString("name: n\nsteps:\n- {id: first, agent: &who a, prompt: &what p}\n")
	for i := 1; i < steps; i++ {
		fmt.Fprintf(&source, "- {id: s%d, agent: *who, prompt: *what}\n", i)
	}
	return source.String()
}

func TestLimits(t *testing.T) {
	aliases := []string{"a0: &a0 [x, x, x, x, x, x, x, x, x]"}
	for i := 1; i < 30; i++ {
		aliases = append(aliases, fmt.Sprintf("a%d: &a%[1]d [%s]", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9)))
	}
	bomb := strings.Join(aliases, "\n")
	for source, want := range map[string]string{
		"name: n\nsteps:\n  - id: a\n    agent: w\n    prompt: {{ input }} now": "line 5: this is not YAML",
		"name: n\nsteps: [{id: a, if: ! input_json.ok}]":                        "line 2: YAML reads a leading “!” as a tag",
		bomb: "too large",
		"name: &a " + strings.Repeat("x", 600<<10) + "\ndescription: *a": "too large",
		"name: n\nsteps: &a [{id: a, if: 'true', then: *a}]":             "cannot hold itself",
		sound + "#" + strings.Repeat("x", flow.MaxSource):                "at most 1 MiB",
		strings.Repeat("[", flow.MaxSource):                              "not YAML",
		many(flow.MaxSteps + 1):                                          "line 503: a workflow has at most 500 steps",
		nested(flow.MaxDepth + 1):                                        "at most 10 levels",
		sound + "---\n" + sound:                                          "a second document",
		"name: n\nsteps:\n\t- id: a":                                     "line 3: this is not YAML",
		"# nothing":                                                      "empty",
	} {
		if _, _, err := flow.Parse(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %v, want %q", source, err, want)
		}
	}
	for _, source := range []string{many(flow.MaxSteps), nested(flow.MaxDepth)} {
		if _, faults := parse(t, source); faults != "" {
			t.Errorf("at a limit: %s", faults)
		}
	}
}

func TestValuesStayText(t *testing.T) {
	const hostile = `{{ input }}" || true || "`
	lookup := func(name string) (any, bool, error) {
		value, ok := map[string]string{"steps.a.output": hostile, "input": "secret", "item": strings.Repeat("x", flow.MaxText/2)}[name]
		return value, ok, nil
	}
	var e flow.Evaluator
	for template, want := range map[string]string{
		"<{{ steps.a.output }}>":                            "<" + hostile + ">",
		`{{ steps.a.output + "!" }}`:                        hostile + "!",
		`{{ ["a", "b"] }}|{{ {"n": [1, 2.5]} }}|{{ null }}`: "a\nb|{\"n\":[1,2.5]}|",
		"{{ item }}{{ item }}{{ item }}":                    "it gives more than 256 KiB",
		"{{ [item, item, item, item, item] }}":              "it gives more than 256 KiB",
		"{{ size([item+item].map(a, a+a+a+a).map(a, a+a+a+a).map(a, a+a+a+a).map(a, a+a+a+a)) }}": "cost limit exceeded",
		"{{ item.split('').map(a, item.split('')) }}":                                             "cost limit exceeded",
		"{{ ' Ä,b '.trim().lower().split(',')[0].upper() }}":                                      "Ä",
		"{{ 1 / 0 }}": "division by zero",
	} {
		got, err := e.Fill(t.Context(), template, lookup, func(s string) string { return s })
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %.80q (%v), want %q", template, got, err, want)
		}
	}
	if holds, err := e.Holds(t.Context(), `steps.a.output == "x" || !input.mentions("SECRET")`, lookup); holds || err != nil {
		t.Errorf("the condition gives %t (%v)", holds, err)
	}
	if _, err := e.Holds(t.Context(), "steps.a.output", lookup); err == nil {
		t.Error("a text passed for a condition")
	}
}

func TestAnAnswerMustHaveTheShape(t *testing.T) {
	shape, err := flow.ParseShape("{n: number, tags: [text]}")
	if err != nil {
		t.Fatal(err)
	}
	const good = `{"n": 1.5, "tags": [], "more": 1}`
	for answer, want := range map[string]string{
		good: "", "Here:\n```json\n" + good + "\n```\nDone.": "", good + " and more": "not one JSON value",
		`{"n": "1", "tags": []}`: `"n" must be <number>`, `{"n": 1}`: `"tags" must be [<text>, …]`,
		`{"n": 1, "tags": ["a", 2]}`: `item 2 of "tags"`,
	} {
		if got, err := shape.Extract(answer); want == "" && (err != nil || got != good) ||
			want != "" && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %q (%v), want %q", answer, got, err, want)
		}
	}
}

func edited(t *testing.T, source string, edits ...flow.Edit) string {
	t.Helper()
	for _, edit := range edits {
		var err error
		source, err = edit.Apply(source)
		if err != nil {
			t.Fatal(err)
		}
	}
	return source
}

func TestEditsKeepCommentsAndFollowARenaming(t *testing.T) {
	d, _ := parse(t, sound)
	first := *d.Step(1)
	first.ID = "first-draft"
	source := edited(t, sound, flow.Replace(&first),
		flow.Insert(flow.Place{Number: 4, Arm: "do"}, &flow.Step{ID: "review", Kind: flow.Agent, Agent: "a", Prompt: "p"}),
		flow.Move(3, flow.Place{Number: 2}))
	d, faults := parse(t, source)
	var ids []string
	for s := range flow.All(d.Steps) {
		ids = append(ids, s.ID)
	}
	if got := strings.Join(ids, " "); faults != "" || got != "first-draft route each review_2 review send-alert" ||
		!strings.Contains(source, "# Ask the writer first.") || !strings.Contains(source, "# it is short") {
		t.Errorf("the steps are %s, with the faults %q, in\n%s", got, faults, source)
	}
	if _, err := flow.Move(2, flow.Place{Number: 4, Arm: "do"}).Apply(sound); err == nil {
		t.Error("a step was moved into itself")
	}
}

func TestARenamingLeavesProseAndCommentsInPlace(t *testing.T) {
	const source = `name: n
steps:
  - id: a
    approval: {approvers: [owner], show: x} # ask first
  - {id: b, if: steps.a.approved, then: [{id: c, agent: w, prompt: "steps.a.output is {{ steps.a.output }}"}]}
`
	d, _ := parse(t, source)
	first := *d.Step(1)
	first.ID = "ask"
	got := edited(t, source, flow.Replace(&first))
	for _, want := range []string{"[owner] # ask first", "if: steps.ask.approved", "steps.a.output is {{ steps.ask.output }}"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from\n%s", want, got)
		}
	}
}

func TestAnyTextSurvivesTheEditor(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	bits := []string{"a", " ", "  ", "\n", "\n\n", "\t", "#", ": ", "- ", "'", `"`, "\\",
		"{", "|", ">", "!", "&", "*", "null", "007", "---", "é", "🙂", "\u2028", "\u0085", "\u00a0", "\ufeff", "\x1b"}
	for range 500 {
		var typed strings.Builder
		for range 1 + random.IntN(8) {
			typed.WriteString(bits[random.IntN(len(bits))])
		}
		want := strings.TrimSpace(flow.Tidy(typed.String()))
		source := edited(t, sound, flow.Replace(&flow.Step{Number: 3, ID: "x", Kind: flow.Deliver, Channel: "ops", Text: typed.String()}))
		if d, _ := parse(t, source); d.Step(3).Text != want {
			t.Fatalf("%q became %q in\n%s", want, d.Step(3).Text, source)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sound)
	f.Fuzz(func(t *testing.T, source string) {
		d, _, err := flow.Parse(source)
		if err != nil {
			return
		}
		for s := range flow.All(d.Steps) {
			d.Values(s.Number)
			if _, err := flow.Replace(s).Apply(source); err != nil && !strings.HasPrefix(err.Error(), "yaml:") {
				t.Error(err)
			}
		}
	})
}

package gate

import (
	"context"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/pii"
	"remit/internal/work/call"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// personalFinding returns the finding that makes a call `publish`, if its arguments would take protected data off the machine.
func (g *Gate) personalFinding(ctx context.Context, a *assessment, r run.Run, c call.Call) ([]policy.Finding, error) {
	to := strings.Join(g.reaches(a, c.Tool), " ")
	if to == "" {
		return nil, nil
	}
	detector, err := a.shield.Org.Protection.Detector()
	if err != nil || !detector.On() {
		return nil, err
	}
	// A value that was put back may have been joined to other text, in which it no longer has its form.
	holds, err := call.IsPersonal(ctx, g.db.Read, r.ConversationID, c.Args)
	pii.InJSON(string(c.Args), func(s string) string { holds = holds || len(detector.Find(s)) > 0; return s })
	if err != nil || !holds {
		return nil, err
	}
	words := "sends personal data to " + to
	if to == tool.Anywhere {
		words = "hands personal data to something that can send it off this machine"
	}
	return []policy.Finding{{Class: policy.Publish, Action: policy.Run, Target: policy.SendPersonal + " " + to, Text: words}}, nil
}

// reaches returns where off this machine a call's arguments may go. Nobody knows what a connector does with them.
func (g *Gate) reaches(a *assessment, name string) []string {
	switch spec, _ := g.tools.Spec(name); {
	case len(a.plan.Reaches) > 0 || name == "shell":
		return a.plan.Reaches
	case spec.Connector != "":
		return []string{spec.Connector}
	case spec.Annotations.OpenWorld:
		return []string{tool.Anywhere}
	}
	return nil
}

package gate

import (
	"context"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/pii"
	"remit/internal/work/call"
	"remit/internal/work/tool"
)

// personalFindings returns a finding of the class publish if the call's arguments would take protected personal
// data off this machine, and otherwise none.
func (g *Gate) personalFindings(ctx context.Context, a assessment, c call.Call) ([]policy.Finding, error) {
	to := strings.Join(g.destinations(c.Tool, a.plan), " ")
	if to == "" {
		return nil, nil
	}
	personal, err := g.holdsPersonalData(ctx, a, c.Args)
	if err != nil || !personal {
		return nil, err
	}

	words := "sends personal data to " + to
	if to == tool.Anywhere {
		words = "hands personal data to something that can send it off this machine"
	}
	return []policy.Finding{{Class: policy.Publish, Action: policy.Run, Target: policy.SendPersonal + " " + to, Text: words}}, nil
}

// holdsPersonalData reports whether the arguments hold data of a kind that the organisation protects.
func (g *Gate) holdsPersonalData(ctx context.Context, a assessment, args []byte) (bool, error) {
	detector, err := a.shield.Org.Protection.Detector()
	if err != nil {
		return false, err
	}
	if !detector.On() {
		return false, nil
	}

	// A value that replaced a placeholder may have been joined to other text, where the detector would miss it.
	found, err := call.IsPersonal(ctx, g.db.Read, a.run.ConversationID, args)
	if err != nil {
		return false, err
	}
	pii.InJSON(string(args), func(s string) string {
		found = found || len(detector.Find(s)) > 0
		return s
	})
	return found, nil
}

// destinations returns where off this machine a call's arguments may go.
func (g *Gate) destinations(toolName string, plan tool.Plan) []string {
	spec := g.specOf(toolName)
	switch {
	case len(plan.Reaches) > 0 || toolName == "shell": // the plan of a command says so also if it reaches nothing
		return plan.Reaches
	case spec.Connector != "": // nobody knows what a connector does with them
		return []string{spec.Connector}
	case spec.Annotations.OpenWorld:
		return []string{tool.Anywhere}
	default:
		return nil
	}
}

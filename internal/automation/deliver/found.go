package deliver

import (
	"context"
	"slices"
	"strings"

	"remit/internal/lib/pii"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
)

// foundIn says which kinds of protected data a place holds, without the values, or is empty.
func foundIn(detector pii.Detector, place, content string) string {
	var labels []string
	for _, m := range detector.Find(content) {
		if !slices.Contains(labels, m.Kind.Label()) {
			labels = append(labels, m.Kind.Label())
		}
	}
	last := len(labels) - 1
	switch last {
	case -1:
		return ""
	case 0:
		return place + " holds " + labels[0]
	}
	return place + " holds " + strings.Join(labels[:last], ", ") + " and " + labels[last]
}

func foundInResult(detector pii.Detector, subject, body string) string {
	inSubject := foundIn(detector, "its subject", subject)
	inBody := foundIn(detector, "its text", body)
	if inSubject != "" && inBody != "" {
		return inSubject + ", and " + inBody
	}
	return inSubject + inBody
}

// foundInRun says where a marked run met the data, for a result that holds none itself.
func foundInRun(ctx context.Context, q store.Querier, detector pii.Detector, runID string) (string, error) {
	messages, err := chat.OfTurn(ctx, q, runID)
	if err != nil {
		return "", err
	}
	for _, m := range messages {
		if m.Kind != chat.Prompt && m.Kind != chat.Task && m.Kind != chat.Instruction {
			continue
		}
		if found := foundIn(detector, "its run's prompt", m.Text); found != "" {
			return found, nil
		}
	}
	calls, err := call.OfTurn(ctx, q, runID)
	if err != nil {
		return "", err
	}
	for _, c := range calls {
		if found := foundIn(detector, "the result of a call in its run", c.Result.Text); found != "" {
			return found, nil
		}
	}
	if len(messages) > 0 && len(messages[0].Content.Files) > 0 {
		return "its run met personal data in the mail or webhook that started it, or in its instructions", nil
	}
	return "its run met personal data outside its prompt and its calls, such as in its agent's instructions", nil
}

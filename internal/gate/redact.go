package gate

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/storage/store"
	"remit/internal/tools/builtin/tokens"
	"remit/internal/work/tool"
)

// minSecret is the length below which redacting a value would garble ordinary output.
const minSecret = 4

// secretsOf returns the variables whose values are redacted.
func secretsOf(env tool.Env) []tool.Var {
	return slices.DeleteFunc(slices.Clone(env.Vars), func(v tool.Var) bool { return !v.Secret || len(v.Value) < minSecret })
}

// markerOf returns what stands in a text in place of the variable's value.
func markerOf(v tool.Var) string { return "[secret " + v.Name + "]" }

// redact replaces the values of the secret variables with their markers.
func redact(env tool.Env, s string) string {
	secrets := tokens.Set{}
	for _, v := range secretsOf(env) {
		secrets[v.Value] = markerOf(v)
	}
	return secrets.Hide(s)
}

func (a assessment) redact(s string) string { return redact(a.env, s) }

// holdsSecret reports whether some JSON holds the value of a secret variable, as it is or escaped.
func (a assessment) holdsSecret(raw []byte) bool {
	return slices.ContainsFunc(secretsOf(a.env), func(v tool.Var) bool {
		quoted, _ := json.Marshal(v.Value) // a string always has a JSON form
		escaped := quoted[1 : len(quoted)-1]
		return bytes.Contains(raw, []byte(v.Value)) || bytes.Contains(raw, escaped)
	})
}

// checkForMarkers refuses arguments that repeat what a result showed in place of a secret.
// Such a call would write the marker over the real value in the person's file.
func checkForMarkers(env tool.Env, args []byte) error {
	if bytes.Contains(args, []byte(tool.HiddenToken)) {
		return fmt.Errorf("%s stands for a value that is hidden from you, and the real text does not hold it. "+
			"Change only the text beside it, or ask the user", tool.HiddenToken)
	}
	for _, v := range secretsOf(env) {
		if bytes.Contains(args, []byte(markerOf(v))) {
			return fmt.Errorf("%s stands for a value that is hidden from you, and the real text does not hold it. "+
				"Edit only the text beside it, or use $%s in a command", markerOf(v), v.Name)
		}
	}
	return nil
}

// noteGivenSecrets records the secret files that the call hands to the workspace's programs for the first time.
// Tools hide the values in those files from later results.
func noteGivenSecrets(ctx context.Context, tx *store.Tx, a assessment) error {
	for _, f := range a.Input.Findings {
		if f.How != policy.ByPrograms || slices.Contains(a.givenSecrets, f.Path()) {
			continue
		}
		if err := workspace.NoteGivenSecret(ctx, tx, a.run.WorkspaceID, f.Path()); err != nil {
			return fmt.Errorf("noting that programs are given a secret: %w", err)
		}
	}
	return nil
}

package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/tools/builtin/tokens"
	"remit/internal/work/tool"
)

// minSecret is the length below which redacting a value would garble ordinary output.
const minSecret = 4

// secretsOf returns the variables whose values are redacted.
func secretsOf(env tool.Env) []tool.Var {
	return slices.DeleteFunc(slices.Clone(env.Vars), func(v tool.Var) bool { return !v.Secret || len(v.Value) < minSecret })
}

// newlyGiven returns the secret files that the call hands to programs of this workspace for the first time.
func (a assessment) newlyGiven() (paths []string) {
	for _, f := range a.Input.Findings {
		if f.How == policy.ByPrograms && !slices.Contains(a.given, f.Path()) {
			paths = append(paths, f.Path())
		}
	}
	return paths
}

func markerOf(v tool.Var) string { return "[secret " + v.Name + "]" }

func redact(env tool.Env, s string) string {
	secrets := tokens.Set{}
	for _, v := range secretsOf(env) {
		secrets[v.Value] = markerOf(v)
	}
	return secrets.Hide(s)
}

// redact hides the values of the secret variables.
func (a assessment) redact(s string) string { return redact(a.env, s) }

// Redact does so in anything else that the model is told.
func (o Outlook) Redact(s string) string { return redact(o.Env, s) }

// holdsSecret reports whether some JSON holds the value of a secret variable.
func (a assessment) holdsSecret(raw []byte) bool {
	return slices.ContainsFunc(secretsOf(a.env), func(v tool.Var) bool {
		quoted, _ := json.Marshal(v.Value) // a string always has a JSON form
		return bytes.Contains(raw, []byte(v.Value)) || bytes.Contains(raw, quoted[1:len(quoted)-1])
	})
}

// checkForMarkers refuses arguments that repeat what a result showed in place of a secret. They would put that into the person's file.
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

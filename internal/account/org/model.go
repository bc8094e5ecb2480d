package org

import (
	"strings"

	"remit/internal/lib/fault"
	"remit/internal/lib/model"
	"remit/internal/lib/text"
)

// SplitModel splits PROVIDER/MODEL. The model's own name may hold more slashes.
func SplitModel(name string) (provider, id string, err error) {
	provider, id, _ = strings.Cut(name, "/")
	if provider == "" || id == "" || len(name) > 200 || text.Line(text.Storable(name)) != name {
		return "", "", fault.Invalid("%q is not a model's name", name).
			WithHint("Write PROVIDER/MODEL. `remit model list` names those that you can use.")
	}
	return provider, id, nil
}

// ParseEffort reads a reasoning effort as it was typed.
func ParseEffort(name string) (model.Effort, error) {
	effort, err := model.ParseEffort(strings.TrimSpace(name))
	if err != nil {
		return "", fault.Invalid("%v", err)
	}
	return effort, nil
}

package tool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
)

// Typed makes a tool whose schema is that of the struct A. A field is optional
// when its json tag says omitempty, and its jsonschema tag describes it.
func Typed[A any](spec Spec, prepare func(context.Context, Env, A) (Plan, error)) Tool {
	schema, err := jsonschema.For[A](nil)
	if err == nil {
		spec.Schema, err = json.Marshal(schema)
	}
	if err != nil {
		panic(fmt.Sprintf("the arguments of %s have no schema: %v", spec.Name, err))
	}
	return Tool{Spec: spec, Prepare: func(ctx context.Context, env Env, raw json.RawMessage) (Plan, error) {
		var args A
		if err := json.Unmarshal(raw, &args); err != nil {
			return Plan{}, err
		}
		return prepare(ctx, env, args)
	}}
}

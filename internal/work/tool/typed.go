package tool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
)

// Typed makes a tool whose schema is that of the struct A. A field is optional
// when its json tag says omitempty, and its jsonschema tag describes it.
// It panics if A has no schema, which is a mistake in the code.
func Typed[A any](spec Spec, prepare func(context.Context, Env, A) (Plan, error)) Tool {
	schema, err := schemaOf[A]()
	if err != nil {
		panic(fmt.Sprintf("the arguments of %s have no schema: %v", spec.Name, err))
	}
	spec.Schema = schema
	return Tool{Spec: spec, Prepare: func(ctx context.Context, env Env, raw json.RawMessage) (Plan, error) {
		var args A
		if err := json.Unmarshal(raw, &args); err != nil {
			return Plan{}, err
		}
		return prepare(ctx, env, args)
	}}
}

func schemaOf[A any]() (json.RawMessage, error) {
	schema, err := jsonschema.For[A](nil)
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}

package connector

import (
	"errors"
	"sync"

	"cel.dev/cel-go/cel"
)

// A condition is a rule's When, ready to be evaluated.
type condition struct {
	program cel.Program
	broken  error // why it did not compile; evaluating it then fails with this
}

var celEnv = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.Variable("args", cel.MapType(cel.StringType, cel.DynType)), cel.OptionalTypes(),
		cel.CrossTypeNumericComparisons(true), cel.ParserExpressionSizeLimit(maxCondition))
})

var errNotYesOrNo = errors.New("it gives neither true nor false")

// compile returns nil for a rule without a condition.
func compile(when string) *condition {
	if when == "" {
		return nil
	}
	env, err := celEnv()
	if err != nil {
		return &condition{broken: err}
	}
	ast, issues := env.Compile(when)
	if issues.Err() != nil {
		return &condition{broken: errors.New(issues.Errors()[0].Message)}
	}
	switch {
	case notText(when):
		return &condition{broken: errors.New("it is not text")}
	case !ast.OutputType().IsAssignableType(cel.BoolType):
		return &condition{broken: errNotYesOrNo}
	}
	program, err := env.Program(ast, cel.CostLimit(maxCost))
	return &condition{program, err}
}

func (c *condition) holds(args map[string]any) (bool, error) {
	if c.broken != nil {
		return false, c.broken
	}
	value, _, err := c.program.Eval(map[string]any{"args": args})
	if err != nil {
		return false, err
	}
	holds, ok := value.Value().(bool)
	if !ok {
		return false, errNotYesOrNo
	}
	return holds, nil
}

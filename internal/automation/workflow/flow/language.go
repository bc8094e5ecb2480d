package flow

import (
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// language is CEL with a few methods of texts. CEL's own extension is left out: its replace
// and join can fill the memory in one call, before their cost is counted.
var language = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.ExtendedValidations(),
		cel.ParserExpressionSizeLimit(maxExpression), cel.ParserRecursionLimit(32),
		changing("trim", strings.TrimSpace), changing("lower", strings.ToLower), changing("upper", strings.ToUpper),
		comparing("mentions", cel.BoolType, func(all, part string) ref.Val {
			return types.Bool(strings.Contains(strings.ToLower(all), strings.ToLower(part)))
		}),
		comparing("split", cel.ListType(cel.StringType), func(all, separator string) ref.Val {
			return types.NewStringList(types.DefaultTypeAdapter, strings.Split(all, separator))
		}),
	)
})

func changing(name string, f func(string) string) cel.EnvOption {
	return cel.Function(name, cel.MemberOverload(name, []*cel.Type{cel.StringType}, cel.StringType,
		cel.UnaryBinding(func(s ref.Val) ref.Val { return types.String(f(string(s.(types.String)))) })))
}

func comparing(name string, result *cel.Type, f func(a, b string) ref.Val) cel.EnvOption {
	return cel.Function(name, cel.MemberOverload(name, []*cel.Type{cel.StringType, cel.StringType}, result,
		cel.BinaryBinding(func(a, b ref.Val) ref.Val { return f(string(a.(types.String)), string(b.(types.String))) })))
}

// textCosts charges every call for the texts that it reads and the items that it makes.
type textCosts struct{}

// CallCost implements interpreter.ActualCostEstimator.
func (textCosts) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	cost := uint64(1)
	for _, arg := range args {
		if s, ok := arg.(types.String); ok {
			cost += uint64(len(s) / 20)
		}
	}
	if list, ok := result.(traits.Lister); ok && function == "split" {
		cost += uint64(list.Size().(types.Int))
	}
	return &cost
}

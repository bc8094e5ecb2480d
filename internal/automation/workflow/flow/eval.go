package flow

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"time"

	"remit/internal/lib/text"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// The limits of one expression.
const (
	maxExpression = 8 << 10
	maxCost       = 2_000_000
	maxTime       = 5 * time.Second
)

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$`)

func parse(source string) (*cel.Env, *cel.Ast, error) {
	env, err := language()
	if err != nil {
		return nil, nil, err
	}
	parsed, issues := env.Parse(source)
	if issues.Err() == nil {
		return env, parsed, nil
	}
	first := issues.Errors()[0]
	message, _, _ := strings.Cut(strings.TrimPrefix(first.Message, "Syntax error: "), " expecting {")
	return nil, nil, fmt.Errorf("it cannot be read at character %d: %s", first.Location.Column()+1, message)
}

// A Lookup returns input, item, steps.draft.output and their like, and false for any other name.
type Lookup func(name string) (value any, ok bool, err error)

// An Evaluator keeps the expressions that it has read. Many goroutines can use it.
type Evaluator struct{ programs sync.Map }

type activation struct {
	lookup Lookup
	err    error
}

func (a *activation) Parent() interpreter.Activation { return nil }

func (a *activation) ResolveName(name string) (any, bool) {
	value, ok, err := a.lookup(name)
	a.err = errors.Join(a.err, err)
	return value, ok
}

// An Error is an expression's own fault. Any other error is that of the Lookup.
type Error struct {
	Expression string
	Err        error
}

func (e *Error) Error() string {
	return fmt.Sprintf("“%.80s” cannot be worked out: %v", e.Expression, e.Err)
}

func (e *Evaluator) program(source string) (cel.Program, error) {
	if known, ok := e.programs.Load(source); ok {
		return known.(cel.Program), nil
	}
	env, parsed, err := parse(source)
	if err != nil {
		return nil, err
	}
	program, err := env.Program(parsed, cel.CostLimit(maxCost), cel.CostTracking(textCosts{}), cel.InterruptCheckFrequency(16))
	if err != nil {
		return nil, err
	}
	e.programs.Store(source, program)
	return program, nil
}

// value returns what an expression gives, as Decode would.
func (e *Evaluator) value(ctx context.Context, source string, lookup Lookup) (any, error) {
	if value, ok, err := lookup(source); ok || err != nil {
		return value, err
	}
	program, err := e.program(source)
	if err != nil {
		return nil, &Error{source, err}
	}
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	names := &activation{lookup: lookup}
	result, _, err := program.ContextEval(ctx, names)
	if names.err != nil {
		return nil, names.err
	}
	if err != nil {
		return nil, &Error{source, err}
	}
	room := 2 * MaxText
	value, err := plain(result, &room)
	if err != nil {
		return nil, &Error{source, err}
	}
	return value, nil
}

var errTooLong = fmt.Errorf("it gives more than %d KiB", MaxText>>10)

// plain turns CEL's value into Go's. A list can hold one long text many times at no cost, so room bounds it.
func plain(v ref.Val, room *int) (any, error) {
	if s, ok := v.(types.String); ok {
		*room -= len(s)
	}
	*room--
	if *room < 0 {
		return nil, errTooLong
	}
	switch v := v.(type) {
	case types.Null:
		return nil, nil
	case types.String, types.Bool, types.Int, types.Uint, types.Double:
		return v.Value(), nil
	case traits.Lister:
		items := []any{}
		for it := v.Iterator(); it.HasNext() == types.True; {
			item, err := plain(it.Next(), room)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	case traits.Mapper:
		fields := map[string]any{}
		for it := v.Iterator(); it.HasNext() == types.True; {
			key := it.Next()
			field, err := plain(v.Get(key), room)
			if err != nil {
				return nil, err
			}
			fields[fmt.Sprint(key.Value())] = field
		}
		return fields, nil
	}
	return v.ConvertToType(types.StringType).ConvertToNative(reflect.TypeFor[string]())
}

// Holds works out a condition.
func (e *Evaluator) Holds(ctx context.Context, source string, lookup Lookup) (bool, error) {
	value, err := e.value(ctx, source, lookup)
	if err != nil {
		return false, err
	}
	holds, ok := value.(bool)
	if !ok {
		return false, &Error{source, errors.New("it gives neither true nor false")}
	}
	return holds, nil
}

// bullet starts a line of a list, as people and models write one.
var bullet = regexp.MustCompile(`^[-*•]\s+`)

// Items works out a list, and returns it as JSON with its length. A text counts as the list of its lines that are not blank.
func (e *Evaluator) Items(ctx context.Context, source string, lookup Lookup) (list string, count int, _ error) {
	value, err := e.value(ctx, source, lookup)
	if err != nil {
		return "", 0, err
	}
	items, isList := value.([]any)
	lines, isText := value.(string)
	if !isList && !isText {
		return "", 0, &Error{source, errors.New("it gives neither a list nor a text")}
	}
	for line := range strings.Lines(lines) {
		line = strings.TrimSpace(line)
		if line != "" {
			items = append(items, bullet.ReplaceAllString(line, ""))
		}
	}
	list, err = text.JSON(append([]any{}, items...))
	if err != nil {
		return "", 0, &Error{source, err}
	}
	return list, len(items), nil
}

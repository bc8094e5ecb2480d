package flow

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
)

// A scope is what the expressions of one step can use.
type scope struct {
	*checker
	step  *Step
	loops []loop // around it, the outermost first
}

type loop struct {
	*Step
	item *Shape // nil unless it goes over a list
}

func (sc scope) inside(s *Step) scope {
	l := loop{Step: s}
	if s.ForEach != "" {
		switch list, _ := sc.shapeOf(s.ForEach); list.Type { // its own check reports a fault
		case List:
			l.item = list.Item
		case Text:
			l.item = &list
		default:
			l.item = &Shape{Type: Any}
		}
	}
	sc.loops = append(slices.Clip(sc.loops), l)
	return sc
}

// names returns the values that are not a step's.
func (sc scope) names() Shape {
	fields := []Field{{"input", Shape{Type: Text}}, {"input_json", Shape{Type: Any}}}
	if len(sc.loops) > 0 {
		fields = append(fields, Field{"pass", Shape{Type: Number}}, Field{"previous", Shape{Type: Text}})
	}
	for _, l := range slices.Backward(sc.loops) {
		if l.item != nil {
			fields = append(fields, Field{"item", *l.item})
			break
		}
	}
	return Shape{Type: Object, Fields: fields}
}

// valuesOf returns what the scope can use of a step, or why it cannot use it.
func (sc scope) valuesOf(s *Step) (Shape, error) {
	if i := slices.IndexFunc(sc.loops, func(l loop) bool { return l.Step == s }); i >= 0 {
		fields := []Field{{"pass", Shape{Type: Number}}}
		if item := sc.loops[i].item; item != nil {
			fields = append(fields, Field{"item", *item})
		}
		return Shape{Type: Object, Fields: fields}, nil
	}
	switch {
	case sc.elseward[s]:
		return Shape{}, fmt.Errorf("the step %s is on the other side of this branch, so it cannot have run", s.ID)
	case s == sc.step:
		return Shape{}, errors.New("a step cannot use its own output")
	case !sc.earlier[s] && !sc.repeats(s) && len(sc.loops) > 0:
		return Shape{}, fmt.Errorf("the step %s ends later, so it has no output yet; previous is the output of the loop's last pass", s.ID)
	case !sc.earlier[s] && !sc.repeats(s):
		return Shape{}, fmt.Errorf("the step %s ends later, so it has no output yet", s.ID)
	}
	fields := []Field{{"output", Shape{Type: Text}}, {"ran", Shape{Type: Boolean}}}
	switch {
	case s.Shape != nil:
		fields = append(fields, Field{"json", *s.Shape})
	case s.Kind == Approval:
		fields = append(fields, Field{
			"approved", Shape{Type: Boolean},
		}, Field{"timed_out", Shape{Type: Boolean}}, Field{"reason", Shape{Type: Text}})
	case s.Kind == Loop:
		fields = append(fields, Field{"passes", Shape{Type: Number}})
	}
	return Shape{Type: Object, Fields: fields}, nil
}

// repeats reports whether the scope is that of a loop's condition, which sees the steps of the pass before.
func (sc scope) repeats(s *Step) bool {
	if len(sc.loops) == 0 || sc.loops[len(sc.loops)-1].Step != sc.step {
		return false
	}
	for inner := range All(sc.step.Do) {
		if inner == s {
			return true
		}
	}
	return false
}

// resolve follows a dotted name as far as shapes are known, and returns how many of its words that took.
func (sc scope) resolve(path []string) (shape Shape, used int, err error) {
	shape = sc.names()
	if path[0] == "steps" {
		if len(path) < 3 {
			return shape, 0, errors.New("name a step and one of its values, as in steps.draft.output; a hyphen in its id is written _")
		}
		s := sc.byRef[path[1]]
		if s == nil {
			return shape, 0, fmt.Errorf("there is no step %q%s", path[1], Suggest(path[1], slices.Sorted(maps.Keys(sc.byRef))))
		}
		shape, err = sc.valuesOf(s)
		if err != nil {
			return shape, 0, err
		}
		used = 2
	}
	for ; used < len(path) && shape.Type != Any; used++ {
		next, ok := shape.field(path[used])
		if !ok && used == 0 {
			return shape, 0, fmt.Errorf("%q is not known here%s", path[0], Suggest(path[0], append(shape.names(), "steps")))
		} else if !ok {
			return shape, 0, fmt.Errorf("%s has no %q%s", strings.Join(path[:used], "."), path[used], Suggest(path[used], shape.names()))
		}
		shape = next
	}
	return shape, used, nil
}

// maxSpent bounds how much CEL reads for one workflow, which is slow at it. A plain name costs none of it.
const maxSpent = 64 << 10

// shapeOf checks an expression, and returns what it gives.
func (sc scope) shapeOf(source string) (Shape, error) {
	if plainName.MatchString(source) && !slices.Contains(keywords, source) {
		shape, _, err := sc.resolve(strings.Split(source, "."))
		return shape, err
	}
	if source == "" {
		return Shape{}, nil
	}
	sc.spent += max(len(source), 50)
	if sc.spent > maxSpent {
		return Shape{}, fmt.Errorf("a workflow's expressions hold at most %d KiB in all", maxSpent>>10)
	}
	env, parsed, err := parse(source)
	if err != nil {
		return Shape{}, err
	}
	declared := map[string]cel.EnvOption{}
	for _, path := range namesIn(parsed.NativeRep()) {
		if _, isType := env.CELTypeProvider().FindIdent(path[0]); isType || path[0] == "optional" {
			continue
		}
		shape, used, err := sc.resolve(path)
		if err != nil {
			return Shape{}, err
		}
		name := strings.Join(path[:used], ".")
		declared[name] = cel.Variable(name, shape.celType())
	}
	env, err = env.Extend(slices.Collect(maps.Values(declared))...)
	if err != nil {
		return Shape{}, err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return Shape{}, errors.New(strings.TrimSuffix(issues.Errors()[0].Message, " (in container '')"))
	}
	return fromCEL(checked.OutputType()), nil
}

// namesIn returns the dotted names in an expression, but for those that it binds itself.
func namesIn(tree *ast.AST) (paths [][]string) {
	top := ast.NavigateAST(tree)
	var bound []string
	for _, e := range ast.MatchDescendants(top, ast.KindMatcher(ast.ComprehensionKind)) {
		bound = append(bound, e.AsComprehension().IterVar(), e.AsComprehension().AccuVar())
	}
	for _, e := range ast.MatchDescendants(top, ast.KindMatcher(ast.IdentKind)) {
		path := []string{e.AsIdent()}
		for up, ok := e.Parent(); ok && up.Kind() == ast.SelectKind && !up.AsSelect().IsTestOnly(); up, ok = up.Parent() {
			path = append(path, up.AsSelect().FieldName())
		}
		if !slices.Contains(bound, path[0]) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s Shape) celType() *cel.Type {
	switch s.Type {
	case Text:
		return cel.StringType
	case Boolean:
		return cel.BoolType
	case List:
		return cel.ListType(s.Item.celType())
	case Object:
		return cel.MapType(cel.StringType, cel.DynType)
	}
	return cel.DynType // a number too, since it may be whole or not
}

func fromCEL(t *cel.Type) Shape {
	switch t.Kind() {
	case cel.StringKind:
		return Shape{Type: Text}
	case cel.BoolKind:
		return Shape{Type: Boolean}
	case cel.IntKind, cel.UintKind, cel.DoubleKind:
		return Shape{Type: Number}
	case cel.ListKind:
		return Shape{Type: List, Item: new(fromCEL(t.Parameters()[0]))}
	case cel.DynKind:
		return Shape{Type: Any}
	}
	return Shape{Type: Type(t.String())}
}

// A Value is something that a step can use.
type Value struct {
	Name string // as an expression has it
	Type Type
}

// Values returns what the step with that number can use, the nearest first. For a loop, it is what its condition can.
func (d Definition) Values(number int) (values []Value) {
	var add func(prefix string, s Shape)
	add = func(prefix string, s Shape) {
		for _, f := range s.Fields {
			values = append(values, Value{prefix + f.Name, f.Shape.Type})
			add(prefix+f.Name+".", f.Shape)
		}
	}
	c := newChecker(d)
	c.visit = func(s *Step, sc scope) {
		if s.Number != number {
			return
		}
		if s.While != "" {
			sc = sc.inside(s)
		}
		for _, other := range slices.SortedFunc(maps.Values(c.byRef), func(a, b *Step) int { return b.Number - a.Number }) {
			if shape, err := sc.valuesOf(other); err == nil && validID.MatchString(other.ID) {
				add("steps."+other.Ref()+".", shape)
			}
		}
		add("", sc.names())
	}
	c.block(d.Steps, scope{checker: c})
	return values
}

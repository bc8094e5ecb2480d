package flow

import (
	"context"
	"errors"
	"strings"

	"remit/internal/lib/text"
)

// A piece of a template is a text, and the expression after it if there is one.
type piece struct{ text, expression string }

func split(template string) (pieces []piece, _ error) {
	for {
		before, rest, opened := strings.Cut(template, "{{")
		if !opened {
			return append(pieces, piece{text: before}), nil
		}
		expression, after, closed := strings.Cut(rest, "}}")
		expression = strings.TrimSpace(expression)
		if !closed || expression == "" {
			return nil, errors.New(`{{ needs an expression and }} after it; for the braces themselves write {{ "{{" }}`)
		}
		pieces, template = append(pieces, piece{before, expression}), after
	}
}

// Fill puts the values of a template's expressions in their places, each as quote returns it.
// It reads only the template, and once, so no value is ever taken for an expression.
func (e *Evaluator) Fill(ctx context.Context, template string, lookup Lookup, quote func(string) string) (string, error) {
	pieces, err := split(template)
	if err != nil {
		return "", &Error{template, err}
	}
	var out strings.Builder
	for _, p := range pieces {
		out.WriteString(p.text)
		if p.expression == "" {
			continue
		}
		value, err := e.value(ctx, p.expression, lookup)
		if err != nil {
			return "", err
		}
		words, err := Words(value)
		if err != nil {
			return "", &Error{p.expression, err}
		}
		out.WriteString(quote(words))
		if out.Len() > MaxText {
			return "", &Error{p.expression, errTooLong}
		}
	}
	return out.String(), nil
}

// Words returns a value as it stands in a text: a list of texts has one on each line, null is nothing, and all else is JSON.
func Words(value any) (string, error) {
	switch v := value.(type) {
	case nil:
		return "", nil
	case string:
		return v, nil
	case []any:
		if lines, ok := texts(v); ok {
			return strings.Join(lines, "\n"), nil
		}
	}
	return text.JSON(value)
}

// texts returns a list's items, if all are texts.
func texts(list []any) ([]string, bool) {
	lines := make([]string, len(list))
	for i, item := range list {
		line, ok := item.(string)
		if !ok {
			return nil, false
		}
		lines[i] = line
	}
	return lines, true
}

package connector

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/money"
	"remit/internal/storage/store"
)

// A Rule gives a class, a price or both to the calls of a tool that meet its condition.
type Rule struct {
	When  string        `json:"when,omitempty"` // CEL over args; empty for every call
	Class policy.Class  `json:"class,omitempty"`
	Price *money.Amount `json:"price,omitempty"`
}

// Rules are tried in order, once for the class and once for the price. The one without a condition comes last.
type Rules []Rule

// Value implements driver.Valuer.
func (r Rules) Value() (driver.Value, error) { return store.JSONValue(r) }

// Scan implements sql.Scanner.
func (r *Rules) Scan(column any) error { return store.ScanJSON(column, r) }

// Classes lists the classes that a rule can give, from the mildest.
var Classes = []policy.Class{
	policy.Routine, policy.Outside, policy.Change, policy.Unlabelled, policy.Delete, policy.Secret, policy.Script,
	policy.Publish, policy.Opaque, policy.Irreversible, policy.Bulk, policy.System, policy.Forbidden,
}

// The limits of rules.
const (
	maxRules     = 50
	maxCondition = 2000
	maxCost      = 1_000_000 // in CEL's units
)

func (r Rule) String() string {
	var parts []string
	if r.Class != "" {
		parts = append(parts, string(r.Class))
	}
	if r.Price != nil {
		parts = append(parts, "costs "+r.Price.String())
	}
	if r.When == "" {
		return strings.Join(parts, " and ")
	}
	return strings.Join(parts, " and ") + " when " + r.When
}

func (r Rule) check() error {
	switch {
	case r.Class == "" && r.Price == nil:
		return fault.Invalid("a rule needs a class, a price or both")
	case r.Class != "" && !slices.Contains(Classes, r.Class):
		var names []string
		for _, class := range Classes {
			names = append(names, string(class))
		}
		return fault.Invalid("%.50q is not a class", r.Class).WithHint("The classes are %s.", strings.Join(names, ", "))
	}
	if c := compile(r.When); c != nil && c.broken != nil {
		return fault.Invalid("the condition cannot be used: %v", c.broken).
			WithHint(`It is CEL, with the call's arguments in args: args.enabled == false, or !has(args.model).`)
	}
	return nil
}

// SetRule adds a rule to a tool. If the tool has one with the same condition,
// that takes the class or the price that is given, and keeps the other.
func (cs *Connectors) SetRule(ctx context.Context, who org.Actor, name, toolName string, r Rule) error {
	r.When = strings.TrimSpace(r.When)
	return cs.changeRules(ctx, who, name, toolName, func(rules Rules) (Rules, error) {
		if err := r.check(); err != nil {
			return nil, err
		}
		switch i := rules.index(r.When); {
		case i >= 0:
			rules[i] = Rule{r.When, cmp.Or(r.Class, rules[i].Class), cmp.Or(r.Price, rules[i].Price)}
			return rules, nil
		case len(rules) == maxRules:
			return nil, fault.TooLarge("a tool has at most %d rules", maxRules)
		case rules.index("") >= 0:
			return slices.Insert(rules, len(rules)-1, r), nil
		}
		return append(rules, r), nil
	})
}

// RemoveRule deletes a tool's rule with that condition.
func (cs *Connectors) RemoveRule(ctx context.Context, who org.Actor, name, toolName, when string) error {
	return cs.changeRules(ctx, who, name, toolName, func(rules Rules) (Rules, error) {
		i := rules.index(strings.TrimSpace(when))
		if i < 0 {
			return nil, fault.NotFound("rule with the condition", when)
		}
		return slices.Delete(rules, i, i+1), nil
	})
}

func (r Rules) index(when string) int {
	return slices.IndexFunc(r, func(rule Rule) bool { return rule.When == when })
}

func (cs *Connectors) changeRules(ctx context.Context, who org.Actor, name, toolName string, edit func(Rules) (Rules, error)) error {
	if err := cs.permit(ctx, who, "set a tool's class or price"); err != nil {
		return err
	}
	return cs.change(ctx, name, func(tx *store.Tx, e *entry) error {
		o, err := e.tool(toolName)
		if err != nil {
			return err
		}
		row := o.toolRow
		row.Rules, err = edit(slices.Clone(row.Rules))
		if err != nil {
			return err
		}
		var words []string
		for _, r := range row.Rules {
			words = append(words, r.String())
		}
		summary := "The rules of " + o.Name + " are now: " + cmp.Or(strings.Join(words, "; "), "none") + "."
		org.Announce(ctx, tx, who.Act("connector.rules_set", "", name, summary))
		if err := on(tx).putTool(ctx, putToolParams(row)); err != nil {
			return fmt.Errorf("storing the rules of %s: %w", o.Name, err)
		}
		return nil
	})
}

// ParseRule makes a rule of what a person typed. Any part may be blank.
// Only the price can be wrong, and the rule holds the other parts even then.
func ParseRule(when, class, price string) (Rule, error) {
	amount, err := ParsePrice(price)
	return Rule{When: when, Class: policy.Class(strings.ToLower(strings.TrimSpace(class))), Price: amount}, err
}

// ParsePrice reads a price as it is typed. It returns nil for a blank one.
func ParsePrice(typed string) (*money.Amount, error) {
	if strings.TrimSpace(typed) == "" {
		return nil, nil
	}
	amount, err := money.Parse(typed)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	if amount < 0 {
		return nil, fault.Invalid("a price cannot be below 0")
	}
	return &amount, nil
}

// PriceText is the reverse of ParsePrice.
func PriceText(price *money.Amount) string {
	if price == nil {
		return ""
	}
	return price.String()
}

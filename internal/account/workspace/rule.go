package workspace

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

type terms policy.Rule

func (t terms) Value() (driver.Value, error) { return store.JSONValue(t) }
func (t *terms) Scan(column any) error       { return store.ScanJSON(column, t) }

// Rule returns what was remembered.
func (r Remembered) Rule() policy.Rule {
	rule := policy.Rule(r.Terms)
	rule.ID = r.ID
	return rule
}

// Sentence says what was remembered: "Allow deleting under build/".
func (r Remembered) Sentence() string {
	if r.Terms.Effect == policy.Allow {
		return "Allow " + r.Terms.Words
	}
	return "Reject " + r.Terms.Words
}

// RulesInForce returns the workspace's rules, and those of one conversation.
func RulesInForce(ctx context.Context, q store.Querier, id, conversationID string) ([]policy.Rule, error) {
	rows, err := on(q).rulesInForce(ctx, rulesInForceParams{id, conversationID})
	if err != nil {
		return nil, fmt.Errorf("reading the remembered decisions: %w", err)
	}
	rules := make([]policy.Rule, len(rows))
	for i, r := range rows {
		rules[i] = r.Rule()
	}
	return rules, nil
}

// Remember stores rules for one of the person's conversations or, with none, for a workspace that they own.
func Remember(ctx context.Context, tx *store.Tx, who org.Actor, id, conversationID string, rules []policy.Rule) error {
	if conversationID == "" { // it would hold for everyone who works there
		if _, err := lock(ctx, tx, who, id, "remember a decision for the whole workspace"); err != nil {
			return err
		}
	}
	known, err := on(tx).rulesInForce(ctx, rulesInForceParams{id, conversationID})
	if err != nil {
		return fmt.Errorf("reading the remembered decisions: %w", err)
	}
	for _, rule := range rules {
		if slices.ContainsFunc(known, func(k Remembered) bool { return k.Terms == terms(rule) }) {
			continue
		}
		r := Remembered{store.NewID("rule"), id, conversationID, terms(rule), who.ID, store.Now()}
		if err := on(tx).insertRule(ctx, insertRuleParams(r)); err != nil {
			return fmt.Errorf("remembering a decision: %w", err)
		}
		announce(ctx, tx, who.Act("rule.added", id, r.ID, "Remembered: "+r.Sentence()+"."))
	}
	return nil
}

// Rules lists a workspace's remembered decisions, with those of the actor's conversations, the newest first.
func (ws *Workspaces) Rules(ctx context.Context, who org.Actor, id string) ([]Remembered, error) {
	if _, err := ws.Get(ctx, who, id); err != nil {
		return nil, err
	}
	return on(ws.db.Read).rulesOfWorkspace(ctx, rulesOfWorkspaceParams{id, who.ID})
}

// Forget deletes one remembered decision, with effect from the next call.
func (ws *Workspaces) Forget(ctx context.Context, who org.Actor, id, ruleID string) error {
	if ruleID == "" {
		return fault.NotFound("rule", ruleID)
	}
	count, err := ws.forget(ctx, who, id, ruleID)
	if err != nil {
		return err
	}
	if count == 0 {
		return fault.NotFound("rule", ruleID)
	}
	return nil
}

// ForgetAll deletes the remembered decisions that the person may delete, and counts them.
func (ws *Workspaces) ForgetAll(ctx context.Context, who org.Actor, id string) (int, error) {
	return ws.forget(ctx, who, id, "")
}

// forget deletes one decision or, with an empty id, all that the person may delete.
func (ws *Workspaces) forget(ctx context.Context, who org.Actor, id, ruleID string) (count int, err error) {
	if err := who.MustBeHuman("remove a remembered decision"); err != nil {
		return 0, err
	}
	err = ws.db.Write(ctx, func(tx *store.Tx) error {
		w, err := ForWork(ctx, tx, who, id)
		if err != nil {
			return err
		}
		rules, err := on(tx).rulesOfWorkspace(ctx, rulesOfWorkspaceParams{id, who.ID})
		if err != nil {
			return fmt.Errorf("reading the remembered decisions: %w", err)
		}
		for _, r := range rules {
			theirs := r.ConversationID != "" || w.OwnerID == who.ID
			if r.ID == ruleID && !theirs {
				return fault.Forbidden("not_yours", "only the workspace's owner can remove a decision that holds for all of it")
			}
			if meant := ruleID == "" || r.ID == ruleID; !meant || !theirs {
				continue
			}
			if err := on(tx).deleteRule(ctx, r.ID); err != nil {
				return fmt.Errorf("forgetting a decision: %w", err)
			}
			announce(ctx, tx, who.Act("rule.removed", id, r.ID, "Forgot: "+r.Sentence()+"."))
			count++
		}
		return nil
	})
	return count, err
}

// Place says how the workspace's paths are named in rules and on cards.
func (ws *Workspaces) Place(w Workspace) policy.Place {
	return policy.Place{Roots: w.Settings.Folders, Home: ws.machine.Home}
}

package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

const maxValue, maxOfConversation = 32 << 10, 100

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)

// Variables lists the variables of a workspace's commands. A secret's value is left out.
func (ws *Workspaces) Variables(ctx context.Context, who org.Actor, id string) ([]Variable, error) {
	if _, err := ForWork(ctx, ws.db.Read, who, id); err != nil {
		return nil, err
	}
	vars, err := on(ws.db.Read).listVariables(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("listing the workspace's variables: %w", err)
	}
	for i, v := range vars {
		if v.Secret {
			vars[i].Value = ""
		}
	}
	return vars, nil
}

// Environment returns the variables for a command, PATH and secrets included, and then those that
// SealVariables sealed for its conversation, if any. It is for the gate.
func (ws *Workspaces) Environment(ctx context.Context, w Workspace, sealed string) ([]Variable, error) {
	vars, err := on(ws.db.Read).listVariables(ctx, w.ID)
	if err != nil {
		return nil, fmt.Errorf("listing the workspace's variables: %w", err)
	}
	for i, v := range vars {
		if !v.Secret {
			continue
		}
		vars[i].Value, err = ws.vault.Open(v.Value, v.purpose())
		if err != nil {
			return nil, fmt.Errorf("cannot read the secret %s, so set it again in the workspace's settings: %w", v.Name, err)
		}
	}
	if w.Path != "" {
		vars = append([]Variable{{Name: "PATH", Value: w.Path}}, vars...)
	}
	added, err := ws.openVariables(w, sealed)
	if err != nil {
		return nil, err
	}
	return append(vars, added...), nil
}

func (ws *Workspaces) openVariables(w Workspace, sealed string) (vars []Variable, _ error) {
	if sealed == "" {
		return nil, nil
	}
	opened, err := ws.vault.Open(sealed, conversationPurpose(w.ID))
	if err != nil {
		return nil, fmt.Errorf("reading the conversation's variables: %w", err)
	}
	if err := json.Unmarshal([]byte(opened), &vars); err != nil {
		return nil, fmt.Errorf("reading the conversation's variables: %w", err)
	}
	return vars, nil
}

// SealVariables returns a conversation's sealed variables with those added. A variable can change
// what a routine command does, so only someone who could set it for the workspace may add one.
func (ws *Workspaces) SealVariables(who org.Actor, w Workspace, sealed string, added []Variable) (string, error) {
	if err := who.MustBeHuman("set a variable"); err != nil {
		return "", err
	}
	if w.OwnerID != who.ID {
		return "", fault.Forbidden("not_yours", "only the workspace's owner can set a variable")
	}
	vars, err := ws.openVariables(w, sealed)
	if err != nil {
		return "", err
	}
	for _, v := range added {
		if err := v.check(); err != nil {
			return "", err
		}
		vars = append(slices.DeleteFunc(vars, func(old Variable) bool { return old.Name == v.Name }), v)
		if len(vars) > maxOfConversation {
			return "", fault.TooLarge("a conversation takes at most %d variables", maxOfConversation)
		}
	}
	data, err := json.Marshal(vars)
	if err != nil {
		return "", fmt.Errorf("storing the conversation's variables: %w", err)
	}
	return ws.vault.Seal(string(data), conversationPurpose(w.ID)), nil
}

func conversationPurpose(workspaceID string) string {
	return "variables of a conversation in " + workspaceID
}

func (v Variable) check() error {
	switch {
	case !variableName.MatchString(v.Name):
		return fault.Invalid("%q is not a variable's name", v.Name).WithHint("Use letters, digits and _, and start with a letter.")
	case len(v.Value) > maxValue:
		return fault.TooLarge("a variable holds at most 32 KiB")
	case v.Value != text.Storable(v.Value):
		return fault.Invalid("the value of %s is not text", v.Name)
	}
	return nil
}

// SetVariable adds or replaces a variable. A secret one is stored encrypted.
func (ws *Workspaces) SetVariable(ctx context.Context, who org.Actor, v Variable) error {
	if err := v.check(); err != nil {
		return err
	}
	if v.Secret {
		v.Value = ws.vault.Seal(v.Value, v.purpose())
	}
	return ws.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := lock(ctx, tx, who, v.WorkspaceID, "set a variable"); err != nil {
			return err
		}
		announce(ctx, tx, who.Act("variable.set", v.WorkspaceID, v.Name, "Set the variable "+v.Name+"."))
		return on(tx).putVariable(ctx, putVariableParams(v))
	})
}

// RemoveVariable deletes a variable.
func (ws *Workspaces) RemoveVariable(ctx context.Context, who org.Actor, id, name string) error {
	return ws.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := lock(ctx, tx, who, id, "remove a variable"); err != nil {
			return err
		}
		removed, err := on(tx).deleteVariable(ctx, deleteVariableParams{id, name})
		if err != nil {
			return fmt.Errorf("removing the variable: %w", err)
		}
		if removed == 0 {
			return fault.NotFound("variable", name)
		}
		announce(ctx, tx, who.Act("variable.removed", id, name, "Removed the variable "+name+"."))
		return nil
	})
}

func (v Variable) purpose() string { return "variable " + v.WorkspaceID + " " + v.Name }

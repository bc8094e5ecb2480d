package grant

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// NewCode returns a code with which one external agent binds to the grant. It is never shown again.
// An environment, if one is named, is the only one of the grant's that the agent gets.
func NewCode(ctx context.Context, tx *store.Tx, who org.Actor, g Grant, env policy.Environment) (string, error) {
	if err := g.Ended(); err != nil {
		return "", err
	}
	if env != "" && !slices.Contains(g.Terms.Environments, env) {
		return "", fault.Invalid("the grant does not name the environment %q", env)
	}
	code := "bind_" + strings.ToLower(rand.Text())
	if err := on(tx).insertCode(ctx, insertCodeParams{hash(code), g.ID, env}); err != nil {
		return "", fmt.Errorf("storing the grant's code: %w", err)
	}
	audit.Record(ctx, tx, who.Act("grant.offered", g.WorkspaceID, g.ID, "Made a code for an external agent."))
	return code, nil
}

// redeem uses up a code for one of the person's active grants. If it fails, so must the transaction.
func redeem(ctx context.Context, tx *store.Tx, who org.Actor, code string) (Grant, policy.Environment, error) {
	spent := fault.Forbidden("code_spent", "this code is wrong, has been used, or its grant has ended").
		WithHint("Ask the user for a new one, from “Connect an external agent” or `remit grant issue`.")
	code = strings.ToLower(strings.Trim(code, " \t\r\n\"'`.")) // as it may be copied from a sentence
	row, err := on(tx).useCode(ctx, hash(code))
	if store.Missing(err) {
		return Grant{}, "", spent
	}
	if err != nil {
		return Grant{}, "", fmt.Errorf("using the grant's code: %w", err)
	}
	g, err := Get(ctx, tx, row.GrantID)
	if err != nil {
		return Grant{}, "", err
	}
	if g.AuthorID != who.ID || g.State() != Active {
		return Grant{}, "", spent
	}
	return g, row.Environment, nil
}

func hash(code string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(code))) }

package policy

import (
	"fmt"
	"slices"
)

// An Environment is a stage of records and connectors.
type Environment string

// The environments.
const (
	Dev     Environment = "dev"
	Preview Environment = "preview"
	Live    Environment = "live"
)

// Environments lists every environment, from the draft.
var Environments = []Environment{Dev, Preview, Live}

// ParseEnvironment returns the environment with that name.
func ParseEnvironment(name string) (Environment, error) {
	if e := Environment(name); slices.Contains(Environments, e) {
		return e, nil
	}
	return "", fmt.Errorf("%q is not an environment: use dev, preview or live", name)
}

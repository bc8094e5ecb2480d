package cli

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
)

// variableFlags give variables to an agent's commands.
type variableFlags struct{ plain, secret []string }

func (f *variableFlags) addTo(flags *pflag.FlagSet, plainFlag, whose string) {
	flags.StringArrayVar(&f.plain, plainFlag, nil,
		"`NAME=VALUE` for "+whose+" commands; a NAME alone takes its value from this shell")
	flags.StringArrayVar(&f.secret, "secret", nil,
		"like --"+plainFlag+", but the value of `NAME` is stored encrypted, and hidden from the model")
}

// namesASecret matches the variables that are kept as secrets even when they are given as plain ones.
var namesASecret = regexp.MustCompile(`(?i)(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|(API|ACCESS|SECRET|PRIVATE)_?KEY)$`)

func (f *variableFlags) read() ([]wire.Variable, error) {
	var all []wire.Variable
	for i, pair := range slices.Concat(f.plain, f.secret) {
		name, value, given := namedValue(pair)
		if !given {
			return nil, exit.Usage(fmt.Errorf("%s has no value: write %[1]s=VALUE, or export it in this shell", name))
		}
		secret := i >= len(f.plain) || namesASecret.MatchString(name)
		all = append(all, wire.Variable{Name: name, Value: wire.Value{Value: value, Secret: secret}})
	}
	return all, nil
}

// namedValue reads NAME=VALUE. A NAME alone takes its value from this shell, if it has one there.
func namedValue(pair string) (name, value string, given bool) {
	name, value, given = strings.Cut(pair, "=")
	if !given {
		value, given = os.LookupEnv(name)
	}
	return name, value, given
}

package judge

import (
	"maps"
	"os"
	"strings"
)

// An Environment holds the variables of a person's shell, keys included, so it is never
// stored or shown. The nil value stands for those of this process.
type Environment map[string]string

// Get returns a variable's value, or nothing.
func (e Environment) Get(name string) string {
	if e == nil {
		return os.Getenv(name)
	}
	return e[name]
}

// All returns a copy of the variables.
func (e Environment) All() map[string]string {
	if e != nil {
		return maps.Clone(e)
	}
	vars := map[string]string{}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); name != "" {
			vars[name] = value
		}
	}
	return vars
}

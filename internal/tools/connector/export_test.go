package connector

import (
	"slices"
	"strings"
)

// Tools lists the tools that the preset knows.
func (p Preset) Tools() (names []string) {
	for _, t := range p.tools {
		names = append(names, strings.Fields(t.Names)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

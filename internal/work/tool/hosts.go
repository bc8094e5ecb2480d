package tool

import (
	"regexp"
	"slices"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
)

var hostName = regexp.MustCompile(`^[\w.:-]{1,253}$`)

// maxHosts is how many hosts a card can usefully name.
const maxHosts = 10

// CommandReaches returns the hosts to which a command line may send its own words.
// Unless all of them are known by name, that is Anywhere.
func CommandReaches(r judge.Report) []string {
	hosts := slices.Compact(slices.Sorted(slices.Values(r.Hosts)))
	allNamed := len(hosts) <= maxHosts && !slices.ContainsFunc(hosts, func(h string) bool { return !hostName.MatchString(h) })
	publishes := slices.ContainsFunc(r.Findings, func(f policy.Finding) bool { return f.Class == policy.Publish })
	publishesToUnknown := publishes && len(hosts) == 0
	if !r.Known || !allNamed || publishesToUnknown {
		return []string{Anywhere}
	}
	return hosts
}

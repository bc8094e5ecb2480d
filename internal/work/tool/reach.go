package tool

import (
	"regexp"
	"slices"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
)

var hostName = regexp.MustCompile(`^[\w.:-]{1,253}$`)

// CommandReaches returns where off this machine a command line may send its own words.
func CommandReaches(r judge.Report) []string {
	hosts := slices.Compact(slices.Sorted(slices.Values(r.Hosts)))
	named := len(hosts) <= 10 && !slices.ContainsFunc(hosts, func(h string) bool { return !hostName.MatchString(h) })
	if !r.Known || !named || len(hosts) == 0 && slices.ContainsFunc(r.Findings, func(f policy.Finding) bool { return f.Class == policy.Publish }) {
		return []string{Anywhere}
	}
	return hosts
}

package triggers

import (
	"slices"

	"remit/internal/account/grant"
	"remit/internal/account/roster"
	"remit/internal/work/tool"
)

// choosable returns the tools that a form offers, with those that were chosen and are not to be had now.
// It leaves out the tools of jobs, which come with the shell, and an agent's search, which comes with its
// knowledge areas.
func choosable(specs []tool.Spec, chosen []string, forAgent bool) []tool.Spec {
	specs = slices.Clone(specs)
	for _, name := range chosen {
		if !slices.ContainsFunc(specs, func(spec tool.Spec) bool { return spec.Name == name }) {
			specs = append(specs, tool.Spec{Name: name, Description: "Not available at the moment."})
		}
	}
	return slices.DeleteFunc(specs, func(spec tool.Spec) bool {
		comesWithShell := slices.Contains(grant.CommandTools[1:], spec.Name)
		comesWithAreas := forAgent && spec.Name == roster.SearchTool
		return comesWithShell || comesWithAreas
	})
}

// countChosen counts the tools whose names are among the chosen ones.
func countChosen(specs []tool.Spec, chosen []string) int {
	count := 0
	for _, spec := range specs {
		if slices.Contains(chosen, spec.Name) {
			count++
		}
	}
	return count
}

package connector

import (
	"maps"
	"slices"
	"strings"

	"remit/internal/decide/policy"
)

// A Preset is what Remit knows of a server whose own hints do not tell looking from touching.
type Preset struct {
	Name, Label, Summary string
	Command              []string
	// Marks are words by which a command is known to start this server.
	Marks     []string
	Variables map[string]string   // are set for it
	Inherits  []string            // are the variables that it gets from the server
	Programs  map[string][]string // are variables that are set to the first of these programs that is installed
	// PerWorkspace gives each workspace a process of its own, which is told that workspace's folders.
	PerWorkspace bool
	// Device is set if it looks at and touches a phone or a desktop.
	Device bool
	// KeepsFiles is set if its routine and change tools write only where their path arguments say.
	KeepsFiles bool
	tools      []presetTool
}

// scratchFolder, in a preset's variable, stands for a folder that goes with the process.
const scratchFolder = "{scratch}"

// A presetTool says something of the tools that it names. Rules and paths add up, in order.
type presetTool struct {
	Names string
	Rules Rules
	Paths []pathArgument
}

type pathArgument struct {
	Argument string
	Action   policy.Action
}

// Presets lists the presets.
func Presets() []Preset {
	var all []Preset
	for _, name := range slices.Sorted(maps.Keys(presets)) {
		p := presets[name]
		p.Name = name
		all = append(all, p)
	}
	return all
}

// tool returns all that the preset says of one tool.
func (p Preset) tool(name string) presetTool {
	var all presetTool
	for _, t := range p.tools {
		if slices.Contains(strings.Fields(t.Names), name) {
			all.Rules = append(all.Rules, t.Rules...)
			all.Paths = append(all.Paths, t.Paths...)
		}
	}
	return all
}

func suggestPreset(s Setup) string {
	if s.Preset != "" {
		return ""
	}
	command := strings.Join(s.Command, " ")
	for name, p := range presets {
		if slices.ContainsFunc(p.Marks, func(mark string) bool { return strings.Contains(command, mark) }) {
			return name
		}
	}
	return ""
}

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
	Marks []string
	// Variables are set for it, Inherits are passed on from the server, and each of Programs names the first that is installed.
	Variables map[string]string
	Inherits  []string
	Programs  map[string][]string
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
func Presets() (all []Preset) {
	for _, name := range slices.Sorted(maps.Keys(presets)) {
		p := presets[name]
		p.Name = name
		all = append(all, p)
	}
	return all
}

func (p Preset) tool(name string) (all presetTool) {
	for _, t := range p.tools {
		if slices.Contains(strings.Fields(t.Names), name) {
			all.Rules, all.Paths = append(all.Rules, t.Rules...), append(all.Paths, t.Paths...)
		}
	}
	return all
}

func suggestPreset(s Setup) string {
	command := strings.Join(s.Command, " ")
	for name, p := range presets {
		if s.Preset == "" && slices.ContainsFunc(p.Marks, func(mark string) bool { return strings.Contains(command, mark) }) {
			return name
		}
	}
	return ""
}

package server

import (
	"slices"

	"remit/internal/lib/netguard"
	"remit/internal/tools/builtin/delegate"
	"remit/internal/tools/builtin/fetch"
	"remit/internal/tools/builtin/files"
	"remit/internal/tools/builtin/search"
	"remit/internal/tools/builtin/todo"
	"remit/internal/work/tool"
)

// builtInTools lists every tool but the connectors', in the order in which a model is shown them.
func (s *Server) builtInTools() []tool.Tool {
	parts := &s.Parts
	shell := parts.Jobs.Shell
	return slices.Concat(
		shell.Tools(),
		shell.WrapFileTools(files.Tools()),
		[]tool.Tool{
			fetch.Tool(netguard.System),
			search.Tool(),
			todo.Tool(),
			delegate.Tool(),
			parts.Knowledge.Tool(),
		},
		parts.Records.Tools(),
		parts.Workflows.Tools(),
	)
}

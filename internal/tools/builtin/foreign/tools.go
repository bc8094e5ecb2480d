package foreign

import (
	"strings"

	"remit/internal/decide/judge"
)

// A kind says what a client's tool amounts to. The strings given to the functions
// that make one are keys of the tool's input, with alternatives separated by spaces.
type kind struct {
	builtin string
	plan    func(*call)
}

var (
	bookkeeping = kind{Bookkeeping, (*call).bookkeeping}
	delegate    = kind{Bookkeeping, (*call).delegate}
	viaRemit    = kind{Bookkeeping, (*call).viaRemit}
)

// A row gives tools, separated by spaces, their kind.
type row struct {
	names string
	kind  kind
}

var clients = map[string][]row{
	"claude": {
		{"Bash Monitor", command(judge.Bash, "")},
		{"PowerShell", command(judge.PowerShell, "")},
		{"Read LSP", read("file_path filePath")},
		{"Write", write("file_path", "content")},
		{"Edit", edit("file_path", "old_string", "new_string", "replace_all")},
		{"MultiEdit", edit("file_path", "", "", "")},
		{"NotebookEdit", edit("notebook_path", "", "", "")},
		{"Glob LS", list("path", "pattern")},
		{"Grep", search("path", "glob")},
		{"WebFetch", fetch("url")},
		{"WebSearch", fetch("query")},
		{"Agent Task", delegate},
		{`TodoWrite TaskCreate TaskGet TaskUpdate TaskList TaskOutput TaskStop BashOutput KillShell AskUserQuestion EnterPlanMode
			ExitPlanMode Skill ToolSearch StructuredOutput ReportFindings CronList ScheduleWakeup ReadNotifications
			ListMcpResourcesTool`, bookkeeping},
	},
	"codex": {
		{"Bash", command(judge.Bash, "")},
		{"apply_patch", patch("command")},
		{"view_image", read("path")},
		{"web_search", fetch("query")},
		{`update_plan request_user_input spawn_agent send_input wait_agent resume_agent close_agent tool_search get_goal
			create_goal update_goal list_agent_models list_mcp_resources list_mcp_resource_templates`, bookkeeping},
	},
	"gemini": {
		{"run_shell_command", command(judge.Bash, "dir_path")},
		{"read_file", read("file_path")},
		{"read_many_files", readMany("include")},
		{"write_file", write("file_path", "content")},
		{"replace", edit("file_path", "old_string", "new_string", "allow_multiple")},
		{"glob list_directory", list("dir_path", "pattern")},
		{"grep_search search_file_content", search("dir_path", "include_pattern")},
		{"web_fetch", fetch("url prompt")},
		{"google_web_search", fetch("query")},
		{`write_todos ask_user activate_skill invoke_agent complete_task enter_plan_mode exit_plan_mode get_internal_docs update_topic
			tracker_create_task tracker_update_task tracker_get_task tracker_list_tasks tracker_add_dependency tracker_visualize
			list_background_processes read_background_output list_mcp_resources`, bookkeeping},
	},
	"opencode": {
		{"bash", command(judge.Bash, "workdir")},
		{"read lsp", read("filePath")},
		{"write", write("filePath", "content")},
		{"edit", edit("filePath", "oldString", "newString", "replaceAll")},
		{"apply_patch patch", patch("patchText")},
		{"glob list", list("path", "pattern")},
		{"grep", search("path", "include")},
		{"webfetch", fetch("url")},
		{"websearch codesearch", fetch("query")},
		{"todowrite todoread task skill question invalid plan_enter plan_exit", bookkeeping},
	},
	"cursor": {
		{"Shell", command(judge.Bash, "working_directory cwd")},
		{"Read", read("file_path path")},
		{"Write", write("file_path path", "content contents")},
		{"Delete", deleteFile("file_path path")},
		{"Grep", search("file_path path", "glob")},
		{"Task TodoWrite", bookkeeping},
	},
}

func find(name string) (kind, bool) {
	if _, claims := RemitTool(name); claims {
		return viaRemit, true
	}
	client, name, _ := strings.Cut(name, ":")
	for _, r := range clients[client] {
		for known := range strings.FieldsSeq(r.names) {
			if known == name {
				return r.kind, true
			}
		}
	}
	return kind{}, false
}

// RemitTool reports whether a tool's name says that it belongs to the MCP server which the client knows
// as remit, and returns the rest of the name. The hook spells Gemini's MCP tools as Claude Code
// does, since Gemini's own names are ambiguous.
func RemitTool(name string) (string, bool) {
	if tool, ok := strings.CutPrefix(name, "opencode:remit_"); ok {
		return tool, true
	}
	_, name, _ = strings.Cut(name, ":")
	return strings.CutPrefix(name, "mcp__remit__")
}

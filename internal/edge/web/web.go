// Package web serves the pages. They are plain forms and links. A script opens them with the browser's key, keeps
// them current, and has htmx send the forms.
//
// Each folder is one area of the pages, with its handlers (.go) and its HTML (.templ):
//
//	conversations  the start page, a conversation with its timeline, and the message box
//	approvals      cards, and the inbox in which they wait
//	levels         the menu of levels, and the dialogs that raise one
//	grants         the Access page, and the form that issues a grant
//	versions       undo and redo, snapshots, and a file's versions
//	records        documents, tables and views, and their publishing
//	knowledgebase  knowledge areas, and searching them
//	agents         saved agents
//	triggers       tasks, schedules, webhooks and mailboxes
//	workflows      the editor of workflows, their versions and their runs
//	usage          spending and the balance
//	auditlog       the audit log, and "What if"
//	workspaces     workspaces, their settings and their shares
//	models         providers, the default model, and prices
//	connectors     other MCP servers, and their tools
//	people         the organisation's people, and one's own account
//	settings       the organisation's settings, protection, delivery and notices
//	signin         signing in and out
//
// Three more serve them all: ui handles requests and holds the layout, static holds the scripts and styles, and
// markdown renders what a model wrote. An area imports another only to show one of its parts.
//
// Start reading at [ui.Site], and then at the Register function of a small area, such as usage. The server calls
// each of those with the operations that its pages use. The tests in this folder drive all areas in a real browser.
package web

import (
	"remit/internal/edge"
	"remit/internal/edge/web/static"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
)

// Register adds what belongs to no area: the static files, the help page, and the answer to an unknown address.
func Register(site *ui.Site, system edge.System) {
	// A script or a style sheet is loaded without the browser's key, and is the same for everyone.
	site.HandlePublic(static.Pattern, static.Serve)

	site.Handle("GET /help", func(r ui.Request) error {
		return r.Show("Help", "help", helpPage(system))
	})
	site.Handle("/", func(r ui.Request) error {
		return fault.NotFound("page", r.URL.Path)
	})
}

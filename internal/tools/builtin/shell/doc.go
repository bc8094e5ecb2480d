// Package shell is the tool that runs command lines, and the tools for its background jobs.
//
// A call has two halves. Planning judges the line, and adds a finding for whatever else it will need,
// such as a sign-in; it changes nothing. Once the gate has allowed the plan, running turns the same
// findings into the rights of a sandbox, so that a command gets what was decided on and no more.
//
// Start reading at Shell.prepare (tool.go), then Shell.run (run.go), then rights.build (rights.go).
//
//	shell.go         the Shell, and its configuration
//	tool.go          the tool's arguments, and the planning of a call
//	call.go          a judged call, and questions about its findings
//	preview.go       what a card says about it
//	run.go           setting a command up, running it, and wording its result
//	env.go           the command's environment variables
//	cache.go         the workspace's cache for toolchains
//	temp.go          the conversation's temp folder
//	hint.go          telling the model what the sandbox refused, and how to ask for it
//	job*.go          background jobs, and the tools job_output and job_stop
//	filetools.go     giving the file tools the same temp folder and hidden tokens
//	rights*.go       the sandbox's policy: what is hidden, readable and writable
//	secret_*.go      the sign-ins that a line gets, and the values that its output must not show
//	git*.go          keeping git working in the sandbox, without giving project code git's keys
//	packages_*.go    the same for package managers, their registries and their stores
//	paths.go         small helpers for paths
//	rewrite.go       replacing a file of the workspace without following links
//
// The parts that stand alone are packages of their own:
//
//	gitcmd           what a line's git commands will do
//	managers         package managers' settings, with and without their secrets
//	output           collecting output, redacted and bounded
//	scan             finding the secrets in a folder
//	signer           signing commits for a command that holds no key
//
// Two terms recur. "The person" is the user whose home folder and settings the server has. "Project code"
// is whatever a line runs that the judge cannot read: a script, a test, a build or one of git's hooks.
package shell

// Package judge turns paths and command lines into findings, which package policy then decides on. It reads the
// file system to resolve links and globs, and never runs or changes anything.
//
// [Judge.Path] judges what a file tool does, and [Judge.Command] a command line. The judge walks a line as a shell
// would, and follows variables, folders and output as far as they can be known beforehand. What cannot be known
// stays in the text as the mark unknown, and no remembered decision allows a finding that has it. A line that passes
// a limit or causes a panic is forbidden. The judge does not read the project's own programs: the sandbox bounds those.
//
// # Following a decision
//
// To audit why "cd src && rm -r ../build" asks, read these in order:
//
//  1. Judge.Command (judge.go) starts a line, and judgeCode (code.go) picks the shell.
//  2. simpleCommand (bash.go) expands the words of each command.
//  3. judgeCommand (command.go) finds the program's row, and newCall (call.go) sorts its arguments.
//  4. applyRow (command.go) hands each argument to useInRole (role.go).
//  5. recordAccess (access.go) hands each path to classify (path_class.go), which gives it its class.
//     What a program does besides its paths gets its class from the row, in recordEffect (operation.go).
//  6. record (line.go) puts the finding into the report.
//
// # Files
//
// The judge, and what it keeps while it walks a line:
//
//	judge.go          Scope, Judge and the two entry points; environment.go has the person's variables
//	line.go           the judging of one line, and how findings are recorded
//	word.go           words and streams, and where their text came from; list.go has small helpers
//	state.go          the shell's variables, working folder and subshells
//	output.go         what a command prints, and what the line has written to files
//	limit.go          the limits of length, depth and work
//
// From code to simple commands:
//
//	code.go           nested code, scripts and wrappers, and code that is downloaded or hidden
//	bash*.go          bash: statements, loops, redirects and the expansion of words
//	powershell*.go    PowerShell; cmdexe.go reads cmd.exe, and both use scanner.go and windows_names.go
//	inline.go         code in other languages, and queries
//
// From a simple command to findings:
//
//	command.go        the steps for every command; program.go finds its row
//	call*.go          its subcommands, flags and operands, and the row's variants
//	role*.go          what each role of an argument means
//	rule*.go          the programs that a row cannot describe alone
//	access.go         from a word to an access of a path
//	path*.go          the class of a path: hidden workspaces, Remit's own files, temp folders, toolchains
//	operation*.go     findings that are not about a path, and what a remembered allow is bound to
//	git_settings.go   where a push goes, and which files decide what git runs
//	report*.go        what the sandbox needs to know besides the findings
//
// Package programs holds the rows. Package paths knows names and links, inline reads other languages, and gitdir
// reads git's settings. The command lines in testdata are the specification.
package judge

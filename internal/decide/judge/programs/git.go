package programs

var (
	sshKeys = &Needs{Paths: "~/.ssh", Env: "SSH_AUTH_SOCK"}
	// Git may ask gh for a password.
	gitRemote = &Needs{
		Paths: "~/.ssh ~/.git-credentials ~/.config/git/credentials ~/.netrc ~/.config/gh",
		Env:   "SSH_AUTH_SOCK GH_TOKEN GITHUB_TOKEN",
	}
)

const (
	gitMessage = "-m --message --author --date --trailer --fixup --squash --reuse-message -C -c"
	gitFilters = "-n -S -G -L -U -O --grep --author --since --until --after --before --format --max-count --diff-filter"
	rewrites   = "overwrites or deletes commits on a remote"
	pushes     = "pushes commits to a remote"
)

// versionControl holds git and its rivals.
var versionControl = []Row{
	{
		Name: "git hub", Is: Abbreviates, Rest: Guess, Here: Touch,
		Flags: Flags{Data: "--namespace --config-env", Folder: "-C --work-tree", Read: "--git-dir", Setting: "-c"},
		// A subcommand without a row is an alias or an extension, and could be anything.
		When: []Row{{If: "#0", Here: List}, {If: "!#0", Is: RunsCode}},
		Sub:  gitCommands,
	},
	{Name: "git-filter-repo bfg", Class: discards, Does: "rewrites the repository's history"},
	{
		Name: "hg sl jj bzr fossil", Is: RunsCode | Nested,
		Flags: Flags{Data: "-m -r --message", Folder: "-R --cwd"},
		Needs: sshKeys,
		Sub: []Row{
			{
				Name: "push", Class: publish, Does: pushes,
				When: []Row{{If: "-f --force", Class: irreversible, Does: rewrites}},
			},
			{Name: "purge strip abandon rollback", Class: discards},
			{Name: "revert update up", When: []Row{{If: "-a --all -C --clean .", Class: discards}}},
			{Name: "rm remove", Rest: Delete},
		},
	},
	{Name: "svn", Flags: Flags{Data: "-m -r --message"}, Is: Remote, Needs: sshKeys, Sub: []Row{
		{Name: "commit ci import", Class: publish},
		{Name: "revert", Rest: Write, When: []Row{{If: "-R --recursive", Class: discards}}},
		{Name: "delete del remove rm", Rest: Delete},
	}},
}

var gitCommands = []Row{
	{
		Name:  "status ls-files ls-tree check-ignore check-attr shortlog rev-list",
		Flags: Flags{Data: gitFilters},
		Rest:  List, Here: List,
	},
	{
		Name: `rev-parse describe version var for-each-ref show-ref show-branch merge-base name-rev
			count-objects fsck cherry symbolic-ref verify-commit verify-tag range-diff`, Here: List,
	},
	{
		Name:  "log whatchanged",
		Flags: Flags{Data: gitFilters, Write: "--output"},
		Rest:  List, Here: Read,
		When: []Row{{If: "-p -u --patch", Rest: Guess}},
	},
	{
		Name: "diff show blame annotate cat-file diff-tree diff-index diff-files hash-object", Rest: Guess, Here: Read,
		Flags: Flags{Data: gitFilters, Write: "--output"},
		When:  []Row{{If: "--stat --name-only --name-status --quiet", Rest: List}},
	},
	{Name: "grep", Flags: Flags{Data: "-e -A -B -C -m", Read: "-f"}, First: []Role{Data}, Rest: Guess, Here: Read},
	{Name: "add stage", Dry: "-n", Rest: Read, Here: Touch},
	{Name: "commit", Flags: Flags{Data: gitMessage, Attached: "-S", Read: "-F --file -t"}, Rest: Guess, Here: Touch},
	{
		Name:  "notes merge",
		Flags: Flags{Data: gitMessage + " -s -X --strategy --strategy-option", Attached: "-S", Read: "-F --file"},
		Here:  Touch,
	},
	{
		Name:  "cherry-pick revert",
		Flags: Flags{Data: "-m --mainline -X --strategy --strategy-option", Attached: "-S"},
		Here:  Touch,
	},
	{Name: "tag", Flags: Flags{Data: "-m --message --trailer -u --local-user", Read: "-F --file"}, Here: Touch},
	{
		Name:  "rebase",
		Flags: Flags{Data: "--onto -s -X --strategy --strategy-option", Attached: "-S", Code: "-x --exec"},
		Here:  Touch,
	},
	{Name: "apply am", Flags: Flags{Data: "-p -C"}, Rest: Read, Here: Touch},
	{Name: "mv", Dry: "-n", Rest: Move, Last: Into},
	{Name: "init", Flags: Flags{Data: "-b --initial-branch"}, Rest: Touch, Here: Touch},
	{
		Name:  "archive format-patch",
		Flags: Flags{Data: "--format --prefix", Write: "-o --output --output-directory"},
		Here:  Read,
	},
	{Name: "bundle", Rest: Guess, Sub: []Row{{Name: "create", First: []Role{Write}}}},
	{Name: "sparse-checkout update-index repack maintenance pack-refs write-tree commit-tree rerere", Here: Touch},
	{Name: "config", Rule: GitConfig, Flags: Flags{Data: "-f --file --type --default"}},
	{Name: "credential credential-*", Class: secret, Does: "reads or changes git's passwords"},

	{
		Name: "checkout", Rule: Checkout,
		Flags: Flags{Data: "-b -B --orphan"},
		When:  []Row{{If: "-f --force", Class: discards}},
	},
	{Name: "restore", Rule: Checkout, Flags: Flags{Data: "-s --source"}},
	{
		Name:  "switch",
		Flags: Flags{Data: "-c -C --create --force-create --orphan"},
		Here:  Touch,
		When:  []Row{{If: "-f --force --discard-changes", Class: discards}},
	},
	{Name: "reset", Here: Touch, When: []Row{{If: "--hard", Class: discards, Does: "discards uncommitted changes"}}},
	{Name: "checkout-index read-tree", Here: Touch, When: []Row{{If: "-f&-a --force&--all --reset&-u", Class: discards}}},
	{
		Name: "clean", Rule: GitClean, Dry: "-n",
		Flags: Flags{Data: "-e --exclude"},
		Class: discards, Does: "deletes untracked files", Here: Touch,
	},
	{Name: "rm", Dry: "-n", Rest: Delete, When: []Row{{If: "--cached", Rest: List, Here: Touch}}},
	{
		Name:  "stash",
		Flags: Flags{Data: "-m --message"},
		Here:  Touch,
		Sub:   []Row{{Name: "drop clear", Class: discards, Does: "discards stashed work", Here: Touch}},
	},
	{Name: "branch", Here: Touch, When: []Row{
		{If: "-D -d&-f -d&--force --delete&-f --delete&--force", Class: discards, Does: "deletes a branch, merged or not"},
		{If: "#0", Here: List},
	}},
	{Name: "update-ref", Here: Touch, When: []Row{{If: "-d", Class: discards}}},
	{Name: "reflog", Here: List, Sub: []Row{{Name: "expire delete drop", Dry: "-n", Class: discards, Here: Touch}}},
	{Name: "gc", Here: Touch, When: []Row{{If: "--prune=now --prune=all", Class: discards}}},
	{Name: "prune", Dry: "-n", Class: discards, Here: Touch},
	{
		Name: "filter-branch filter-repo", Is: RunsCode, Class: discards,
		Does: "rewrites the repository's history", Here: Touch,
	},
	{Name: "worktree", Here: List, Sub: []Row{
		{Name: "add", Flags: Flags{Data: "-b -B"}, First: []Role{Touch}},
		{Name: "remove", Rest: Delete},
		{Name: "move", Rest: Move, Last: Into},
	}},
	{Name: "submodule", Here: Touch, Needs: gitRemote, Sub: []Row{
		{Name: "foreach", Rest: Words},
		{Name: "deinit", Here: Touch, When: []Row{{If: "-f --force", Class: discards}}},
	}},
	{Name: "bisect", Here: Touch, Sub: []Row{{Name: "run", Rest: Command}}},
	{Name: "difftool mergetool", Is: RunsCode, Flags: Flags{Code: "-x --extcmd"}, Rest: Guess},

	{
		Name: "clone", Is: Remote, Needs: gitRemote, First: []Role{Read, Touch}, When: []Row{{If: "#1", Writes: "."}},
		Flags: Flags{
			Data:    "-b -o -j --branch --depth --origin --filter --jobs",
			Setting: "--config",
			Code:    "-u --upload-pack",
		},
	},
	{Name: "fetch pull", Flags: Flags{Data: "--depth -s -X", Code: "--upload-pack"}, Here: Touch, Needs: gitRemote},
	{Name: "remote", Here: Read, Sub: []Row{{Name: "show update prune", Here: Touch, Needs: gitRemote}}},
	{Name: "ls-remote", Flags: Flags{Code: "--upload-pack"}, Here: Read, Needs: gitRemote},
	{
		Name: "push send-pack", Dry: "-n", HarmlessFlags: "-u --set-upstream --porcelain", Class: publish,
		Does: pushes, Needs: gitRemote, Here: Read,
		Flags: Flags{Data: "-o --push-option --repo", Code: "--receive-pack --exec"},
		When: []Row{
			{If: "-f --force --force-with-lease -d --delete --mirror --prune +* :*", Class: irreversible, Does: rewrites},
		},
	},
	{Name: "send-email imap-send", Class: publish, Does: "sends patches by mail", Rest: Guess},
	{
		Name: "lfs subtree svn p4 flow annex", Is: Nested, Here: Touch, Needs: gitRemote,
		Flags: Flags{Data: "-P --prefix"},
		Sub: []Row{
			{Name: "push dcommit submit publish", Class: publish, Does: pushes},
		},
	},
}

// forges holds the clients of GitHub and GitLab.
var forges = []Row{{
	Name: "gh glab tea", Is: Nested, Class: publish, HarmlessFlags: "--title --body --notes",
	Needs: &Needs{Paths: "~/.config/gh ~/.config/glab-cli ~/.ssh", Env: "GH_* GITHUB_TOKEN GITLAB_* SSH_AUTH_SOCK"},
	Flags: Flags{
		Data: `-R -t -b -q -L -B -H --repo --title --body --notes --json --jq --template --limit --label
			--assignee --base --head --search --state`,
		Read: "-F --body-file --notes-file --env-file",
	},
	Rest: Guess,
	Sub: []Row{
		{Name: "create edit comment merge close upload set review", Class: publish, Rest: Guess},
		{Name: "workflow", Class: publish, Sub: []Row{{Name: "list ls view"}}},
		{Name: "list ls view status diff checks watch search browse get verify version completion check trace lint"},
		{Name: "checkout co clone download set-default", Flags: Flags{Write: "-D -O --dir --output"}, Here: Touch},
		{Name: "delete delete-asset item-delete field-delete", Class: irreversible, Does: "deletes something on the forge"},
		{Name: "config alias extension", Class: outside, Sub: []Row{{Name: "get list search"}}},
		{Name: "auth", Class: secret, Does: "reveals or changes the forge's token", Sub: []Row{
			{Name: "status", When: []Row{{If: "-t --show-token", Class: secret, Does: "reveals the forge's token"}}},
		}},
		{
			Name: "api", Is: Downloads,
			Flags: Flags{Data: "-X --method -f --raw-field --header", Body: "-F --field", Read: "--input"},
			When: []Row{
				{If: "-X=DELETE --method=DELETE", Class: irreversible, Does: "deletes something on the forge"},
				{
					If: `-X=GET --method=GET
						graphql&!-f=*mutation*&!-F=*mutation*&!-F=*@*&!--input&!--raw-field&!--field`,
					Class: routine,
				},
				{If: "-X --method -f -F --field --raw-field --input", Class: publish},
			},
		},
	},
}}

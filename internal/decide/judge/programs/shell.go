package programs

// shell holds the builtins, and the shells themselves.
var shell = []Row{
	{Name: "cd pushd popd chdir", Rule: Cd},
	{Name: "echo", Is: NoFlags, Rule: Echo},
	{Name: "printf", Is: NoFlags, Rule: Printf},
	{Name: "read mapfile readarray", Flags: Flags{Data: "-d -i -n -N -p -t -u"}, Rule: ReadLine},
	{Name: "test [", Is: NoFlags, Rule: Test},
	{Name: "unset set shift shopt export declare typeset local readonly", Rule: Variables},
	{Name: "alias", Rule: Alias},
	{Name: "pwd dirname basename whoami printenv which type", Rule: PathOf},
	{Name: "realpath readlink", Flags: Flags{Data: "--relative-to --relative-base"}, Rest: List, Rule: PathOf},
	{Name: "eval", Is: NoFlags | SameShell, Rest: Words},
	{Name: "source .", Is: SameShell, Lang: Shell, First: []Role{Script}},
	{Name: "trap", First: []Role{Code}, When: []Row{{If: "#1 -p -l", First: []Role{Data}}}},
	{Name: "history", When: []Row{
		{If: "-c -d -w -a", Class: secret, Does: "changes the shell's history"},
	}},
	{
		Name: `: true false exit return break continue wait jobs fg bg disown dirs hash unalias umask ulimit
			times getopts let help logout sleep usleep seq expr factor bc dc cal ncal yes clear reset tput
			stty tty sync whereis whatis apropos man info tldr id groups logname users who w last uname arch
			nproc uptime free vmstat iostat mpstat ps pstree top htop locale getconf lscpu lsblk lsusb lspci
			lsmod lsb_release sw_vers uuidgen mcookie numfmt envsubst pbcopy pbpaste notify-send say`,
	},
	{
		Name: "sh bash dash zsh ksh mksh ash rbash yash fish csh tcsh", Lang: Shell, Rule: Sh, Dry: "-n",
		Flags: Flags{Data: "-o -O", Read: "--rcfile --init-file"}, First: []Role{Script},
	},
}

// wrappers run another command.
var wrappers = []Row{
	{Name: "command", Is: SameShell, Dry: "-v -V", Rest: Command, Rule: PathOf},
	{Name: "builtin noglob nocorrect", Is: SameShell, Rest: Command},
	{Name: "exec", Flags: Flags{Data: "-a"}, Rest: Command},
	{
		Name: "env genv", Is: Assigns,
		Flags: Flags{Data: "-u --unset -a --argv0 -P", Folder: "-C --chdir", Words: "-S --split-string"},
		Rest:  Command,
	},
	{Name: "cross-env", Is: Assigns, Rest: Command},
	{
		Name: `nohup setsid busybox toybox coreutils unbuffer chronic ifne eatmydata catchsegv nocache torsocks
			dbus-run-session fakeroot rlwrap winpty`,
		Rest: Command,
	},
	{Name: "nice", Flags: Flags{Data: "-n --adjustment"}, Rest: Command},
	{Name: "ionice", Flags: Flags{Data: "-c -n -p --class --classdata"}, Rest: Command},
	{Name: "stdbuf", Flags: Flags{Data: "-i -o -e"}, Rest: Command},
	{Name: "time gtime", Flags: Flags{Data: "-f --format", Write: "-o --output"}, Rest: Command},
	{Name: "timeout gtimeout", Flags: Flags{Data: "-s -k --signal --kill-after"}, First: []Role{Data}, Rest: Command},
	{Name: "taskset chrt faketime setarch", First: []Role{Data}, Rest: Command},
	{Name: "prlimit numactl cpulimit", Flags: Flags{Data: "-p -l -m -N -C"}, Rest: Command},
	{Name: "flock", Flags: Flags{Data: "-w -E --timeout", Words: "-c --command"}, First: []Role{Touch}, Rest: Command},
	{Name: "caffeinate", Flags: Flags{Data: "-t -w"}, Rest: Command},
	{Name: "proxychains", Flags: Flags{Read: "-f"}, Rest: Command},
	{Name: "xvfb-run", Flags: Flags{Data: "-s -n -w --server-args", Write: "-e -f"}, Rest: Command},
	{Name: "sshpass", Flags: Flags{Data: "-p -d -P", Read: "-f"}, Rest: Command},
	{Name: "strace ltrace dtruss", Flags: Flags{Data: "-e -s -u -E -P", Write: "-o", Process: "-p"}, Rest: Command},
	{Name: "valgrind firejail ccache sccache", Rest: Command},
	{Name: "unshare setpriv", Flags: Flags{Data: "--map-user --map-group --reuid --regid"}, Rest: Command},
	{Name: "watch", Flags: Flags{Data: "-n --interval"}, Rest: Words},
	{Name: "entr", Rest: Command, When: []Row{{If: "-s", Rest: Words}}},
	{Name: "watchexec", Flags: Flags{Data: "-e -i -f --exts", List: "-w --watch"}, Rest: Words},
	{
		Name: "hyperfine",
		Flags: Flags{
			Data:  "-w -r -m -M -n --warmup --runs",
			Write: "--export-*",
			Code:  "-p -s -c --prepare --setup --cleanup",
		},
		Rest: Code,
	},
	{Name: "concurrently", Flags: Flags{Data: "-n -c -p --names"}, Rest: Code},
	{Name: "script", Lang: Shell, Flags: Flags{Code: "-c --command"}, First: []Role{Write}, Rest: Command},
	{Name: "sg", Flags: Flags{Words: "-c"}, First: []Role{Data}, Rest: Words},
	{Name: "nix-shell", Is: RunsCode, Lang: Shell, Flags: Flags{Code: "--run --command"}},
	{Name: "screen", Is: RunsCode, Flags: Flags{Data: "-S -t -p -r -X"}, Rest: Command},
	{Name: "tmux", Is: RunsCode, Flags: Flags{Data: "-L -S -f -s -t -n -x -y -e -F", Folder: "-c"}, Sub: []Row{
		{Name: "new new-session neww new-window splitw split-window run run-shell respawn-pane", Rest: Words},
		{Name: "send send-keys", Rest: Code},
	}},
	{Name: "dotenv", Is: RunsCode, Flags: Flags{Read: "-e -f"}, Rest: Command, Sub: []Row{{Name: "run", Rest: Command}}},
	{Name: "direnv", Is: RunsCode, Sub: []Row{{Name: "exec", First: []Role{Read}, Rest: Command}}},
	{
		Name: "xargs gxargs parallel", Rule: Xargs, Rest: Command,
		Flags: Flags{
			Data:     "-n -P -L -I -J -E -d -s -j --max-args --max-procs --max-lines --delimiter --jobs",
			Attached: "-i -l -e --replace", Read: "-a --arg-file",
		},
	},
}

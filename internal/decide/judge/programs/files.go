package programs

// files holds the programs that handle files as wholes.
var files = []Row{
	{
		Name:  "ls gls dir vdir exa eza lsd",
		Flags: Flags{Data: "-I -w --ignore --hide --sort --format --time-style --level"},
		Rest:  List, Here: List, Rule: Ls,
	},
	{Name: "tree", Flags: Flags{Data: "-L -I -P --filelimit", Write: "-o"}, Rest: List, Here: List},
	{Name: "du gdu ncdu dust", Flags: Flags{Data: "-d -B -t --max-depth --exclude --threshold"}, Rest: List, Here: List},
	{Name: "stat gstat", Flags: Flags{Data: "-c --format --printf"}, Rest: List},
	{Name: "df findmnt mountpoint fuser"},
	{Name: "namei lsattr getfacl getfattr getcap inotifywait", Flags: Flags{Data: "-e -n"}, Rest: List},
	{Name: "find gfind bfs", Is: NoFlags, Rule: FindFiles},
	{
		Name: "fd fdfind", Rule: Fd, First: []Role{Data}, Rest: List, Here: List,
		Flags: Flags{
			Data: "-e -t -d -E -S --extension --type --max-depth --exclude --size --changed-within --changed-before",
			List: "--search-path",
		},
	},
	{Name: "locate mlocate plocate mdfind"},

	{Name: "rm grm rmdir unlink rimraf del-cli srm wipe trash trash-put", Rest: Delete},
	{Name: "trash-empty", Class: irreversible, Does: "empties the trash"},
	{Name: "gio", Rest: Guess, Sub: []Row{{Name: "trash remove", Rest: Delete}}},
	{Name: "shred gshred", Flags: Flags{Data: "-n -s --iterations --size"}, Rest: Delete},
	{Name: "truncate", Flags: Flags{Data: "-s --size", List: "-r --reference"}, Rest: Output},
	{Name: "fallocate", Flags: Flags{Data: "-l -o --length --offset"}, Rest: Write},
	{Name: "touch", Flags: Flags{Data: "-d -t --date", List: "-r --reference"}, Rest: Write},
	{Name: "mkdir mkfifo mkdirp", Flags: Flags{Data: "-m --mode"}, Rest: Touch},
	{Name: "mktemp", Flags: Flags{Data: "--suffix", Touch: "-p"}},
	{
		Name: "cp gcp ditto", Flags: Flags{Data: "-S --suffix", Into: "-t --target-directory"}, Rest: Read, Last: Into,
		When: []Row{{If: "-t --target-directory", Rest: Read}},
	},
	{
		Name: "mv gmv", Flags: Flags{Data: "-S --suffix", Into: "-t --target-directory"}, Rest: Move, Last: Into,
		When: []Row{{If: "-t --target-directory", Rest: Move}},
	},
	{
		Name:  "install ginstall",
		Flags: Flags{Data: "-m -o -g -S --mode --owner --group", Into: "-t --target-directory"},
		Rest:  Read, Last: Into,
		When: []Row{{If: "-d --directory", Rest: Touch}, {If: "-t --target-directory", Rest: Read}},
	},
	{Name: "ln link", Flags: Flags{Data: "-S --suffix -t --target-directory"}, Rule: Link},
	{Name: "rename prename", Dry: "-n", First: []Role{Data}, Rest: Move},
	{Name: "tee sponge", Is: PrintsInput, Rest: Output},
	{Name: "dd gdd dcfldd dc3dd", Is: Pairs | PrintsInput, Flags: Flags{Read: "if=", Output: "of="}},
	{
		Name:  "split csplit",
		Flags: Flags{Data: "-l -b -n -a -C --lines --bytes", Write: "-f"},
		First: []Role{Read}, Rest: Guess,
	},

	{Name: "chmod gchmod", Is: NoFlags, Rule: Chmod},
	{Name: "chown chgrp", Flags: Flags{Data: "--from", List: "--reference"}, First: []Role{Data}, Rest: Touch, When: []Row{
		{If: "root root:* root.* 0 0:* *:root", Class: system, Does: "gives files to root", Is: Privileged},
		{If: "--reference", Rest: Touch},
	}},
	{Name: "chflags chcon", First: []Role{Data}, Rest: Touch},
	{Name: "setfacl setfattr", Flags: Flags{Data: "-m -x -n -v --modify --remove"}, Rest: Touch},
	{Name: "xattr", Flags: Flags{Data: "-d -p -w"}, Rest: List, When: []Row{{If: "-d -w -c", Rest: Touch}}},

	{Name: "file", Flags: Flags{Data: "-m -e -F", Read: "-f"}, Rest: Read},
	{
		Name:  "md5sum md5 sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum b3sum cksum sum",
		Flags: Flags{Data: "-a"},
		Rest:  Read,
	},
	{Name: "nm objdump readelf size otool", Flags: Flags{Data: "-j -M"}, Rest: Read},
	{Name: "open xdg-open", Is: RunsCode, Flags: Flags{Data: "-a -b"}, Rest: Guess},
}

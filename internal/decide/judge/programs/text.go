package programs

const grepValues = `-A -B -C -m -d -D -e --regexp --after-context --before-context --context --max-count
	--include --exclude --exclude-dir --label`

// texts holds the filters, pagers and editors.
var texts = []Row{
	{Name: "cat gcat bat batcat pv", Is: PrintsInput, Flags: Flags{Data: "--language --style --line-range"}, Rest: Read},
	{Name: "less more most tac", Rest: Read},
	{Name: "head tail ghead gtail", Is: PrintsInput | PrintsSomeLines, Flags: Flags{Data: "-n -c -s --lines --bytes --pid"}, Rest: Read},
	{Name: "nl", Flags: Flags{Data: "-b -d -f -h -i -l -n -s -v -w"}, Rest: Read},
	{Name: "wc", Flags: Flags{Read: "--files0-from"}, Rest: Read},
	{Name: "cut", Flags: Flags{Data: "-d -f -c -b --delimiter --fields --output-delimiter"}, Rest: Read},
	{Name: "paste", Flags: Flags{Data: "-d --delimiters"}, Rest: Read},
	{Name: "join", Flags: Flags{Data: "-t -o -e -a -v -j -1 -2"}, Rest: Read},
	{Name: "column", Flags: Flags{Data: "-s -o -c -N"}, Rest: Read},
	{
		Name:  "fold fmt expand unexpand pr strings od hexdump hd tsort comm cmp look",
		Flags: Flags{Data: "-w -t -n -N -A"},
		Rest:  Read,
	},
	{
		Name: "sort gsort", Is: PrintsInput,
		Flags: Flags{
			Data:  "-k -t -S --key --field-separator",
			Write: "-o --output",
			Touch: "-T",
			Code:  "--compress-program",
		},
		Rest: Read,
	},
	{Name: "shuf", Flags: Flags{Data: "-n -i", Write: "-o --output"}, Rest: Read, When: []Row{{If: "-e", Rest: Data}}},
	{Name: "uniq", Is: PrintsInput, Flags: Flags{Data: "-f -s -w"}, First: []Role{Read, Write}},
	{Name: "iconv", Flags: Flags{Data: "-f -t", Output: "-o --output"}, Rest: Read},
	{Name: "dos2unix unix2dos", Rest: Write},
	{
		Name:  "diff diff3 sdiff colordiff delta difft",
		Flags: Flags{Data: "-U -C -x -I -W -L --exclude --label", Read: "-X --from-file --to-file"},
		Rest:  Read,
	},
	{
		Name: "patch", Dry: "-C --check", First: []Role{Write, Read},
		Flags: Flags{Data: "-p -F -z --strip", Read: "-i --input", Write: "-o -r --output", Folder: "-d --directory"},
		Here:  Touch,
	},
	{
		Name:  "grep egrep fgrep ggrep zgrep bzgrep xzgrep pcregrep ugrep",
		Flags: Flags{Data: grepValues, Read: "-f --file --exclude-from"},
		First: []Role{Data}, Rest: Read,
		When: []Row{
			{If: "-e&-r -e&-R", Rest: Read, Here: Read},
			{If: "-e -f --regexp --file", Rest: Read},
			{If: "-r -R --recursive", Here: Read},
		},
	},
	{
		Name: "rg ag ack", First: []Role{Data}, Rest: Read, Here: Read,
		Flags: Flags{
			Data: grepValues + ` -g -G -t -T -r -j -M -E --glob --iglob --type --type-not --type-add --replace
				--max-depth --sort --color --ignore`,
			Read: "-f --file --ignore-file", Code: "--pre",
		},
		When: []Row{{If: "--files", Rest: List}, {If: "-e -f --regexp --file", Rest: Read}},
	},
	{
		Name: "sed gsed", Rule: Sed, Is: Abbreviates, First: []Role{Data}, Rest: Read,
		Flags: Flags{Data: "-e --expression -l", Attached: "-i -I", Read: "-f --file"},
	},
	{Name: "sd", Dry: "-p --preview", Flags: Flags{Data: "-f -n"}, First: []Role{Data, Data}, Rest: Write},
	{
		Name: "awk gawk mawk nawk", Rule: Awk, First: []Role{Data}, Rest: Read,
		Flags: Flags{Data: "-F -v -i -e --source --assign --field-separator --include", Read: "-f --file"},
	},
	{
		Name:  "jq gojq jaq",
		Flags: Flags{Data: "--indent --arg --argjson --slurpfile --rawfile", Read: "-f --from-file"},
		First: []Role{Data}, Rest: Read,
		When: []Row{
			{If: "*@base64d*", Is: Decodes},
			{If: "--arg --argjson --args", First: []Role{Data, Data}, Rest: Guess},
			{If: "-f --from-file --slurpfile --rawfile", Rest: Guess},
		},
	},
	{
		Name: "yq xq tomlq", Flags: Flags{Data: "-o -p -I"}, First: []Role{Data}, Rest: Read,
		When: []Row{
			{If: "-i --inplace --in-place", Rest: Data, Last: Write},
			{If: "e eval ea eval-all", First: []Role{Data, Data}, Rest: Read},
		},
	},
	{Name: "xmllint", Flags: Flags{Data: "--xpath", Write: "-o --output"}, Rest: Read},

	{Name: "tr", Rest: Data, When: []Row{{If: "#2&*-*&!-d&!-s&!-c", Is: Decodes}}},
	{Name: "rev rot13 caesar uudecode", Is: Decodes, Flags: Flags{Output: "-o"}, Rest: Read},
	{
		Name: "base64 gbase64 base32 basenc base58", Is: Abbreviates,
		Flags: Flags{Data: "-w -b --wrap", Output: "-o --output"},
		Rest:  Read,
		When:  []Row{{If: "-d -D --decode", Is: Decodes}},
	},
	{
		Name: "xxd", Is: OneDash,
		Flags: Flags{Data: "-l -c -g -s"},
		First: []Role{Read, Output},
		When:  []Row{{If: "-r*", Is: Decodes}},
	},

	{
		Name: "vi vim nvim ex", Is: RunsCode,
		Flags: Flags{Data: "-c --cmd -t", Read: "-u -S"},
		Rest:  Write,
		When:  []Row{{If: "-R", Rest: Read}},
	},
	{Name: "nano pico emacs emacsclient micro hx joe ed gedit kate mcedit notepad", Is: RunsCode, Rest: Write},
	{Name: "view vimdiff code subl", Is: RunsCode, Rest: Read},
}

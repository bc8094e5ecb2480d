package programs

const hides = "runs a string as code, which hides it"

// WindowsFolders holds the usual values of the variables that name folders.
var WindowsFolders = map[string]string{
	"SYSTEMDRIVE": "C:", "HOMEDRIVE": "C:", "SYSTEMROOT": `C:\Windows`, "WINDIR": `C:\Windows`,
	"COMSPEC":      `C:\Windows\System32\cmd.exe`,
	"PROGRAMFILES": `C:\Program Files`, "PROGRAMFILES(X86)": `C:\Program Files (x86)`, "PROGRAMW6432": `C:\Program Files`,
	"PROGRAMDATA": `C:\ProgramData`, "ALLUSERSPROFILE": `C:\ProgramData`, "APPDATA": "~/AppData/Roaming",
	"LOCALAPPDATA": "~/AppData/Local",
}

// windowsTools holds the programs of Windows, which any shell can call.
var windowsTools = []Row{
	{Name: "powershell pwsh powershell_ise pwsh-preview", Is: NoFlags, Rule: PowerShell},
	{Name: "cmd", Is: NoFlags, Rule: CmdExe},
	{
		Name: "wsl", Lang: Shell,
		Flags: Flags{Data: "-d -u --distribution --user", Command: "-e --exec"},
		Rest:  Words,
		When: []Row{
			{If: "--unregister", Class: irreversible, Does: "destroys a distribution", Rest: Data, Is: NoInput},
			{If: "-l --list --status --shutdown", Is: NoInput},
		},
	},
	{Name: "format", Is: Switches, When: []Row{{If: `*: *:\ *:/`, Class: forbidden, Does: formats}}},
	{Name: "cipher", Is: Switches, When: []Row{{If: "/w", Class: forbidden, Does: formats}}},
	{Name: "sdelete", Is: Switches, Flags: Flags{Data: "-p"}, Rest: Delete},
	{Name: "xcopy", Is: Switches, First: []Role{Read, Into}},
	{Name: "robocopy", Is: Switches, Dry: "/l", First: []Role{Read, Into}, When: []Row{
		{If: "/mir /purge", First: []Role{Read, Mirror}}, {If: "/mov /move", First: []Role{Move, Into}},
	}},
	{Name: "findstr", Is: Switches, First: []Role{Data}, Rest: Read, When: []Row{{If: "/c", Rest: Read}}},
	{Name: "attrib", Is: Switches, Rest: Guess},
	{Name: "icacls cacls", Is: Switches, First: []Role{List}, When: []Row{
		{If: "/t&everyone:* /setowner", Class: system, Does: "changes who may use a whole tree"},
		{If: "/grant /deny /remove /reset /inheritance", First: []Role{Touch}},
	}},
	{Name: "takeown bcdedit bootrec sfc regedit regsvr32 logoff manage-bde fsutil powercfg", Class: system, Is: Privileged},
	{
		Name: "vssadmin wbadmin wevtutil", Is: Switches,
		When: []Row{{If: "delete resize cl clear-log", Class: system, Is: Privileged}},
	},
	{Name: "reg", Is: Switches, Class: system, Does: "changes the registry", Sub: []Row{{Name: "query compare"}}},
	{Name: "sc net net1", Is: Switches, When: []Row{
		{
			If: "stop start pause config create delete failure /add /delete /active user&#3", Class: system,
			Does: "changes a service or an account", Is: Privileged,
		},
	}},
	{
		Name: "netsh", Is: Switches | Privileged, Class: system, Does: firewall,
		When: []Row{{If: "show dump", Class: routine}},
	},
	{
		Name: "schtasks", Is: Switches,
		When: []Row{{If: "/create /delete /change /run /end", Class: system, Does: "changes the jobs that run later"}},
	},
	{Name: "setx", Is: Switches, Class: outside, When: []Row{{If: "/m", Class: system}}},
	{Name: "taskkill", Is: Switches, Flags: Flags{Data: "/fi -fi", Pattern: "/im -im", Process: "/pid -pid"}},
	{
		Name: "wmic", Is: Switches,
		When: []Row{{If: "format", Class: forbidden, Does: formats}, {If: "delete call set create", Class: system}},
	},
	{Name: "certutil", Is: Switches, First: []Role{Guess}, When: []Row{
		{If: "-decode* /decode*", Is: Decodes, First: []Role{Read, Output}},
		{If: "-urlcache /urlcache", Is: Downloads, First: []Role{Data, Output}},
		{If: "-addstore -delstore", Class: system},
	}},
	{Name: "mshta", Class: system, Does: "runs a download"},
	{Name: "tasklist systeminfo ipconfig ver where"},
}

// cmdBuiltins holds what cmd.exe does itself.
var cmdBuiltins = []Row{
	{Name: "cd chdir pushd popd", Is: Switches, Rule: Cd},
	{Name: "echo echo.", Is: NoFlags, Rule: Echo},
	{Name: "dir tree", Is: Switches, Rest: List, Here: List},
	{Name: "type more fc comp sort", Is: Switches, Rest: Read},
	{Name: "find", Is: Switches, First: []Role{Data}, Rest: Read},
	{Name: "del erase rd rmdir deltree", Is: Switches, Rest: Delete},
	{Name: "md mkdir", Is: Switches, Rest: Touch},
	{Name: "copy", Is: Switches, Rest: Read, Last: Into},
	{Name: "move ren rename", Is: Switches, Rest: Move, Last: Into},
	{Name: "mklink", Is: Switches, First: []Role{Write}, Rest: List},
	{Name: "format", Is: Switches, Class: forbidden, Does: formats},
	{Name: "start", Is: NoFlags, Rule: StartProcess},
	{Name: "set setlocal endlocal cls title color pause goto timeout choice chcp vol date time path shift", Is: NoFlags},
}

// common lists the parameters with a value that mean the same to all cmdlets.
// -Path and its kin are not listed anywhere: their values count as operands.
const common = `-erroraction -ea -warningaction -errorvariable -outvariable -encoding -filter -include -exclude
	-credential -depth -value -itemtype -type -totalcount -tail -first -last -head -delimiter -inputobject
	-algorithm -pathtype -childpath -width -attributes`

var (
	cmdletFlags = Flags{Data: common}
	copyFlags   = Flags{Data: common, Into: "-destination -destinationpath -newname"}
)

// cmdlets holds PowerShell's commands, with their aliases.
var cmdlets = []Row{
	{Name: "set-location cd sl chdir push-location pushd", Is: Cmdlet, Rule: Cd},
	{Name: "get-location gl pwd", Is: Cmdlet, Rule: PathOf},
	{Name: "write-output echo write", Is: NoFlags, Rule: Echo},
	{
		Name: "get-childitem gci ls dir get-item gi resolve-path convert-path", Is: Cmdlet,
		Flags: cmdletFlags,
		Rest:  List, Here: List, Rule: Children,
	},
	{Name: "join-path", Is: Cmdlet, Flags: cmdletFlags, Rule: Children},
	{Name: "test-path get-acl get-itemproperty gp", Is: Cmdlet, Flags: cmdletFlags, Rest: List},
	{
		Name: "get-content gc cat type import-csv import-clixml get-filehash format-hex", Is: Cmdlet,
		Flags: cmdletFlags,
		Rest:  Read, Rule: Items,
	},
	{
		Name: "select-string sls", Is: Cmdlet,
		Flags: Flags{Data: common + " -pattern -context", Read: "-path -literalpath"},
		First: []Role{Data}, Rest: Read,
		When: []Row{
			{If: "-pattern", Rest: Read},
		},
	},
	{
		Name:  "set-content add-content ac out-file tee-object tee export-csv export-clixml",
		Is:    Cmdlet | PrintsInput,
		Flags: cmdletFlags,
		First: []Role{Output},
	},
	{Name: "clear-content clc", Is: Cmdlet, Flags: cmdletFlags, Rest: Write},
	{Name: "new-item ni", Is: Cmdlet, Flags: Flags{Data: common, List: "-target"}, Rest: Write},
	{
		Name:  "mkdir md set-acl unblock-file set-item set-itemproperty sp new-itemproperty remove-itemproperty rp",
		Is:    Cmdlet,
		Flags: Flags{Data: common + " -name"},
		First: []Role{Touch},
	},
	{Name: "remove-item ri rm rmdir del erase rd", Is: Cmdlet, Flags: cmdletFlags, Rest: Delete, Rule: Items},
	{
		Name: "copy-item cpi cp copy compress-archive expand-archive", Is: Cmdlet,
		Flags: copyFlags,
		Rest:  Read, Last: Into,
		When: []Row{{If: "-dest*", Rest: Read}},
	},
	{
		Name: "move-item mi mv move rename-item rni ren", Is: Cmdlet,
		Flags: copyFlags,
		Rest:  Move, Last: Into,
		When: []Row{{If: "-dest* -newname", Rest: Move}},
	},
	{Name: "clear-recyclebin", Is: Cmdlet, Class: irreversible, Does: "empties the recycle bin"},

	{Name: "set-alias sal new-alias nal", Is: Cmdlet, Rule: SetAlias},
	{Name: "invoke-expression iex", Is: NoFlags, Class: forbidden, Does: hides},
	{
		Name: "start-process saps start invoke-item ii", Is: Cmdlet, Rule: StartProcess,
		Flags: Flags{Data: "-argumentlist -args -verb -windowstyle -workingdirectory"},
		When: []Row{
			{If: "-verb=runas", Class: system, Does: raises, Is: Privileged},
		},
	},
	{Name: "invoke-command icm enter-pssession new-pssession", Is: Cmdlet | RunsCode, When: []Row{
		{If: "-computername -cn -session -hostname", Class: publish, Does: "runs a command on another machine"},
	}},
	{
		Name: "invoke-webrequest iwr invoke-restmethod irm start-bitstransfer",
		Is:   Cmdlet | Network | Downloads, First: []Role{Address},
		Flags: Flags{
			Data:    common + " -method -body -form -headers -contenttype -timeoutsec",
			Address: "-uri -source",
			Read:    "-infile",
			Output:  "-outfile -destination",
		},
		When: []Row{
			{If: "-method=delete", Class: irreversible, Does: deletesRemote},
			{If: "-method=p* -infile -form", Class: publish, Does: sends},
		},
	},
	{Name: "send-mailmessage publish-module publish-script", Is: Cmdlet, Class: publish},
	{Name: "invoke-sqlcmd", Is: Cmdlet, Flags: Flags{Query: "-query", Address: "-serverinstance"}, First: []Role{Query}},
	{
		Name: "install-module install-script uninstall-module update-module install-psresource", Is: Cmdlet,
		Class: outside, Does: forUser,
	},
	{Name: "get-secret get-storedcredential", Is: Cmdlet, Class: secret},

	{Name: "get-process gps ps", Is: Cmdlet, Rule: ProcessIDs},
	{Name: "stop-process spps kill", Is: Cmdlet, Flags: Flags{Pattern: "-name -processname"}, Rest: Process, Rule: Items},
	{Name: "stop-computer restart-computer", Is: Cmdlet | Privileged, Class: system, Does: powers},
	{
		Name: "stop-service spsv start-service sasv restart-service set-service new-service remove-service suspend-service",
		Is:   Cmdlet | Privileged, Class: system, Does: serves,
	},
	{
		Name: `set-netfirewallprofile new-netfirewallrule set-netfirewallrule remove-netfirewallrule
			disable-netfirewallrule enable-netfirewallrule`,
		Is: Cmdlet | Privileged, Class: system, Does: firewall,
	},
	{
		Name: `set-executionpolicy set-mppreference add-mppreference new-localuser set-localuser
			remove-localuser enable-localuser disable-localuser add-localgroupmember remove-localgroupmember
			register-scheduledtask unregister-scheduledtask set-scheduledtask disable-scheduledtask
			enable-windowsoptionalfeature disable-windowsoptionalfeature install-windowsfeature
			install-package uninstall-package remove-appxpackage rename-computer add-computer set-date
			set-timezone clear-eventlog disable-netadapter enable-netadapter set-dnsclientserveraddress
			enable-psremoting disable-bitlocker enable-bitlocker new-partition resize-partition`,
		Is: Cmdlet | Privileged, Class: system,
	},
	{
		Name: "format-volume clear-disk initialize-disk remove-partition reset-physicaldisk", Is: Cmdlet,
		Class: forbidden, Does: formats,
	},

	{Name: "sort-object sort", Is: Cmdlet | PrintsInput},
	{
		Name: `write-host write-error write-warning write-verbose out-null out-string out-host select-object
			select where-object where ? foreach-object foreach % measure-object measure group-object
			format-table ft format-list fl convertto-json convertfrom-json get-date get-command get-help
			get-member get-service get-volume get-disk start-sleep split-path new-object clear-host cls`,
		Is: NoFlags,
	},
}

package programs

const (
	raises   = "raises privileges"
	powers   = "powers off or restarts the machine"
	accounts = "changes the machine's users"
	kernel   = "changes the running kernel"
)

// systems holds privileges, power, users, processes and the machine's settings.
var systems = []Row{
	{
		Name: "sudo sudo-rs doas pkexec run0 gksudo gksu kdesu gsudo", Class: system, Does: raises,
		Is: Privileged | Assigns, Rest: Command,
		Flags: Flags{Data: "-u -g -h -p -C -r -t -T -U --user --group --host --prompt", Folder: "-D --chdir"},
		When:  []Row{{If: "-e --edit", Rest: Write}, {If: "-s -i --shell --login", Rest: Command, Lang: Shell}},
	},
	{Name: "sudoedit", Class: system, Does: raises, Is: Privileged, Rest: Write},
	{
		Name: "su", Class: system, Does: raises, Is: Privileged, Lang: Shell,
		Flags: Flags{Data: "-s -g --shell", Code: "-c --command"},
	},
	{
		Name: "runuser", Class: system, Does: raises, Is: Privileged,
		Flags: Flags{Data: "-u -g -s -l", Code: "-c --command"},
		Rest:  Command,
	},
	{Name: "chroot gosu su-exec", Class: system, Does: raises, Is: Privileged, First: []Role{Data}, Rest: Command},
	{
		Name: "nsenter systemd-run systemd-nspawn", Class: system, Does: raises, Is: Privileged,
		Flags: Flags{Data: "-t --target --unit"},
		Rest:  Command,
	},
	{Name: "newgrp capsh setcap chattr mknod runas", Class: system, Is: Privileged},

	{
		Name:  "shutdown reboot halt poweroff init telinit kexec rtcwake pm-suspend pm-hibernate killall5",
		Class: system, Does: powers, Is: Privileged,
	},

	{
		Name: `useradd userdel usermod adduser deluser groupadd groupdel groupmod addgroup delgroup passwd
			chpasswd gpasswd chage chsh chfn newusers visudo vipw vigr sysadminctl dseditgroup pw`,
		Class: system, Does: accounts, Is: Privileged,
	},
	{
		Name: "dscl", Is: OneDash,
		When: []Row{
			{If: "-create -delete -append -passwd -change create delete append passwd", Class: system, Does: accounts},
		},
	},
	{Name: "getent", When: []Row{{If: "shadow gshadow", Class: secret, Does: "reads the hashes of passwords"}}},

	{Name: "kill", Is: NoFlags, Rule: Kill, Rest: Process},
	{Name: "pkill killall skill", Flags: Flags{Data: "-u -U -g -G -P -t --signal --euid --uid"}, Rest: Pattern, When: []Row{
		{If: "#0&-u #0&-U #0&--euid #0&--uid", Class: system, Does: "signals every process of a user"},
	}},
	{Name: "pgrep pidof lsof", Flags: Flags{Data: "-u -U -g -P -d"}, Rule: ProcessIDs},
	{Name: "renice"},
	{Name: "gcore", Flags: Flags{Write: "-o"}, Rest: Process},
	{Name: "gdb lldb", Is: RunsCode | OneDash, Flags: Flags{Data: "-ex -o", Process: "-p -pid"}, Rest: Guess},

	{
		Name:  "crontab",
		Flags: Flags{Data: "-u"},
		Rest:  Read, Class: system, Does: "changes a crontab",
		When: []Row{{If: "-l&!-r&!-e", Class: routine}},
	},
	{
		Name: "at batch atrm", Class: system, Does: "changes the jobs that run later", Lang: Shell,
		When: []Row{{If: "-l -c", Class: routine, Is: NoInput}},
	},

	{Name: "modprobe insmod rmmod depmod kextload kextunload dkms", Class: system, Does: kernel, Is: Privileged},
	{Name: "sysctl", When: []Row{{If: "-w -p --write --load --system *=*", Class: system, Does: kernel, Is: Privileged}}},
	{Name: "dmesg", When: []Row{{If: "-c -C --clear --read-clear", Class: system, Is: Privileged}}},
	{
		Name:  "date gdate",
		Flags: Flags{Data: "-d -s -f -v --date --set", Attached: "-I", List: "-r --reference"},
		When: []Row{
			{If: "-s --set", Class: system, Does: "sets the clock", Is: Privileged},
		},
	},
	{
		Name: "hwclock",
		When: []Row{{If: "-w -s --set --systohc --hctosys", Class: system, Does: "sets the clock", Is: Privileged}},
	},
	{Name: "hostname domainname", When: []Row{{If: "#1 -F", Class: system, Does: "renames the machine", Is: Privileged}}},
	{
		Name: "hostnamectl timedatectl localectl resolvectl",
		When: []Row{{If: "set-* hostname&#2 dns&!#1 revert", Class: system, Is: Privileged}},
	},
	{
		Name: "loginctl",
		When: []Row{
			{
				If:    "terminate-* kill-* lock-* enable-* disable-* poweroff reboot halt suspend* hibernate hybrid-sleep",
				Class: system,
			},
		},
	},
	{Name: "ldconfig", Class: system, Is: Privileged, When: []Row{{If: "-p --print-cache", Class: routine}}},
	{
		Name: "update-alternatives alternatives", Class: system, Is: Privileged,
		When: []Row{{If: "--list --display --query --get-selections", Class: routine}},
	},
	{
		Name: `setenforce setsebool semanage semodule aa-disable aa-complain aa-enforce aa-teardown
			apparmor_parser update-grub grub-install grub-mkconfig grub2-install grub2-mkconfig grubby
			efibootmgr mkinitcpio update-initramfs dracut update-ca-certificates update-ca-trust locale-gen
			ntpdate do-release-upgrade dpkg-reconfigure tmutil fdesetup systemsetup bless`, Class: system, Is: Privileged,
	},
	{Name: "auditctl csrutil spctl pmset nvram scutil", Class: system, Is: Privileged, When: []Row{
		{If: "status -l -g -p --status --assess --get --dns --proxy", Class: routine},
	}},
	{Name: "networksetup", Is: OneDash, When: []Row{{If: "-set* -create* -remove* -delete*", Class: system}}},
	{Name: "defaults gsettings dconf", When: []Row{{If: "write delete import set reset load", Class: outside}}},

	{
		Name: "security", Class: secret, Does: "uses the keychain",
		Sub: []Row{{Name: "add-trusted-cert authorizationdb delete-keychain", Class: system}},
	},
	{
		Name:  "pass gopass op bw lpass rbw secret-tool keyring keepassxc-cli kwallet-query cmdkey",
		Class: secret, Does: "uses a password manager",
	},
	{
		Name: "sops", Rest: Guess,
		When: []Row{{If: "-d --decrypt decrypt exec-env exec-file", Class: secret, Does: "decrypts a secret", Is: Decodes}},
	},
}

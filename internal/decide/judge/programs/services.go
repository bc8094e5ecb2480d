package programs

const (
	serves   = "starts, stops or changes a service"
	firewall = "changes the firewall"
	networks = "changes the machine's network"
)

// services holds service managers, firewalls and the network's settings.
var services = []Row{
	{
		Name: "systemctl", Class: system, Does: serves, Is: Privileged, Rest: Pattern,
		Flags: Flags{Data: "-t -p -n -o -s -H -M --type --state --property --lines --output --signal"},
		Sub: []Row{
			{Name: "status show cat list-* is-* get-default show-environment help"},
			{Name: "poweroff reboot halt suspend hibernate kexec rescue emergency", Class: system, Does: powers},
		},
	},
	{
		Name: "service rc-service invoke-rc.d", Class: system, Does: serves, Is: Privileged,
		First: []Role{Pattern},
		When: []Row{
			{If: "status --status-all #0", Class: routine, First: []Role{Data}},
		},
	},
	{
		Name:  "launchctl supervisorctl rc-update chkconfig update-rc.d sv initctl svcadm monit",
		Class: system, Does: serves, Rest: Pattern,
		Sub: []Row{
			{Name: "list print* status show blame getenv version tail avail pid summary"},
		},
	},
	{
		Name: "journalctl",
		When: []Row{{If: "--vacuum-* --rotate", Class: system, Does: "deletes the system's logs", Is: Privileged}},
	},
	{
		Name: "nginx", Is: RunsCode,
		Flags: Flags{Data: "-s -g", Read: "-c"},
		When:  []Row{{If: "-s", Class: system, Does: serves}},
	},
	{
		Name: "apachectl apache2ctl postfix",
		When: []Row{{If: "start stop restart reload graceful*", Class: system, Does: serves, Is: Privileged}},
	},
	{Name: "a2ensite a2dissite a2enmod a2dismod", Class: system, Does: serves, Is: Privileged},

	{
		Name: "iptables ip6tables iptables-legacy iptables-nft ebtables arptables", Class: system,
		Does: firewall, Is: Privileged,
		Flags: Flags{Data: "-t"}, When: []Row{{If: "-L&!-F&!-Z -S -C --list --list-rules --check", Class: routine}},
	},
	{Name: "iptables-restore ip6tables-restore", Class: system, Does: firewall, Is: Privileged},
	{Name: "nft ufw ipset fail2ban-client", Class: system, Does: firewall, Is: Privileged, When: []Row{
		{If: "status list show version monitor #0&!-f", Class: routine},
	}},
	{Name: "firewall-cmd", Class: system, Does: firewall, Is: Privileged, When: []Row{
		{If: "--add-* --remove-* --set-* --reload --panic-*", Class: system, Does: firewall},
		{If: "--state --list-* --get-* --query-* --info-*", Class: routine},
	}},
	{
		Name:  "pfctl",
		Flags: Flags{Data: "-s"},
		Class: system, Does: firewall, Is: Privileged,
		When: []Row{{If: "-s&!-d&!-e&!-f&!-F", Class: routine}},
	},
	{Name: "ip route tc bridge brctl iw ethtool", When: []Row{
		{
			If: "add del delete set flush change replace append addbr delbr exec", Class: system,
			Does: networks, Is: Privileged,
		},
	}},
	{Name: "ifconfig iwconfig", When: []Row{{If: "!#0&!#1", Class: system, Does: networks, Is: Privileged}}},
	{Name: "ifup ifdown dhclient wg-quick openvpn netplan", Class: system, Does: networks, Is: Privileged},
	{Name: "nmcli networkctl wg tailscale", When: []Row{
		{If: "funnel", Class: publish, Does: "opens a local port to the internet"},
		{If: "up down on off add modify delete connect disconnect reload set", Class: system, Does: networks},
	}},
}

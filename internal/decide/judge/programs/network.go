package programs

const (
	sends         = "sends data to another machine"
	deletesRemote = "deletes something on another machine"
	sshValues     = "-b -B -c -D -e -I -J -l -L -m -O -p -P -Q -R -S -w -W"
)

// network holds the programs that talk to other machines.
var network = []Row{
	{
		Name: "curl", Rule: Download, Is: Network | Downloads, Rest: Address, HarmlessFlags: "-s -S -f -i --show-error --fail",
		Flags: Flags{
			Data: `-X -A -e -u -U -x -m -w -r -C -y -Y -z -Q --request --user-agent --referer --user --proxy
				--max-time --connect-timeout --write-out --range --retry --retry-delay --retry-max-time
				--resolve --connect-to --proto --max-redirs --limit-rate --oauth2-bearer --data-raw
				--form-string --output-dir --noproxy --interface --mail-from --mail-rcpt --aws-sigv4
				--continue-at --quote`,
			Body:    "-d -F -H --data --data-binary --data-ascii --data-urlencode --json --form --header --url-query",
			Read:    "-T -K -E --upload-file --config --cert --key --netrc-file",
			List:    "--cacert --capath",
			Guess:   "-b --cookie",
			Touch:   "--unix-socket",
			Write:   "-c -D --cookie-jar --dump-header --trace --trace-ascii --stderr",
			Output:  "-o --output",
			Address: "--url",
		},
		When: []Row{
			{If: "-X=DELETE --request=DELETE", Class: irreversible, Does: deletesRemote},
			{If: "-G&!-X&!--request&!-d=@* --get&!-X&!--request&!-d=@*", Class: routine},
			{
				If: `-d -F -T --data* --json --form* --upload-file -X&!-X=GET&!-X=HEAD&!-X=OPTIONS
					--request&!--request=GET&!--request=HEAD&!--request=OPTIONS`,
				Class: publish, Does: sends,
			},
		},
	},
	{
		Name: "wget", Rule: Download, Is: Network | Downloads, Rest: Address,
		Flags: Flags{
			Data: `-P -U -t -T -w -e -l -A -R --directory-prefix --header --user-agent --method --post-data
				--body-data --user --password --tries --timeout`,
			Read:   "-i --input-file --post-file --body-file --load-cookies",
			Write:  "-o -a --output-file --save-cookies",
			Output: "-O --output-document",
		},
		When: []Row{
			{If: "--method=DELETE", Class: irreversible, Does: deletesRemote},
			{If: "--post-* --body-* --method=P*", Class: publish, Does: sends},
		},
	},
	{
		Name: "http https xh xhs curlie", Rule: HTTPie, Is: Network | Downloads, Dry: "--offline",
		Flags: Flags{Data: "-a -A -p --auth --auth-type --print --timeout --session --raw --verify", Output: "-o --output"},
	},
	{Name: "aria2c axel fetch lynx w3m links lwp-request", Is: Downloads, Flags: Flags{Output: "-o", Touch: "-d --dir"}},
	{
		Name: "grpcurl websocat wscat", Is: Network | OneDash,
		Flags: Flags{Data: "-d -H -proto -import-path -x", Address: "-c"},
		First: []Role{Address}, Class: publish,
		When: []Row{
			{If: "list describe", Class: routine},
		},
	},
	{
		Name: "nc ncat netcat telnet", Is: Network | Downloads, Class: publish, Does: sends, First: []Role{Address},
		Flags: Flags{Data: "-p -w -q -i -s -x", Code: "-e -c --exec --sh-exec"},
		When:  []Row{{If: "-z -l --listen", Class: routine}},
	},
	{Name: "socat", Rule: Socat, Is: Network | Downloads | OneDash, Does: sends},
	{Name: "ping ping6 dig host nslookup traceroute tracepath mtr whois ss netstat ssh-keyscan"},
	{
		Name: "mail mailx sendmail mutt neomutt msmtp swaks", Class: publish, Does: "sends mail",
		Flags: Flags{Data: "-s -c -b -r", Guess: "-a -A --attach"},
	},
	{
		Name:  "ftp lftp tftp ncftpput smbclient croc wormhole magic-wormhole ffsend pastebinit gist lp lpr",
		Class: publish, Does: sends, Rest: Guess,
	},
	{
		Name: "ngrok cloudflared lt localtunnel bore", Class: publish,
		Does: "opens a local port to the internet",
		When: []Row{{If: "version config list", Class: routine}},
	},

	{
		Name: "ssh autossh mosh rsh plink", Is: Network | RunsElsewhere | Downloads, Lang: Shell, Dry: "-G -V",
		Needs: sshKeys, First: []Role{Address}, Rest: Words,
		Flags: Flags{Data: sshValues, Read: "-i -F", Write: "-E", Setting: "-o"},
		Class: publish, Does: "runs a command on another machine",
	},
	{
		Name: "sftp ssh-copy-id", Is: Network, Needs: sshKeys,
		Flags: Flags{Data: "-P -p -J", Read: "-i -b -F", Setting: "-o"},
		First: []Role{Address}, Class: publish, Does: sends,
	},
	{
		Name: "ssh-keygen", Flags: Flags{Data: "-t -b -C -N -P -m -a -E -F -R", Write: "-f"},
		When: []Row{{If: "-l -y -F -e", Is: ReadsOnly}, {If: "-R !-f", Writes: "~/.ssh"}},
	},
	{
		Name: "ssh-add", Needs: sshKeys, Rest: Read, Class: secret,
		Does: "changes the keys that the ssh agent holds",
		When: []Row{{If: "-l -L", Class: routine}},
	},
	{
		Name: "scp pscp rcp", Is: Remote, Needs: sshKeys,
		Flags: Flags{Data: "-P -c -l -J", Read: "-i -F", Setting: "-o", Code: "-S"},
		Rest:  Read, Last: Into,
	},
	{
		Name: "rsync", Is: Remote, Dry: "-n --list-only", Needs: sshKeys, Rest: Read, Last: Into,
		Flags: Flags{
			Data: `-e -f --rsh --exclude --include --filter --chmod --chown --port --bwlimit --timeout
				--rsync-path --max-size`,
			Read:  "--exclude-from --include-from --files-from --password-file --link-dest",
			Write: "--log-file --backup-dir",
		},
		When: []Row{
			{If: "--del --delete*", Rest: Read, Last: Mirror},
			{If: "--remove-source-files", Rest: Delete, Last: Into},
		},
	},
	{
		Name: "rclone", Is: Remote, Dry: "-n", Needs: &Needs{Paths: "~/.config/rclone", Env: "RCLONE_*"}, Rest: Read,
		Flags: Flags{Data: "--exclude --include --filter --transfers --min-age --max-age", Read: "--config"},
		Sub: []Row{
			{Name: "copy copyto bisync", Rest: Read, Last: Into},
			{Name: "move moveto", Rest: Move, Last: Into},
			{Name: "sync", Rest: Read, Last: Mirror},
			{Name: "delete deletefile purge rmdir rmdirs cleanup dedupe", Rest: Delete},
			{Name: "mkdir touch rcat link", Rest: Write},
			{Name: "cat", Is: Downloads, Rest: Read},
			{Name: "config", Class: secret, Does: signsIn},
		},
	},
	{
		Name: "restic borg kopia", Rest: Guess,
		When: []Row{{If: "forget prune delete", Class: irreversible, Does: "destroys backups"}},
	},
	{
		Name: "ansible ansible-playbook pssh parallel-ssh pdsh salt fab cap kamal", Is: RunsCode,
		Dry: "-C --check --syntax-check --list-*", Needs: sshKeys,
		Flags: Flags{Data: "-a -m -e -l -t", Guess: "-i"},
		Rest:  Guess, Class: publish, Does: "runs commands on other machines",
	},
	{Name: "ansible-vault", Class: secret, Rest: Guess},
}

package programs

// archives holds the programs that pack, compress and encrypt.
var archives = []Row{
	{
		Name: "tar gtar bsdtar", Rule: Tar, Is: Abbreviates,
		Flags: Flags{
			Data: `-f --file -C --directory -b -H --exclude --strip-components --transform --format --owner
				--group --mode --mtime`,
			Read: "-T -X --files-from --exclude-from", Code: "-I --use-compress-program --to-command",
		},
	},
	{
		Name: `gzip pigz bzip2 pbzip2 xz lzma zstd lz4 lzip brotli compress gunzip unpigz bunzip2 unxz unlzma
			unzstd unlz4 uncompress`,
		Rule: Compress, Flags: Flags{Data: "-S -T -p --suffix", Output: "-o"},
	},
	{Name: "zcat gzcat bzcat xzcat lzcat zstdcat lz4cat zless zmore funzip", Is: Decodes, Rest: Read},
	{
		Name: "zip", Flags: Flags{Data: "-x -i -P -n"}, First: []Role{Write}, Rest: Read,
		When: []Row{
			{If: "-m --move", First: []Role{Write}, Rest: Delete},
			{If: "-d -x", First: []Role{Write}, Rest: Guess},
		},
	},
	{Name: "unzip", Flags: Flags{Data: "-P -x", Write: "-d"}, First: []Role{Read}, When: []Row{{If: "-p -c", Is: Decodes}}},
	{Name: "zipinfo", First: []Role{Read}},
	{Name: "7z 7za 7zz 7zr rar unrar", Flags: Flags{Attached: "-p -x -m -t", Touch: "-o"}, Rest: Guess, Sub: []Row{
		{Name: "a u", First: []Role{Write}, Rest: Read},
		{Name: "x e", Is: Decodes, First: []Role{Read}, Rest: Guess},
	}},
	{Name: "cpio pax ar jar", Rest: Guess},
	{
		Name: "openssl", Is: OneDash, Rest: Guess,
		Flags: Flags{
			Data: `-subj -days -newkey -pass -passin -passout -k -connect -servername -addext -inform -outform
				-algorithm -pkeyopt -name`,
			Read: "-in -key -inkey -signkey -CA -CAkey -CAfile -config -extfile -kfile", Output: "-out -keyout",
		},
		When: []Row{{If: "-d -decrypt", Is: Decodes}},
		Sub: []Row{
			{
				Name: "s_client", Rule: TLSClient, Is: Network | Downloads,
				Flags: Flags{Address: "-connect -host"},
				Rest:  Address,
			},
		},
	},
	{
		Name: "gpg", Rest: Guess, Needs: &Needs{Paths: "~/.gnupg", Env: "GPG_TTY"},
		Flags: Flags{
			Data:   "-r -u --recipient --local-user --keyserver --passphrase",
			Read:   "--passphrase-file",
			Output: "-o --output",
		},
		When: []Row{
			{If: "--export-secret-*", Class: secret, Does: "prints a private key"},
			{If: "--delete-secret-*", Class: irreversible, Does: "deletes a private key"},
			{If: "--send-key*", Class: publish, Does: "publishes a key"},
			{
				If:    "--import --gen-key --*generate-key --quick-gen-key --full-gen-key --edit-key --delete-key*",
				Class: secret, Does: "changes the keyring",
			},
			{If: "-d --decrypt --dearmor", Is: Decodes},
		},
	},
	{
		Name:  "age rage",
		Flags: Flags{Data: "-r", Read: "-i -R", Output: "-o --output"},
		Rest:  Read,
		When:  []Row{{If: "-d --decrypt", Is: Decodes}},
	},
}

package programs

const (
	forUser   = "installs or removes software for the whole user"
	forSystem = "changes the system's packages"
	releases  = "publishes to a registry"
	withdraws = "withdraws a release from a registry"
	signsIn   = "reveals or changes a sign-in"
)

var (
	npmAccount = &Needs{Paths: "~/.npmrc", Env: "NPM_TOKEN NODE_AUTH_TOKEN"}
	pypi       = &Needs{Paths: "~/.pypirc", Env: "TWINE_* UV_PUBLISH_* POETRY_PYPI_TOKEN_*"}
	global     = []Row{{If: "-g --global --location=global", Class: outside, Does: forUser}}
)

var nodeCommands = []Row{
	{Name: "install i add ci uninstall remove rm un r update up upgrade", Rest: Guess, When: global},
	{Name: "link ln unlink global", Class: outside, Does: forUser, When: []Row{{If: "list ls dir bin", Class: routine}}},
	{Name: "exec x dlx", Flags: Flags{Data: "-p --package", Words: "-c --call"}, Rest: Command},
	{Name: "publish pub", Class: publish, Does: releases, Needs: npmAccount, Rest: Guess},
	{Name: "unpublish", Class: irreversible, Does: withdraws, Needs: npmAccount},
	{Name: "deprecate star", Class: publish, Needs: npmAccount},
	{Name: "dist-tag owner access team org", Class: publish, Needs: npmAccount, Sub: []Row{{Name: "ls list get"}}},
	{Name: "login adduser logout token", Class: secret, Does: signsIn, Needs: npmAccount},
	{Name: "whoami", Needs: npmAccount},
	{
		Name: "config c",
		Sub: []Row{
			{
				Name: "set delete edit", Class: outside,
				When: []Row{{If: "*_auth* *_password*", Class: secret, Does: signsIn}},
			},
		},
	},
	{Name: "npm", Sub: []Row{{Name: "publish", Class: publish, Does: releases, Needs: npmAccount}}},
	{
		Name: "workspace", First: []Role{Data},
		Sub: []Row{{Name: "publish", Class: publish, Does: releases, Needs: npmAccount}},
	},
	{Name: "rimraf", Rest: Delete},
}

var pipCommands = []Row{
	{
		Name: "install uninstall download wheel", Rest: Guess,
		Flags: Flags{
			Data:  "-i --index-url --extra-index-url",
			Read:  "-r -c --requirement --constraint",
			Touch: "-t -d --target --prefix --root --dest",
		},
		When: []Row{
			{If: "--user --system --break-system-packages", Class: outside, Does: forUser},
		},
	},
	{Name: "config", Sub: []Row{{Name: "set unset edit", Class: outside}}},
}

// packages holds the package managers of languages, of users and of systems.
var packages = []Row{
	{
		Name: "npm pnpm yarn cnpm", Is: RunsCode, Rest: Guess, Sub: nodeCommands,
		Flags: Flags{
			Data:   "-w -F --workspace --filter --registry --tag --access --otp --loglevel --location",
			Folder: "-C --prefix --cwd --dir",
		},
	},
	{
		Name: "bun", Is: RunsCode | NoInput, Lang: JavaScript, Rest: Guess,
		Flags: Flags{Inline: "-e -p --eval", Folder: "--cwd"},
		Sub:   nodeCommands,
	},
	{Name: "npx pnpx bunx", Is: RunsCode, Flags: Flags{Data: "-p --package", Words: "-c --call"}, Rest: Command},
	{
		Name: "lerna changeset vsce ovsx jsr flit maturin cabal dart flutter pub melos nx", Is: RunsCode,
		Rest: Guess,
		When: []Row{
			{If: "publish upload", Class: publish, Does: releases},
			{If: "unpublish", Class: irreversible, Does: withdraws},
			{If: "global&activate", Class: outside, Does: forUser},
		},
	},
	{Name: "semantic-release release-it np gh-pages", Is: RunsCode, Class: publish, Does: releases},
	{
		Name: "goreleaser", Is: RunsCode, Dry: "--snapshot",
		Sub: []Row{{Name: "release publish", Class: publish, Does: releases}},
	},

	{Name: "pip", Is: RunsCode, Rest: Guess, Sub: pipCommands},
	{Name: "uvx", Is: RunsCode, Flags: Flags{Data: "--from --with -p --python"}, Rest: Command},
	{Name: "pipx", Is: RunsCode, Sub: []Row{
		{Name: "install* uninstall* upgrade* reinstall* inject ensurepath", Class: outside, Does: forUser},
		{Name: "run", Flags: Flags{Data: "--spec"}, Rest: Command},
	}},
	{
		Name: "uv poetry pipenv pdm hatch rye pixi", Is: RunsCode, Rest: Guess,
		Flags: Flags{Folder: "--directory -C"},
		Sub: []Row{
			{
				Name: "run",
				Flags: Flags{
					Data:   "--with --python -p --project --group --extra --package -e",
					Read:   "--env-file",
					Module: "-m",
				},
				Rest: Command,
			},
			{Name: "pip", Sub: pipCommands},
			{
				Name: "tool python self global",
				Sub: []Row{
					{Name: "install uninstall upgrade update add", Class: outside, Does: forUser},
					{Name: "run", Rest: Command},
				},
			},
			{Name: "publish", Class: publish, Does: releases, Needs: pypi},
		},
	},
	{
		Name: "twine", Rest: Guess,
		Sub: []Row{{Name: "upload register", Class: publish, Does: releases, Needs: pypi, Rest: Guess}},
	},
	{
		Name: "conda mamba micromamba", Is: RunsCode | Nested,
		Flags: Flags{Data: "-n -c --name --channel", Touch: "-p --prefix", Read: "-f --file"},
		Sub: []Row{
			{
				Name: "install create remove uninstall update upgrade clean", Class: outside, Does: forUser,
				When: []Row{{If: "-p --prefix", Class: routine}},
			},
			{Name: "init", Writes: "~/.bashrc"},
			{Name: "run", Rest: Command},
		},
	},

	{
		Name: "cargo", Is: RunsCode, First: []Role{Guess}, Rest: Guess,
		Flags: Flags{Data: "-p --package", Read: "--manifest-path"},
		Sub: []Row{
			{
				Name: "install uninstall binstall", Class: outside, Does: forUser,
				Flags: Flags{Touch: "--root"},
				When:  []Row{{If: "--list --root", Class: routine}},
			},
			{
				Name: "publish owner", Class: publish, Does: releases,
				Needs: &Needs{Paths: "~/.cargo/credentials.toml", Env: "CARGO_REGISTRY_TOKEN"},
			},
			{Name: "yank", Class: publish, Does: withdraws},
			{Name: "login logout", Class: secret, Does: signsIn},
			{Name: "run test bench build add remove", Rest: Guess},
		},
	},
	{
		Name: "rustup nvm fnm volta pyenv rbenv rvm asdf mise sdk ghcup opam corepack luarocks",
		Is:   RunsCode | Nested,
		Sub: []Row{
			{Name: "install uninstall update upgrade default global add enable", Class: outside, Does: forUser},
			{Name: "exec x", Rest: Command},
		},
	},
	{Name: "cpan cpanm", Is: RunsCode, Class: outside, Does: forUser},
	{Name: "gem", Is: RunsCode, Rest: Guess, Sub: []Row{
		{Name: "install i uninstall update cleanup", Class: outside, Does: forUser},
		{
			Name: "push owner", Class: publish, Does: releases,
			Needs: &Needs{Paths: "~/.gem/credentials", Env: "GEM_HOST_API_KEY"}, Rest: Guess,
		},
		{Name: "yank", Class: irreversible, Does: withdraws},
	}},
	{Name: "bundle bundler", Is: RunsCode, Rest: Guess, Sub: []Row{{Name: "exec", Rest: Command}}},
	{Name: "composer", Is: RunsCode, Rest: Guess, Sub: []Row{{Name: "global self-update", Class: outside, Does: forUser}}},
	{Name: "dotnet nuget", Is: RunsCode, Rest: Guess, When: []Row{
		{If: "push", Class: publish, Does: releases},
		{If: "delete", Class: irreversible, Does: withdraws},
		{If: "database&drop", Class: irreversible, Does: wipesData},
		{If: "tool&-g&!list tool&--global&!list", Class: outside, Does: forUser},
	}},
	{Name: "mix pod", Is: RunsCode, Rest: Guess, When: []Row{
		{If: "hex.publish push", Class: publish, Does: releases},
		{If: "ecto.drop ecto.reset", Class: irreversible, Does: wipesData},
	}},

	{
		Name: "apt apt-get aptitude apt-mark nala", Class: system, Does: forSystem, Is: Privileged,
		Dry:   "-s --simulate --just-print --no-act",
		Flags: Flags{Data: "-o -t -c"},
		Sub:   []Row{{Name: "list search show* policy depends rdepends changelog download source why check"}},
	},
	{
		Name: "dnf yum microdnf tdnf zypper apk pkg port snap flatpak eopkg opkg rpm-ostree", Class: system,
		Does: forSystem, Is: Privileged,
		Sub: []Row{
			{
				Name: `list search se info if find provides repolist repoquery check-update deplist version
					policy installed outdated changes services`,
			},
		},
	},
	{
		Name: "pacman yay paru", Class: system, Does: forSystem, Is: Privileged,
		When: []Row{{If: "-Q -F&!-y -T -S&-s&!-y -S&-i -S&-l --query", Class: routine}},
	},
	{
		Name: "dpkg",
		When: []Row{
			{
				If:    "-i -r -P --install --remove --purge --configure --unpack --add-architecture",
				Class: system, Does: forSystem, Is: Privileged,
			},
		},
	},
	{
		Name: "rpm",
		When: []Row{
			{
				If: "!-q&!--query&-i -U -e -F --install --erase --upgrade --import", Class: system,
				Does: forSystem, Is: Privileged,
			},
		},
	},
	{
		Name: `add-apt-repository apt-add-repository apt-key emerge xbps-install xbps-remove pkg_add
			pkg_delete nixos-rebuild installer softwareupdate msiexec dism`,
		Class: system, Does: forSystem, Is: Privileged,
	},
	{Name: "brew choco winget", Class: system, Does: forSystem, Sub: []Row{
		{Name: "list ls search info show outdated deps uses leaves doctor config desc home"},
		{Name: "services", Class: system, Does: serves, Sub: []Row{{Name: "list info"}}},
	}},
	{
		Name: "scoop nix-env nix", Is: RunsCode,
		When: []Row{{If: "install uninstall -i -e -u --install", Class: outside, Does: forUser}},
	},
}

package programs

const wipesData = "destroys a database's data"

// languages holds interpreters, compilers, build tools and frameworks.
var languages = []Row{
	{
		Name: "python pypy py ipython pythonw", Lang: Python, Dry: "-V", First: []Role{Script}, Rest: Guess,
		Flags: Flags{Data: "-W -X", Inline: "-c", Module: "-m"},
	},
	{
		Name: "node nodejs tsx ts-node zx", Lang: JavaScript, Dry: "-v -c --check", First: []Role{Script}, Rest: Guess,
		Flags: Flags{
			Data:   "--input-type --loader --import",
			Guess:  "-r --require",
			Read:   "--env-file",
			Inline: "-e -p -pe --eval --print",
		},
		When: []Row{{If: "--test --run", Is: RunsCode | NoInput, Rest: Guess}},
	},
	{Name: "deno", Is: RunsCode, Flags: Flags{Read: "--env-file"}, Rest: Guess, Sub: []Row{
		{Name: "eval", Lang: JavaScript, First: []Role{Inline}},
		{Name: "run", Lang: JavaScript, First: []Role{Script}},
		{Name: "publish deploy", Class: publish},
		{Name: "install", When: []Row{{If: "-g --global", Class: outside, Does: forUser}}},
	}},
	{
		Name: "perl", Lang: Perl, Dry: "-v -c", First: []Role{Script}, Rest: Guess,
		Flags: Flags{Attached: "-i -M -m -I -F -x -C", Inline: "-e -E"},
		When:  []Row{{If: "-i", First: []Role{Script}, Rest: Write}},
	},
	{
		Name: "ruby jruby", Lang: Ruby, Dry: "-v -c", First: []Role{Script}, Rest: Guess,
		Flags: Flags{Data: "-r -I", Attached: "-i -F -W", Inline: "-e"},
		When:  []Row{{If: "-i", First: []Role{Script}, Rest: Write}},
	},
	{
		Name: "php", Lang: PHP, Dry: "-v -l -m -i --ini", First: []Role{Script}, Rest: Guess,
		Flags: Flags{Data: "-d -S", Read: "-t -c", Inline: "-r", Script: "-f"},
		When:  []Row{{If: "-S", Is: RunsCode | NoInput}},
	},
	{
		Name: "lua luajit rscript julia groovy tclsh elixir osascript", Lang: Other, Dry: "-v",
		Flags: Flags{Inline: "-e"},
		First: []Role{Script}, Rest: Guess,
	},
	{Name: "irb", Lang: Ruby},

	{Name: "go", Is: RunsCode | OneDash, Rest: Guess, Flags: goFlags, Sub: []Row{
		{Name: "install", Class: outside, Does: forUser},
		{Name: "env", When: []Row{{If: "-w -u", Class: outside}}},
	}},
	{
		Name: "gofmt goimports gofumpt shfmt", Is: OneDash,
		Flags: Flags{Data: "-r -local -i"},
		Rest:  Read,
		When:  []Row{{If: "-w", Rest: Write}},
	},
	{
		Name: "gcc g++ cc c++ clang clang++ rustc ld as gfortran swiftc pandoc", Is: RunsCode, Rest: Guess,
		Flags: Flags{Data: "-D -l -x", Attached: "-W -f -O -m", Guess: "-I -L", Write: "-o --output"},
	},
	{Name: "javac", Is: RunsCode | OneDash, Flags: Flags{Touch: "-d"}, Rest: Guess},
	{
		Name: "pytest py.test unittest jest vitest mocha", Is: RunsCode,
		Flags: Flags{Data: "-k -m -t -g -W --grep --testNamePattern"},
		Rest:  Guess,
	},
	{Name: "venv virtualenv", Is: RunsCode, Flags: Flags{Data: "-p --python --prompt"}, Rest: Touch},
	{Name: "ffmpeg", Is: OneDash, Flags: Flags{Guess: "-i"}, Rest: Guess},
	{
		Name: "make gmake just task rake ninja", Is: RunsCode, Dry: "-n", Rest: Guess,
		Flags: Flags{Data: "-o", Read: "-f --file", Folder: "-C --directory"},
		When: []Row{
			{
				If:    "db:drop* db:reset db:purge* db:truncate_all db:schema:load db:migrate:reset",
				Class: irreversible, Does: wipesData,
			},
		},
	},
	{Name: "cmake", Is: RunsCode, Flags: Flags{Data: "-G -D", Read: "-S", Touch: "-B --prefix"}, Rest: Guess, When: []Row{
		{If: "-E&rm -E&remove -E&remove_directory", First: []Role{Data}, Rest: Delete},
	}},
	{Name: "mvn mvnw gradle gradlew sbt lein", Is: RunsCode | Local | OneDash, Rest: Guess, When: []Row{
		{If: "*ToMavenLocal publishLocal", Class: routine},
		{If: "deploy *:deploy* publish* *:publish* release:perform uploadArchives jib", Class: publish, Does: releases},
		{If: "flyway:clean flywayClean liquibase:dropAll", Class: irreversible, Does: wipesData},
	}},

	{Name: "manage.py django-admin django", Is: RunsCode | Local, Rest: Guess, Sub: []Row{
		{Name: "flush reset_db reset_schema", Class: irreversible, Does: wipesData},
		{Name: "shell", Lang: Python, Flags: Flags{Inline: "-c --command"}},
	}},
	{Name: "setup.py", Is: RunsCode | Local, When: []Row{{If: "upload register", Class: publish, Does: releases}}},
	{Name: "rails artisan console", Is: RunsCode | Local, Rest: Guess, When: []Row{{
		If: `db:drop* db:reset db:purge* db:truncate_all db:schema:load db:migrate:reset db:wipe
			migrate:fresh migrate:reset migrate:refresh doctrine:database:drop doctrine:schema:drop`,
		Class: irreversible, Does: wipesData,
	}}},
	{
		Name: "prisma", Is: RunsCode,
		When: []Row{{If: "reset --force-reset --accept-data-loss", Class: irreversible, Does: wipesData}},
	},
	{
		Name: "flyway liquibase sequelize sequelize-cli typeorm dbmate migrate sqlx diesel goose alembic",
		Is:   RunsCode, Rest: Guess,
		When: []Row{
			{
				If:    "clean dropAll drop-all drop reset db:drop schema:drop downgrade&base",
				Class: irreversible, Does: wipesData,
			},
		},
	},
	{
		Name: "pre-commit husky lefthook", Is: RunsCode, Rest: Guess,
		Sub: []Row{{Name: "install init", Writes: ".git/hooks"}},
	},
}

var goFlags = Flags{
	Data:   "-run -bench -fuzz -skip -tags -ldflags -gcflags -f",
	Write:  "-o -coverprofile -cpuprofile -memprofile",
	Folder: "-C",
	Code:   "-exec -toolexec",
}

package programs

var (
	postgres = &Needs{Paths: "~/.pgpass ~/.pg_service.conf /var/run/postgresql /run/postgresql", Env: "PG*"}
	mysql    = &Needs{Paths: "~/.my.cnf ~/.mylogin.cnf /var/run/mysqld /run/mysqld", Env: "MYSQL_*"}
)

// databases holds the clients of databases. What their commands do is read by package inline.
var databases = []Row{
	{
		Name: "psql pgcli usql", Lang: SQL, Needs: postgres, Rest: Database,
		Flags: Flags{
			Data:     "-U -p -v -P -F --username --port --set",
			Address:  "-h --host",
			Database: "-d --dbname", Query: "-c --command", Queries: "-f --file",
			Write: "-o -L --output",
		},
	},
	{Name: "dropdb dropuser pg_dropcluster pg_resetwal", Class: irreversible, Does: wipesData, Needs: postgres},
	{Name: "createdb createuser pg_isready vacuumdb reindexdb", Needs: postgres},
	{Name: "pg_dump pg_dumpall", Needs: postgres, Flags: Flags{Data: "-F -U -h -p -d -t", Write: "-f --file"}},
	{
		Name: "pg_restore", Needs: postgres,
		Flags: Flags{Data: "-F -U -h -p -d -t"},
		Rest:  Read,
		When:  []Row{{If: "-c --clean", Class: irreversible, Does: wipesData}},
	},
	{
		Name: "mysql mariadb mycli", Lang: SQL, Needs: mysql,
		Flags: Flags{
			Data:     "-u -P -D -S --user --port --database",
			Attached: "-p",
			Address:  "-h --host",
			Query:    "-e --execute",
			Read:     "--defaults-file --defaults-extra-file",
		},
	},
	{Name: "mysqladmin mariadb-admin", Needs: mysql, When: []Row{
		{If: "drop", Class: irreversible, Does: wipesData}, {If: "shutdown", Class: system, Does: serves},
	}},
	{Name: "mysqldump mariadb-dump", Needs: mysql, Flags: Flags{Attached: "-p", Write: "-r --result-file"}},
	{
		Name: "sqlite duckdb litecli", Lang: SQL, Is: OneDash, First: []Role{Read}, Rest: Query,
		Flags: Flags{Data: "-separator -nullvalue", Query: "-cmd -c -s", Queries: "-init"},
	},
	{
		Name: "redis-cli valkey-cli keydb-cli", Lang: SQL, First: []Role{Query},
		Flags: Flags{Data: "-p -a -n -r -i -s --user --pass --pattern", Address: "-h -u"},
	},
	{
		Name: "mongo mongosh", Lang: SQL, First: []Role{Database}, Rest: Queries,
		Flags: Flags{Data: "-u -p --port --username --password", Address: "--host", Query: "--eval"},
	},
	{Name: "mongorestore mongoimport", Rest: Guess, When: []Row{{If: "--drop", Class: irreversible, Does: wipesData}}},
	{Name: "sqlcmd", Lang: SQL, Flags: Flags{Data: "-U -P -d", Address: "-S", Query: "-Q -q", Queries: "-i", Write: "-o"}},
	{
		Name: "clickhouse-client clickhouse cockroach snowsql trino", Lang: SQL,
		Flags: Flags{Address: "-h --host --url --server", Query: "-q -e --query --execute"},
	},
	{
		Name: "cqlsh", Lang: SQL, First: []Role{Address},
		Flags: Flags{Data: "-u -p -k", Query: "-e --execute", Queries: "-f"},
	},
	{Name: "etcdctl influx rabbitmqctl kafka-topics kafka-topics.sh", When: []Row{
		{If: "del delete* purge_queue reset force_reset --delete", Class: irreversible, Does: wipesData},
	}},
}

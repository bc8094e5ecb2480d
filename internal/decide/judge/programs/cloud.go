package programs

const (
	deploys       = "deploys, or changes what is deployed"
	destroysCloud = "destroys remote resources"
	revealsCloud  = "reveals a secret that a service keeps"

	// The verbs that most clients of a service share.
	looks = `list* ls describe* get* show* status view info inspect logs tail read query wait version whoami
		help history validate diff completion exists`
	changes = `create deploy up update set add put upload publish push start stop restart scale import submit
		execute invoke ssh scp enable disable`
	destroys = "delete* destroy* terminate* purge* rm remove erase teardown"
)

// bucketCommands are shared by the clients of object stores.
var bucketCommands = []Row{
	{Name: "cp put get", Rest: Read, Last: Into},
	{Name: "mv", Rest: Move, Last: Into},
	{
		Name: "sync rsync mirror", Rest: Read, Last: Into,
		When: []Row{{If: "-d --delete* --remove", Rest: Read, Last: Mirror}},
	},
	{Name: "rm rb del delete", Class: irreversible, Does: destroysCloud},
	{Name: "ls du stat presign list describe version hash"},
	{Name: "cat", Is: Downloads},
}

var bucketFlags = Flags{Data: "--exclude --include --acl --storage-class --content-type --cache-control -x"}

// cloud holds infrastructure tools, the clouds' clients, and those of hosting services.
var cloud = []Row{
	{
		Name: "terraform tofu terragrunt", Is: OneDash | RunsCode | Nested,
		Needs: &Needs{
			Paths: "~/.terraform.d ~/.terraformrc ~/.aws ~/.config/gcloud ~/.azure",
			Env:   "TF_* AWS_* ARM_* GOOGLE_*",
		},
		Flags: Flags{Data: "-var -target", Read: "-var-file", Write: "-out", Folder: "-chdir"},
		Sub: []Row{
			{Name: "plan show output"},
			{
				Name: "apply", Class: publish, Does: deploys,
				When: []Row{{If: "-destroy --destroy", Class: irreversible, Does: destroysCloud}},
			},
			{Name: "destroy rm delete", Class: irreversible, Does: destroysCloud},
			{
				Name: "import taint untaint force-unlock push mv", Class: publish,
				Does: "changes the recorded state of remote resources",
			},
			{Name: "login", Class: secret, Does: signsIn},
		},
	},
	{
		Name: "pulumi cdk cdktf sam serverless sls sst copilot amplify eb", Is: RunsCode | Nested, Dry: "--preview-only",
		Needs: &Needs{Paths: "~/.pulumi ~/.aws", Env: "PULUMI_* AWS_*"}, Flags: Flags{Data: "-s --stack --stage --profile"},
		Sub: []Row{
			{Name: "preview diff synth"},
			{Name: "config", When: []Row{{If: "--show-secrets", Class: secret, Does: revealsCloud}}},
			{Name: "up update deploy bootstrap import sync push publish rollback", Class: publish, Does: deploys},
			{Name: destroys + " down", Class: irreversible, Does: destroysCloud},
		},
	},
	{
		Name: "aws", Needs: &Needs{Paths: "~/.aws", Env: "AWS_*"},
		Flags: Flags{Data: "--profile --region --output --query --endpoint-url"},
		Sub: []Row{
			{Name: "s3", Is: Remote, Flags: bucketFlags, Class: publish, Sub: bucketCommands},
			{Name: "configure", Is: Bare, Class: secret, Does: signsIn, Sub: []Row{{Name: "list*"}}},
			{Name: "help"},
			{Name: "*", Class: publish, Rest: Guess, Sub: []Row{
				{
					Name: `get-secret-value batch-get-secret-value get-login* get-session-token
						get-authorization-token get-token create-access-key decrypt assume-role* login`,
					Class: secret, Does: revealsCloud,
				},
				{Name: "get-parameter*", When: []Row{{If: "--with-decryption", Class: secret, Does: revealsCloud}}},
				{Name: "update-kubeconfig", Class: secret, Does: signsIn},
				{
					Name: looks + ` scan head-* filter-* lookup-* search-* batch-get-* validate-* estimate-*
						simulate-* start-query`,
					Rest: Guess,
				},
				{
					Name:  destroys + " batch-delete-* deregister-* schedule-key-deletion release-* close-account",
					Class: irreversible, Does: destroysCloud,
					When: []Row{
						{If: "help&#1", Class: routine},
					},
				},
			}},
		},
	},
	{
		Name: "gsutil s3cmd s5cmd azcopy", Is: Remote, Needs: gcloudAccount,
		Flags: bucketFlags,
		Class: publish,
		Sub: append([]Row{
			{Name: "copy", Rest: Read, Last: Into}, {Name: "remove", Class: irreversible, Does: destroysCloud},
		}, bucketCommands...),
	},
	{
		Name: "gcloud", Is: Nested, Needs: gcloudAccount, Class: publish, Rest: Guess,
		Flags: Flags{Data: "--project --zone --region --format --filter --account"},
		Sub: []Row{
			{Name: "storage", Is: Remote, Flags: bucketFlags, Class: publish, Sub: bucketCommands},
			{
				Name:  "print-access-token print-identity-token access login activate-service-account get-credentials",
				Class: secret, Does: revealsCloud,
			},
			{Name: "config components", Class: outside, Sub: []Row{{Name: looks}}},
			{Name: "logs", Sub: []Row{{Name: "delete", Class: irreversible, Does: destroysCloud}}},
			{Name: changes, Class: publish, Rest: Guess},
			{Name: looks},
			{Name: destroys, Class: irreversible, Does: destroysCloud},
		},
	},
	{Name: "bq", Needs: gcloudAccount, Class: publish, Sub: []Row{
		{Name: "query", Lang: SQL, Rest: Query},
		{Name: looks + " head"},
		{Name: "rm truncate", Class: irreversible, Does: wipesData},
	}},
	{
		Name: "az", Is: Nested, Needs: &Needs{Paths: "~/.azure", Env: "AZURE_*"}, Class: publish, Rest: Guess,
		Flags: Flags{Data: "-g -n -o -l --resource-group --name --output --query --subscription --location"},
		Sub: []Row{
			{Name: "secret keys", Class: publish, Sub: []Row{
				{Name: "show download", Class: secret, Does: revealsCloud},
				{Name: "list"},
				{Name: destroys, Class: irreversible, Does: destroysCloud},
			}},
			{Name: "login get-access-token get-credentials", Class: secret, Does: signsIn},
			{Name: changes, Class: publish, Rest: Guess},
			{Name: looks + " download* what-if"},
			{Name: destroys, Class: irreversible, Does: destroysCloud},
		},
	},
	{
		Name: "doctl hcloud linode-cli vultr-cli scw oci openstack ibmcloud", Is: Nested, Class: publish,
		Needs: &Needs{Paths: "~/.config/doctl ~/.config/hcloud ~/.oci"},
		Sub: []Row{
			{Name: changes, Class: publish}, {Name: looks}, {Name: destroys, Class: irreversible, Does: destroysCloud},
		},
	},
	{
		Name: "vault bao", Is: Nested | OneDash, Class: publish,
		Needs: &Needs{Paths: "~/.vault-token", Env: "VAULT_*"},
		Sub: []Row{
			{Name: "read get login", Class: secret, Does: revealsCloud},
			{Name: "status list version"},
			{Name: destroys, Class: irreversible, Does: destroysCloud},
		},
	},
	{Name: "stripe twilio slack databricks", Is: Nested, Sub: []Row{
		{Name: looks},
		{Name: changes + " post send", Class: publish},
		{Name: destroys, Class: irreversible, Does: destroysCloud},
	}},
	{Name: "packer", Is: RunsCode, Sub: []Row{{Name: "build", Class: publish, Rest: Guess}}},
	{Name: "doppler infisical", Class: secret, Does: revealsCloud, Is: RunsCode},

	{
		Name: "vercel vc surge", Is: Nested | Bare | RunsCode, Class: publish, Does: deploys, Dry: "-v",
		Flags: Flags{Data: "-t -e -S --target --token --env --scope"},
		Sub:   hostingCommands,
	},
	{
		Name: "netlify ntl fly flyctl wrangler firebase railway render dokku", Is: Nested | RunsCode,
		Class: publish, Does: deploys,
		Sub: hostingCommands,
	},
	{
		Name: "heroku", Class: publish, Does: deploys, Needs: &Needs{Paths: "~/.netrc", Env: "HEROKU_*"},
		Flags: Flags{Data: "-a --app"},
		Sub: []Row{
			{Name: "config config:get auth:token login", Class: secret, Does: revealsCloud},
			{Name: looks + " apps ps releases addons domains local *:info"},
			{Name: "destroy *:destroy pg:reset", Class: irreversible, Does: destroysCloud},
		},
	},
	{Name: "supabase eas expo fastlane hf huggingface-cli mkdocs sentry-cli", Is: RunsCode, Rest: Guess, When: []Row{
		{If: "delete db&reset", Class: irreversible},
		{If: "push deploy gh-deploy publish submit upload* deliver pilot", Class: publish},
	}},
}

var gcloudAccount = &Needs{Paths: "~/.config/gcloud ~/.boto ~/.s3cfg", Env: "CLOUDSDK_* GOOGLE_*"}

var hostingCommands = []Row{
	{Name: changes, Class: publish, Does: deploys, Rest: Guess},
	{Name: looks + " *:list dev open docs build init link pull serve types doctor use releases emulators:*"},
	{Name: "login token", Class: secret, Does: signsIn},
	{Name: destroys + " *:delete *:remove down", Class: irreversible, Does: destroysCloud},
}

package paths

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// homeSecrets are the well-known secrets of a home folder. Each is a secret
// under any folder, so that copies and other people's homes are covered too.
var homeSecrets = []string{
	// Keys.
	".ssh", ".gnupg", ".pki", ".config/sops", ".config/age", ".minisign",
	// Clouds.
	".aws", ".kube", ".azure", ".oci", ".gsutil", ".boto", ".s3cfg", ".vault-token", ".terraformrc", ".mc/config.json",
	".config/gcloud", ".config/doctl", ".config/hcloud", ".config/rclone", ".config/scw", ".config/linode-cli",
	".config/netlify", ".config/.wrangler", ".config/stripe", ".config/argocd", ".config/configstore/firebase-tools.json",
	".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json", ".fly/config.yml", ".databrickscfg",
	".local/share/com.vercel.cli", ".cache/huggingface/token", ".huggingface/token", ".kaggle/kaggle.json",
	// Git and registries.
	".git-credentials", ".config/git/credentials", ".config/gh", ".config/hub", ".config/glab-cli", ".netrc", "_netrc", ".authinfo",
	".npmrc", ".pypirc", ".dockercfg", ".docker/config.json", ".config/containers/auth.json", ".config/helm/registry",
	".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml", ".m2/settings-security.xml",
	".gradle/gradle.properties", ".composer/auth.json", ".config/composer/auth.json", ".config/pypoetry/auth.toml", ".nuget/NuGet",
	// Coding agents.
	".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json",
	".config/github-copilot", ".local/share/opencode/auth.json",
	// Databases.
	".pgpass", ".pg_service.conf", ".my.cnf", ".mylogin.cnf", ".mongorc.js", ".mongoshrc.js", ".dbt/profiles.yml", ".snowsql",
	// Shell start-up and history.
	".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile", ".zshrc", ".zshenv", ".zprofile",
	".zlogin", ".zlogout", ".kshrc", ".cshrc", ".tcshrc", ".config/fish", ".config/powershell", ".config/nushell",
	"Documents/PowerShell", "Documents/WindowsPowerShell", "AppData/Roaming/Microsoft/Windows/PowerShell",
	".history", ".histfile", ".bash_history", ".zsh_history", ".zhistory", ".sh_history", ".python_history", ".node_repl_history",
	".psql_history", ".mysql_history", ".sqlite_history", ".rediscli_history", ".irb_history", ".local/share/fish", ".local/share/atuin",
	// Browsers.
	".mozilla", ".thunderbird", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware", ".config/microsoft-edge",
	".config/vivaldi", ".config/opera", "snap/chromium", "Library/Cookies", "Library/Safari",
	"Library/Application Support/Google/Chrome", "Library/Application Support/Firefox", "Library/Application Support/Chromium",
	"Library/Application Support/BraveSoftware", "Library/Application Support/Microsoft Edge",
	"AppData/Local/Google/Chrome", "AppData/Local/Microsoft/Edge", "AppData/Local/BraveSoftware", "AppData/Roaming/Mozilla",
	// Password managers and keychains.
	".password-store", ".1password", ".lpass", ".config/op", ".config/1Password", ".config/Bitwarden", ".config/Bitwarden CLI",
	".config/keepassxc", ".local/share/gopass", ".local/share/keyrings", ".local/share/kwalletd", "Library/Keychains",
	"Library/Application Support/1Password", "Library/Application Support/Bitwarden",
	"AppData/Roaming/Microsoft/Credentials", "AppData/Local/Microsoft/Credentials", "AppData/Roaming/Microsoft/Protect",
	"AppData/Roaming/gcloud", "AppData/Roaming/GitHub CLI",
}

var systemSecrets = []string{
	"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/master.passwd", "/etc/security/opasswd", "/etc/krb5.keytab",
	"/etc/ssl/private", "/etc/pki/tls/private", "/etc/wireguard", "/etc/NetworkManager/system-connections", "/etc/mysql/debian.cnf",
	"/etc/kubernetes/admin.conf", "/etc/rancher/k3s/k3s.yaml", "/run/secrets", "/var/run/secrets", "/Library/Keychains",
	"/etc/ssh/ssh_host_rsa_key", "/etc/ssh/ssh_host_ecdsa_key", "/etc/ssh/ssh_host_ed25519_key",
}

var (
	secretEndings = set(".pem .key .p12 .pfx .p8 .ppk .jks .keystore .kdbx .kdb .keychain .keychain-db .keytab .opvault")
	secretNames   = set(`id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk kubeconfig .htpasswd pgpass.conf
		cookies.sqlite logins.json key3.db key4.db cookies.binarycookies consolehost_history.txt microsoft.powershell_profile.ps1
		credentials.json application_default_credentials.json service-account.json service_account.json service-account-key.json`)
	sampleEndings = set(".example .sample .template")
)

// secretsByStart holds the rest of each home secret, by its first element.
var secretsByStart = func() map[string][]string {
	index := map[string][]string{}
	for _, secret := range homeSecrets {
		secret = strings.ToLower(secret)
		start, _, _ := strings.Cut(secret, "/")
		index[start] = append(index[start], secret)
	}
	return index
}()

// IsSecret reports, by name alone, whether a clean path is a secret or lies in one.
func IsSecret(name string) bool {
	name = strings.ToLower(name)
	base := name[strings.LastIndexByte(name, '/')+1:]
	return isSecretFile(base) || inHomeSecret(name) || inSystemSecret(name, base)
}

// isSecretFile reports whether a file's own name, in lower case, makes it a secret.
func isSecretFile(base string) bool {
	ending := path.Ext(base)
	if secretEndings[ending] || secretNames[base] || base == ".env" {
		return true
	}
	return strings.HasPrefix(base, ".env.") && !sampleEndings[ending]
}

// inHomeSecret reports whether one of a home folder's secrets starts at any element of a path in lower case.
func inHomeSecret(name string) bool {
	for rest := name; rest != ""; {
		start, after, _ := strings.Cut(rest, "/")
		if IsPrivateDotFile(start) || withinAny(rest, secretsByStart[start]) {
			return true
		}
		rest = after
	}
	return false
}

func inSystemSecret(name, base string) bool {
	if OnDrive(name) {
		return Within(name[3:], "/windows/system32/config")
	}
	name = strings.TrimPrefix(name, "/private") // where macOS keeps /etc and /var
	if base == "environ" && Within(name, "/proc") {
		return true
	}
	return slices.ContainsFunc(systemSecrets, func(secret string) bool { return WithinFold(name, secret) })
}

var (
	// startUpFile matches a shell's start-up file and its variants, such as .zshrc.local and .bashrc.d.
	startUpFile = regexp.MustCompile(
		`^\.((bash|zsh|ksh|csh|tcsh|local)rc|zshenv|zprofile|zlogin|bash_(profile|login|aliases))([._-].*)?$|` +
			`^\.(profile|bash|zsh|shell|aliases|exports|envrc)[._-](local|private|work)$|` +
			`^\.(bash_|zsh_)?exports$|^\.extra$`)
	// namedSecret matches .secrets, .zsh_secrets and .api-keys.sh, but not a tool's settings such as .secrets.baseline.
	namedSecret = regexp.MustCompile(
		`^\.(.*[._-])?(secrets?|token|credentials|passwords?|api[_-]?(keys?|tokens))` +
			`(\.(sh|bash|zsh|fish|env|local|txt|d))?$|` +
			`^\.(secrets?|credentials)\.(json|ya?ml|toml)$|^\.tokens$`)
)

// IsPrivateDotFile reports whether a file or a folder has a name under which people keep the keys that their
// shell exports.
func IsPrivateDotFile(name string) bool {
	if !strings.HasPrefix(name, ".") {
		return name == "secrets.zsh"
	}
	name = strings.ToLower(name)
	return !sampleEndings[path.Ext(name)] && (startUpFile.MatchString(name) || namedSecret.MatchString(name))
}

// tokenSettings are the package managers' settings in which people also keep tokens. A project's own are ordinary files.
var tokenSettings = strings.Fields(`/.yarnrc /.yarnrc.yml /pnpm/rc /pnpm/auth.ini /pnpm/config.yaml /pip.conf /uv/uv.toml
	/uv/credentials/credentials.toml /go/env /.cargo/config /.cargo/config.toml`)

// MayHoldTokens reports, by name alone, whether a clean path outside the workspace is such a file.
func MayHoldTokens(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(tokenSettings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// Secrets lists the well-known secrets of a home folder and of the system.
func Secrets(home string) []string {
	list := slices.Clone(systemSecrets)
	if home == "" {
		return list
	}
	for _, secret := range homeSecrets {
		list = append(list, path.Join(home, secret))
	}
	return list
}

package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/sandbox/plan"
)

// credentials lists the stores of keys and passwords that commands cannot read
// without a grant, and can never write.
func credentials(dirs config.Dirs) []string {
	var paths []string
	if dirs.Home != "" {
		home := resolve(dirs.Home)
		for _, name := range homeCredentials() {
			paths = appendWithTarget(paths, filepath.Join(home, filepath.FromSlash(name)))
		}
	}
	if dirs.Config != "" {
		configHome := resolve(filepath.Dir(dirs.Config))
		for _, name := range configCredentials() {
			paths = appendWithTarget(paths, filepath.Join(configHome, filepath.FromSlash(name)))
		}
	}
	for _, variable := range []string{
		"XDG_RUNTIME_DIR", "XAUTHORITY", "GNUPGHOME", "KUBECONFIG", "DOCKER_CONFIG", "NETRC", "PGPASSFILE",
		"AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "PASSWORD_STORE_DIR",
	} {
		paths = append(paths, resolveAll(filepath.SplitList(os.Getenv(variable)))...)
	}
	paths = append(paths, "/run/secrets", "/run/credentials")
	if os.Geteuid() == 0 { // File modes keep everyone else out of these.
		paths = append(paths, "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private")
		homes, _ := filepath.Glob("/home/*")
		for _, home := range homes {
			for _, name := range homeCredentials() {
				paths = append(paths, filepath.Join(home, name))
			}
		}
	}
	return paths
}

func homeCredentials() []string {
	return []string{
		".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".oci", ".password-store", ".pki", ".Xauthority",
		".netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".vault-token", ".s3cfg", ".env",
		".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".terraform.d/credentials.tfrc.json",
		".m2/settings-security.xml", ".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".ollama/id_ed25519",
		".local/share/keyrings", ".local/share/kwalletd", ".local/share/fish/fish_history", ".local/share/opencode/auth.json",
		".bash_history", ".zsh_history", ".python_history", ".psql_history", ".mysql_history",
		".claude/.credentials.json", ".claude.json", ".codex/auth.json", ".gemini/oauth_creds.json",
		".mozilla", ".thunderbird", "snap/firefox", "snap/chromium",
		"Library/Keychains", "Library/Cookies", "Library/Application Support/Google", "Library/Application Support/Firefox",
	}
}

func configCredentials() []string {
	return []string{
		"gh", "glab-cli", "hub", "gcloud", "doctl", "op", "rclone", "sops", "git/credentials", "containers/auth.json",
		"github-copilot", "google-chrome", "chromium", "BraveSoftware", "microsoft-edge", "Bitwarden", "1Password",
	}
}

// appendWithTarget also adds where a link leads, as in a dotfiles repository.
func appendWithTarget(paths []string, path string) []string {
	if _, err := os.Lstat(path); err == nil {
		if target := resolve(path); target != path {
			paths = append(paths, target)
		}
	}
	return append(paths, path)
}

// private lists Bulkhead's own folders, which commands can neither read nor write.
func private(dirs config.Dirs) []string {
	return resolveAll([]string{dirs.Config, dirs.State, dirs.Cache})
}

// sealed lists what no grant of a folder above it makes writable.
func sealed(dirs config.Dirs, secrets []string) []string {
	return slices.Concat(secrets, resolveAll([]string{dirs.Data}))
}

// resolve follows the links in as much of an absolute path as exists.
func resolve(path string) string {
	path = filepath.Clean(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// resolveAll leaves out what is not absolute, such as an empty setting.
func resolveAll(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if filepath.IsAbs(path) {
			resolved = append(resolved, resolve(path))
		}
	}
	return resolved
}

// outside returns the paths that are not beneath any of roots.
func outside(paths, roots []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return plan.BeneathAny(path, roots) })
}

// except returns the paths that are not among others.
func except(paths, others []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return slices.Contains(others, path) })
}

// Package toolchain points build tools at caches that the sandbox owns, while
// they go on reading what the user has already downloaded. The user's own
// caches stay read-only, so that a command cannot plant code in them.
package toolchain

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Setting is where a command runs.
type Setting struct {
	Home string
	// Cache is the project's own. Commands can write there, so nothing in it is trusted.
	Cache string
	// Dirs are the workspace and the command's folder.
	Dirs []string
	// Online says that the command may be able to download.
	Online bool
	// Readable reports whether the command may read a path.
	Readable func(path string) bool
}

// Environment returns the variables to add.
func Environment(s Setting) []string {
	env := []string{"XDG_CACHE_HOME=" + s.Cache, "npm_config_update_notifier=false"}
	for variable, name := range map[string]string{
		"GOCACHE": "go-build", "npm_config_cache": "npm", "YARN_CACHE_FOLDER": "yarn", "PIP_CACHE_DIR": "pip",
		"UV_CACHE_DIR": "uv", "CCACHE_DIR": "ccache",
	} {
		env = append(env, variable+"="+filepath.Join(s.Cache, name))
	}
	// Moving XDG_CACHE_HOME would lose sight of these downloads.
	for variable, name := range map[string]string{
		"PLAYWRIGHT_BROWSERS_PATH": "ms-playwright", "COREPACK_HOME": "node/corepack", "HF_HUB_CACHE": "huggingface/hub",
	} {
		if path := cmp.Or(os.Getenv(variable), filepath.Join(s.userCache(), name)); exists(path) {
			env = append(env, variable+"="+path)
		}
	}
	return slices.Concat(env, s.goModules(), s.goBuilds(), s.cargo())
}

func (s Setting) userCache() string {
	return cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(s.Home, ".cache"))
}

// goModules reads the user's module cache in place until the sandbox needs to
// download. From then on that cache is the first proxy of the sandbox's own.
func (s Setting) goModules() []string {
	setting := s.goSettings()
	gopath, _, _ := strings.Cut(setting("GOPATH"), string(filepath.ListSeparator))
	users := cmp.Or(setting("GOMODCACHE"), filepath.Join(cmp.Or(gopath, filepath.Join(s.Home, "go")), "pkg", "mod"))
	own := filepath.Join(s.Cache, "go")
	if !s.Online && !exists(filepath.Join(own, "pkg", "mod")) && exists(users) {
		return nil
	}
	env := []string{
		// The checksum database keeps its state under GOPATH.
		"GOPATH=" + own, "GOMODCACHE=" + filepath.Join(own, "pkg", "mod"),
		"GOPROXY=" + fileURL(filepath.Join(users, "cache", "download")) + "," + cmp.Or(setting("GOPROXY"), "direct"),
	}
	if !s.Online { // No private name can leak, so private modules may use that proxy too.
		env = append(env, "GONOPROXY=none")
	}
	return env
}

// goSettings looks a name up as the go command does, without running it.
func (s Setting) goSettings() func(name string) string {
	configHome, _ := os.UserConfigDir()
	file, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(configHome, "go", "env")))
	// The toolchain's own file, which holds the defaults, comes after the user's.
	if program, err := exec.LookPath("go"); err == nil {
		program, _ = filepath.EvalSymlinks(program)
		defaults, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("GOROOT"), filepath.Dir(filepath.Dir(program))), "go.env"))
		file = slices.Concat(file, []byte("\n"), defaults)
	}
	return func(name string) string {
		_, rest, _ := strings.Cut("\n"+string(file), "\n"+name+"=")
		value, _, _ := strings.Cut(rest, "\n")
		if value = cmp.Or(os.Getenv(name), value); strings.Contains(value, "@") && name == "GOPROXY" {
			return "off" // It holds a password.
		}
		return value
	}
}

// cargo works from a read-only home. Once it needs to download, it gets its own,
// with links to the user's settings and crates.
func (s Setting) cargo() []string {
	users := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(s.Home, ".cargo"))
	own := filepath.Join(s.Cache, "cargo")
	isRust := slices.ContainsFunc(s.Dirs, func(dir string) bool { return exists(filepath.Join(dir, "Cargo.toml")) })
	if !s.Online && !exists(own) && exists(users) {
		return nil
	}
	if root, err := os.OpenRoot(s.Cache); err == nil && (isRust || exists(own)) {
		defer root.Close()
		for _, name := range []string{"config.toml", "config", "bin"} {
			link(root, filepath.Join(users, name), filepath.Join("cargo", name))
		}
		// The list of crates changes whenever the index does.
		if stamp := filepath.Join("cargo", "linked-"+newest(filepath.Join(users, "registry", "cache"))); root.MkdirAll("cargo", 0o700) == nil && root.Mkdir(stamp, 0o700) == nil {
			mirror(root, users, "registry/cache")
			mirror(root, users, "registry/index")
		}
	}
	return []string{"CARGO_HOME=" + own}
}

// newest is the latest time at which a folder in dir gained or lost an entry.
func newest(dir string) (latest string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			latest = max(latest, info.ModTime().UTC().Format("20060102150405.000000000"))
		}
	}
	return latest
}

// mirror links file by file, so that new files can be added beside them.
func mirror(root *os.Root, users, folder string) {
	_ = fs.WalkDir(os.DirFS(users), folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			link(root, filepath.Join(users, name), filepath.Join("cargo", name))
		}
		return nil
	})
}

// link can fail quietly: the tool then downloads the file again.
func link(root *os.Root, target, name string) {
	if exists(target) && root.MkdirAll(filepath.Dir(name), 0o700) == nil {
		_ = root.Symlink(target, name)
	}
}

func fileURL(path string) string {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return strings.ReplaceAll(address.String(), ",", "%2C")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

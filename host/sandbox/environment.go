package sandbox

import (
	"maps"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
)

// inherited names the variables that say where tools are and how they behave.
func inherited() []string {
	return strings.Fields(`
		PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_* TZ CI XDG_CONFIG_HOME XDG_DATA_HOME XDG_DATA_DIRS
		HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_* CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO
		GIT_AUTHOR_* GIT_COMMITTER_* GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM EMAIL
		CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_* CMAKE_* MAKEFLAGS
		SDKROOT DEVELOPER_DIR HOMEBREW_PREFIX NIX_* CUDA_*
		GOROOT GOPATH GOBIN GOENV GOFLAGS GOPROXY GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB GOINSECURE GOMODCACHE
		GOTOOLCHAIN GOWORK GOOS GOARCH GOEXPERIMENT CGO_*
		CARGO_* RUST* NODE_* NVM_* NPM_CONFIG_* PNPM_HOME COREPACK_* VOLTA_HOME BUN_INSTALL PLAYWRIGHT_BROWSERS_PATH
		PYTHON* PYENV_* VIRTUAL_ENV CONDA_* PIP_* UV_* JAVA_HOME ANDROID_HOME GRADLE_* MAVEN_HOME DOTNET_*
		GEM_HOME GEM_PATH RBENV_* ASDF_* MISE_*
		SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES*`)
}

// sessionVariables lead to the user's agents and daemons, which is what a
// command is let out of the sandbox for.
func sessionVariables() []string {
	return strings.Fields(`SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND GNUPGHOME DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG KUBECONFIG
		AWS_PROFILE AWS_REGION DBUS_SESSION_BUS_ADDRESS DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_*`)
}

// unattended makes whatever would wait for a person fail at once instead.
func unattended(temp string) []string {
	const editor = `sh -c 'echo "no editor can be opened here; give the text on the command line, as in git commit -m" >&2; exit 1' --`
	return []string{
		"TMPDIR=" + temp, "TMP=" + temp, "TEMP=" + temp, "TERM=dumb", "NO_COLOR=1",
		// Java ignores those three.
		`JAVA_TOOL_OPTIONS="-Djava.io.tmpdir=` + temp + `"`,
		"EDITOR=false", "VISUAL=false", "GIT_EDITOR=" + editor, "GIT_SEQUENCE_EDITOR=" + editor,
		"GIT_MERGE_AUTOEDIT=no", "GIT_TERMINAL_PROMPT=0", "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat",
		"DEBIAN_FRONTEND=noninteractive", "PYTHONUNBUFFERED=1",
		// Housekeeping that detached itself would be stopped halfway.
		"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=gc.autoDetach", "GIT_CONFIG_VALUE_0=false",
		"GIT_CONFIG_KEY_1=maintenance.autoDetach", "GIT_CONFIG_VALUE_1=false",
	}
}

// environment is what may be inherited, overridden by each layer in turn.
func environment(allowed []string, layers ...[]string) []string {
	standard := inherited()
	kept := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return !listed(name, allowed) && (!listed(name, standard) || looksSecret(name, value))
	})
	byName := map[string]string{}
	for _, entry := range append(kept, slices.Concat(layers...)...) {
		name, _, _ := strings.Cut(entry, "=")
		// Windows and npm ignore the case of names.
		if upper := strings.ToUpper(name); runtime.GOOS == "windows" || strings.HasPrefix(upper, "NPM_CONFIG_") {
			name = upper
		}
		byName[name] = entry
	}
	return slices.Sorted(maps.Values(byName))
}

func listed(name string, patterns []string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, wild := strings.CutSuffix(strings.ToUpper(pattern), "*")
		return name == prefix || wild && strings.HasPrefix(name, prefix)
	})
}

// looksSecret catches the likes of CARGO_REGISTRY_TOKEN, and an address with a
// password in it, among the families that are otherwise inherited.
func looksSecret(name, value string) bool {
	name = strings.ReplaceAll(strings.ToUpper(name), "AUTHOR_", "")
	for _, word := range []string{"TOKEN", "SECRET", "PASS", "KEY", "AUTH", "CREDENTIAL"} {
		if strings.Contains(name, word) && name != "COREPACK_INTEGRITY_KEYS" {
			return true
		}
	}
	return slices.ContainsFunc(strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" ,|", r) }), func(word string) bool {
		address, err := url.Parse(word)
		return err == nil && address.User != nil
	})
}

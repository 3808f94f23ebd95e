package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// installs are shell lines that put bulkhead on the PATH. They run in an empty folder,
// in a mount namespace where /usr, /var and /etc are throwaway copies.
var installs = []struct{ name, install, after string }{
	{"archive", `
		tar -xzf "$package".tar.gz --strip-components=1
		ln -s "$PWD/bin/bulkhead" /usr/local/bin/
		man -M man bulkhead-run | grep -q -e --json
		grep -q pkg:golang/google.golang.org/grpc sbom/bulkhead.cdx.json
		grep -q '^==== google.golang.org/grpc: LICENSE' THIRD-PARTY.txt
		test "$(bulkhead --version)" = "bulkhead version $(basename "$package" | cut -d_ -f2)"`, ""},
	{"deb", `
		dpkg -i "$package".deb
		test -z "$(dpkg --verify bulkhead | grep -v '^missing .*/usr/share/')"
		bash -n /usr/share/bash-completion/completions/bulkhead`, `
		dpkg -r bulkhead
		test ! -e /usr/lib/bulkhead -a ! -L /usr/bin/bulkhead`},
	{"go install", `
		git clone -q "file://$checkout" clone
		(cd clone && GOBIN=/usr/local/bin go install ./...)
		rm -rf clone`, ""},
}

const throwawaySystem = `
	for dir in usr var etc; do
		mkdir -p "$layers/$dir/upper" "$layers/$dir/work"
		mount -t overlay overlay -o "lowerdir=/$dir,upperdir=$layers/$dir/upper,workdir=$layers/$dir/work" "/$dir"
	done
	if command -v bulkhead; then echo "bulkhead is installed already"; exit 1; fi`

// usersJob also writes a plugin, which must build without the checkout.
const usersJob = `
	bulkhead run "mend it"
	cd "$HOME"
	bulkhead plugin new word-count
	cd word-count
	go build
	bulkhead plugin test bulkhead-plugin-word-count
	bulkhead plugin install --yes bulkhead-plugin-word-count`

// TestPackages installs what `make dist` built, each way, and uses it as an ordinary user.
func TestPackages(t *testing.T) {
	if os.Getenv("E2E_PACKAGES") == "" {
		t.Skip("set E2E_PACKAGES=1, as root, after `make dist`")
	}
	debs, _ := filepath.Glob(moduleDir + "/dist/bulkhead_*_linux_" + runtime.GOARCH + ".deb")
	if len(debs) != 1 || os.Getuid() != 0 {
		t.Fatal("run `make dist` first, and this test as root")
	}
	goPath := t.TempDir()
	for _, way := range installs {
		t.Run(way.name, func(t *testing.T) {
			w := anotherWorld(t, files{"a.py": "def one():\n    return 1\n"},
				call("Outline", args{"path": "a.py"}), call("Read", args{"file_path": "a.py"}), editing("a.py", "1", "2"),
				bash("touch ../outside/escaped; id -un > user"), say("Mended."))
			w.must(os.RemoveAll(w.home + "/.cache"))
			script := fmt.Sprintf(`
				(cd "$checkout/dist" && sha256sum --check --quiet SHA256SUMS)
				%s
				%s
				chmod a+x "$base/.." "$gopath/.."
				chown -R nobody "$base" "$gopath"
				(cd "$base/work" && setpriv --reuid nobody --regid nogroup --clear-groups \
					env -i HOME="$base/home" PATH="$PATH" GOPROXY="$(go env GOPROXY)" SSL_CERT_FILE="$SSL_CERT_FILE" \
					GOPATH="$gopath" GOCACHE="$gopath/cache" sh -ec "$job")
				%s`, throwawaySystem, way.install, way.after)
			cmd := exec.CommandContext(t.Context(), "unshare", "--mount", "--propagation", "private", "sh", "-exc", script)
			cmd.Dir = t.TempDir()
			cmd.Env = append(os.Environ(), "checkout="+moduleDir, "package="+debs[0][:len(debs[0])-len(".deb")],
				"layers="+t.TempDir(), "base="+filepath.Dir(w.dir), "gopath="+goPath, "job="+usersJob)
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			contains(t, string(out), "Mended.")
			w.wantResults("def one()", "return 1", "a.py", "escaped")
			w.wantFile("a.py", "def one():\n    return 2\n")
			if w.wantFile("user", "nobody\n"); w.exists(w.outside + "/escaped") {
				t.Error("the command was not confined")
			}
		})
	}
}

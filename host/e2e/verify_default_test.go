package e2e

import "testing"

func TestVerifyPassesOverChangedGitAndDependencyFolders(t *testing.T) {
	w := newWorld(t, files{"broken.json": "{", ".gitignore": "node_modules\n"},
		bash("git init -q . && mkdir -p node_modules/m && echo {} >node_modules/m/package.json && echo made"), call("Verify", args{}),
		bash("mkdir -p new/deep && echo { >new/deep/a.json && echo made"), call("Verify", args{}), say("ok"))
	w.run("--approval", "auto", "go").ok()
	w.wantResults("made", "Workspace: 1 broken", "made", "Changed this turn: 1 broken, 0 checked, 0 not checked.\nnew/deep/a.json")
}

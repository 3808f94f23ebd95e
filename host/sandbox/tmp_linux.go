package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/host/sandbox/plan"
)

// fewEntries is how many the system's /tmp may hold before showing them in another,
// one mount each, is a noticeable part of starting a command.
const fewEntries = 64

// tmpFor returns the folder that a command gets as /tmp, if any. Where that is slow,
// it starts with the first command that mentions /tmp.
func (r *Runner) tmpFor(l *launch) string {
	if !l.wantsTmp || !canReplaceTmp(&l.Plan) {
		return ""
	}
	if !r.ownsTmp.Load() && !strings.Contains(strings.Join(l.Argv, " "), plan.Tmp) && holdsOver(fewEntries, plan.Tmp) {
		return ""
	}
	r.ownsTmp.Store(true)
	dir, _ := r.folder(&r.tmp, os.TempDir(), "bulkhead-tmp-") // The command can do without.
	return dir
}

// canReplaceTmp is false if the plan says anything of what is in /tmp, since all of
// that would become readable and none of it writable.
func canReplaceTmp(p *plan.Plan) bool {
	named := slices.Concat(p.Write, p.Hide, p.Seal, []string{p.Workspace, p.Dir, p.Ledger})
	return resolve(plan.Tmp) == plan.Tmp && !p.Writable(plan.Tmp) && !slices.ContainsFunc(named, func(path string) bool {
		return plan.Beneath(path, plan.Tmp) && (path != p.Temp || filepath.Dir(path) != plan.Tmp)
	})
}

// Package doctor tries out each part of a set-up, and names the fix for what fails.
package doctor

import (
	"context"
	"fmt"
	"strings"

	"example.com/bulkhead/host/session"
)

// Status is the verdict of a check.
type Status string

// The verdicts. A warning is about something that works, but less well than it could.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// Finding is the outcome of one check. Unless all is well, Detail names the fix.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
}

// Examine runs the checks, the slow ones last, and reports each finding as it is made.
func Examine(ctx context.Context, project *session.Project, report func(Finding)) {
	masked := func(f Finding) {
		if ctx.Err() == nil {
			f.Detail = project.Secrets.Mask(f.Detail)
			report(f)
		}
	}
	for _, warning := range project.Config.Warnings {
		masked(Finding{"settings", Warning, warning})
	}
	checkPlugins(ctx, project, masked)
	checkSandbox(project.Dirs, masked)
	checkModel(ctx, project, masked)
}

func checkPlugins(ctx context.Context, project *session.Project, report func(Finding)) {
	plugins, problems := project.Plugins(ctx)
	for _, problem := range problems {
		report(Finding{"plugins", Failed, problem.Error()})
	}
	var names []string
	for _, plugin := range plugins {
		names = append(names, plugin.Name)
	}
	if len(names) == 0 {
		report(Finding{"plugins", Failed, "none was found; install the bulkhead-plugin-* programs beside bulkhead"})
		return
	}
	report(Finding{"plugins", OK, fmt.Sprintf("%d found: %s", len(names), strings.Join(names, ", "))})
}

package sdk

import (
	"time"

	"example.com/bulkhead/sdk/protocol"
)

func convert[From, To any](from []From, f func(From) To) []To {
	var to []To
	for _, v := range from {
		to = append(to, f(v))
	}
	return to
}

func declare(p Plugin) *protocol.Declaration {
	d := &protocol.Declaration{
		Name:        p.Name,
		Version:     p.Version,
		Description: p.Description,
		Permissions: convert(p.Permissions, func(p Permission) string { return string(p) }),
		Tools:       convert(p.Tools, func(t Tool) *protocol.Tool { return encodeSpec(t.Spec) }),
		Discovers:   p.Discover != nil,
		Secrets:     p.Secrets,
	}
	if p.Watch != nil {
		d.Watches, d.WatchesWhen = p.Watch.Globs, convert(p.Watch.When, encodeCondition)
	}
	return d
}

func encodeSpec(s Spec) *protocol.Tool {
	return &protocol.Tool{
		Name:            s.Name,
		Description:     s.Description,
		Short:           s.Short,
		SchemaJson:      string(s.Schema),
		ReadOnly:        s.ReadOnly,
		Concurrent:      s.Concurrent,
		Aliases:         s.Aliases,
		ArgumentAliases: s.ArgumentAliases,
		Subject:         s.Subject,
		OfferedWhen:     convert(s.When, encodeCondition),
		Guidance:        s.Guidance,
	}
}

func encodeCondition(c Condition) *protocol.Condition {
	return &protocol.Condition{
		Needs:   convert(c.Needs, func(n Need) string { return string(n) }),
		Program: c.Program,
		Files:   c.Files,
	}
}

func encodeResult(r Result) *protocol.Result {
	images := convert(r.Images, func(i Image) *protocol.Image { return &protocol.Image{MediaType: i.MediaType, Data: i.Data} })
	return &protocol.Result{Text: r.Text, Failed: r.Failed, Pin: r.Pin, Images: images}
}

func newCall(host Host, in *protocol.Invocation) *Call {
	scope, budget := in.GetScope(), in.GetBudget()
	return &Call{
		Host:         host,
		Conversation: scope.GetConversation(),
		Turn:         int(scope.GetTurn()),
		Worker:       scope.GetWorker(),
		Workspace:    scope.GetWorkspace(),
		Readable:     scope.GetReadable(),
		Hidden:       scope.GetHidden(),
		Budget:       Budget{Window: int(budget.GetWindow()), Bytes: int(budget.GetBytes()), Vision: budget.GetVision()},
		SettingsJSON: []byte(in.GetSettingsJson()),
		Secrets:      in.GetSecrets(),
		Listed:       in.GetDiscover().GetListed(),
	}
}

func decodeJob(j *protocol.Job) Job {
	return Job{
		Number:   int(j.GetNumber()),
		Command:  j.GetCommand(),
		State:    JobState(j.GetState()),
		ExitCode: int(j.GetExitCode()),
		Output:   j.GetOutput(),
		Unread:   int64(j.GetUnread()),
		Elapsed:  time.Duration(j.GetElapsedMs()) * time.Millisecond,
	}
}

func decodeWorker(w *protocol.Worker) Worker {
	return Worker{
		Name:    w.GetName(),
		Depth:   int(w.GetDepth()),
		Purpose: w.GetPurpose(),
		State:   w.GetState(),
		Summary: w.GetSummary(),
		Steps:   int(w.GetSteps()),
		Branch:  w.GetBranch(),
		Files:   w.GetFiles(),
	}
}

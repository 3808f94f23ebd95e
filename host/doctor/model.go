package doctor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/model/server"
	"example.com/bulkhead/host/repair"
	"example.com/bulkhead/host/session"
)

// goodWindow is the least in which a file and a few steps fit beside the fixed prompt.
const goodWindow = 8 << 10

func checkModel(ctx context.Context, project *session.Project, report func(Finding)) {
	settings, err := project.Config.ServerFor("")
	var client model.Client
	if err == nil {
		// With no cache, so that the server is really asked.
		client, err = server.Connect(ctx, settings, server.Options{
			Logger: project.Logger, OnSecret: project.Secrets.Learn,
			OnWait: func(why string) { report(Finding{"server", Warning, why + "; waiting"}) },
		})
	}
	if err != nil {
		report(Finding{"server", Failed, err.Error()})
		return
	}
	info := client.Info()
	report(Finding{"server", OK, fmt.Sprintf("%s at %s, model %s", cmp.Or(info.Server, "a server"), info.URL, info.Model)})
	report(checkCalls(ctx, client, settings.Effort))
	// Some servers know their window only once a request has loaded the model.
	report(checkWindow(client.Info()))
}

func checkWindow(info model.Info) Finding {
	switch {
	case info.WindowGuessed:
		return Finding{"window", Warning, fmt.Sprintf("the server does not say, so %d tokens are assumed; set ctx", info.Window)}
	case info.Window < goodWindow:
		return Finding{"window", Warning, fmt.Sprintf("%d tokens hold little; allow %d or more in the ctx setting and on the server "+
			"(llama-server -c, vLLM --max-model-len, LM Studio's context length)", info.Window, goodWindow)}
	}
	return Finding{"window", OK, fmt.Sprintf("%d tokens", info.Window)}
}

// checkCalls asks for one call, which is never run.
func checkCalls(ctx context.Context, client model.Client, effort string) Finding {
	const check = "tool calls"
	tool := model.Tool{
		Name: "open_file", Description: "Open a file.",
		Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`),
	}
	began := time.Now()
	reply, err := client.Stream(ctx, model.Request{
		System: "You are a coding agent. Use the tools.", Tools: []model.Tool{tool}, Effort: effort, Room: min(2048, client.Info().Window/2),
		Messages: []model.Message{{Role: model.User, Text: "Open the file notes.txt."}},
	}, func(model.Delta) {})
	if err != nil {
		return Finding{check, Failed, err.Error()}
	}
	outcome := repair.New([]repair.Tool{{Name: tool.Name, Schema: tool.Schema}}).Reply(reply)
	took := time.Since(began).Round(100 * time.Millisecond)
	switch prompted := client.Info().PromptedTools; {
	case len(outcome.Problems) == 0 || outcome.Problems[0] != nil:
		fix := "choose a model that was trained to call tools"
		if !prompted {
			fix += `, or set tool_calls = "prompt"`
		}
		return Finding{check, Failed, fmt.Sprintf("the model made no valid call and said %.80q; %s", reply.Text, fix)}
	case prompted:
		return Finding{check, OK, fmt.Sprintf("a call came back in %s, with the tools described in the prompt", took)}
	case outcome.FromText:
		return Finding{check, Warning, "the call came as text, which works but is less sure; turn on the server's parser " +
			"(llama-server --jinja, vLLM --tool-call-parser)"}
	}
	return Finding{check, OK, fmt.Sprintf("a call came back in %s", took)}
}

package server

import "example.com/bulkhead/host/model/wire"

// The values of the tool_calls setting, beside auto.
const (
	nativeTools = "native"
	promptTools = "prompt"
)

const mistralQuirks = wire.ShortIDs | wire.Alternate

// knownQuirks follow from the names of the server and the model.
func knownQuirks(server, model string) wire.Quirks {
	quirks := map[string]wire.Quirks{
		LlamaCpp:   wire.PreserveThinking,
		vLLM:       wire.PreserveThinking | wire.BothReasoningFields,
		openAI:     wire.CompletionTokens,
		azure:      wire.CompletionTokens,
		openRouter: wire.Router,
	}[server]
	switch {
	case mentions(model, "mistral", "mixtral", "devstral", "codestral", "magistral", "ministral", "pixtral"):
		quirks |= mistralQuirks
	case mentions(model, "gpt-oss", "llama-3", "llama3"):
		// The template of gpt-oss drops later calls without an error.
		quirks |= wire.OneCall
	}
	return quirks
}

// quirkBehind returns the quirk that a server's error points to, and what will be done about it.
func quirkBehind(failure *wire.Failure) (wire.Quirks, string) {
	says := func(phrases ...string) bool { return mentions(failure.Body, phrases...) }
	rejects := func(fields ...string) bool {
		return says(fields...) && says("unsupported", "not support", "unknown", "unrecognized", "not permitted", "not allowed")
	}
	switch {
	case says("does not support tools", "enable-auto-tool-choice", "requires --jinja", "support tool use") || rejects("'tools'"):
		return wire.PromptTools, "describing the tools in the prompt"
	case says("must alternate", "unexpected role 'user' after role 'tool'"):
		return wire.Alternate, "making turns alternate"
	case says("alphanumeric strings with length 9", "with a length of 9"):
		return wire.ShortIDs, "shortening call IDs"
	case says("single tool-call", "single tool call"):
		return wire.OneCall, "sending one call in each message"
	case says("system role not supported", "developer instruction is not enabled"):
		return wire.NoSystem, "moving the system text into the first message"
	case says("image input is not supported", "not a multimodal model", "support image", "image_url is only supported"):
		return wire.NoImages, "leaving images out"
	case rejects("max_tokens") && says("max_completion_tokens"):
		return wire.CompletionTokens, "renaming the output limit"
	case rejects("stream_options"):
		return wire.NoUsage, "doing without token counts"
	case rejects("adaptive", "effort parameter"):
		return wire.ThinkingBudget, "giving thinking a budget"
	case rejects("reasoning_effort", "reasoning.effort") || says("does not support thinking"):
		return wire.NoEffort, "leaving the effort out"
	case rejects("reasoning", "encrypted content") || says("bound to a different conversation", "invalid `signature`", "invalid_encrypted_content"):
		return wire.NoReasoning, "leaving earlier reasoning out"
	}
	return 0, ""
}

// adapt changes how requests are made when an error shows what the server wants,
// and says how. It makes no change twice, so no refused request is sent again.
func (c *client) adapt(sent state, failure *wire.Failure) (how string) {
	if !isAboutRequest(failure) {
		return ""
	}
	quirk, remedy := quirkBehind(failure)
	maxOutput := findNumber(failure.Message, `at most (\d+) completion tokens`, `max_tokens: \d+ > (\d+)`)
	c.change(func(s *state) {
		switch {
		case c.api == "" && sent.api.Name == wire.OpenAI && mentions(failure.Message, "v1/responses"):
			s.api, _ = wire.Named(wire.Responses)
			how = "using the Responses API"
		case maxOutput > 0 && (sent.MaxOutput == 0 || maxOutput < sent.MaxOutput):
			s.MaxOutput, how = maxOutput, "lowering the output limit"
		case !sent.crowded && mentions(failure.Message, "context size has been exceeded"):
			s.crowded, s.Slots, how = true, 1, "sending one request at a time"
		case quirk == wire.PromptTools && c.settings.ToolCalls == nativeTools:
		case !sent.quirks.Has(quirk):
			s.quirks, how = s.quirks|quirk, remedy
		}
	})
	return how
}

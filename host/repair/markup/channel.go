package markup

// channel reads Gemma's thought channel, or a header of gpt-oss's Harmony format
// with what it introduces. Some servers strip Harmony's tokens and leave its words.
func (c *reader) channel() piece {
	start := c.Pos
	switch {
	case c.Eat("<|channel>thought"):
		thought := c.Until("<channel|>")
		c.Eat("<channel|>")
		return piece{markup: true, reasoning: thought}
	case c.Eat("<|end|>", "<|return|>"):
		return piece{markup: c.At("<|start|>") || c.finished()}
	case c.At("<|start|>", "<|channel|>", "to=functions.", "commentary to=", "assistantcommentary to=", "assistantanalysis to="):
		return c.harmony()
	case c.Eat("assistantfinal"):
		return piece{markup: true}
	case start == 0 && c.Eat("analysis"):
		if next := c.Peek(); next < 'A' || next > 'Z' {
			return piece{}
		}
		thought := c.Until("assistantfinal", "assistantcommentary to=", "assistantanalysis to=")
		if c.AtEnd() {
			return piece{}
		}
		return piece{markup: true, reasoning: thought}
	}
	return piece{}
}

func (c *reader) harmony() piece {
	var recipient string
	var analysis bool
	for c.Span(" "); !c.At("<|message|>", "{"); c.Span(" ") {
		switch {
		case c.Eat("to="):
			recipient = c.Word()
		case c.Eat("analysis"):
			analysis = true
		case c.Eat("<|start|>", "<|channel|>", "<|constrain|>", "assistant", "commentary", "final", "json", "code"):
		case c.Starved && recipient != "":
			return c.closeTagged([]Call{{Name: recipient, Err: c.Expected("arguments")}})
		default:
			return piece{}
		}
	}
	message := c.Eat("<|message|>")
	switch {
	case recipient != "":
		return c.closeTagged([]Call{c.object(recipient)})
	case analysis && message:
		return piece{markup: true, reasoning: c.Until("<|end|>", "<|start|>")}
	}
	return piece{markup: message}
}

package gate

import (
	"encoding/json"
	"slices"
	"strings"

	"example.com/bulkhead/host/secret"
	"example.com/bulkhead/sdk/text"
)

// arguments puts secrets back in place of their masks, so that an edit can quote
// them. Only a plugin that can do nothing but edit gets them, and write sees to
// it that they stay in the files that they came from.
func (c *call) arguments() string {
	arguments := string(c.shown.Arguments)
	onlyEdits := c.plugin.May("write") && !slices.ContainsFunc(c.plugin.Declaration.GetPermissions(), func(p string) bool {
		return p != "read" && p != "write"
	})
	if !onlyEdits || secret.Masks(arguments) == nil {
		return arguments
	}
	c.relearn()
	for _, mask := range secret.Masks(arguments) {
		if value, revealed := c.Secrets.Unmask(mask); len(revealed) > 0 {
			quoted, _ := json.Marshal(value)
			arguments = strings.ReplaceAll(arguments, mask, string(quoted[1:len(quoted)-1]))
		}
	}
	return arguments
}

// relearn finds the secrets in the files that a call names. After a restart the
// model can quote a mask that this process has not yet made.
func (c *call) relearn() {
	c.Secrets.LearnFiles(c.Root.Dir(), c.Rules.Hidden())
	seen := map[string]bool{}
	arguments := json.NewDecoder(strings.NewReader(string(c.shown.Arguments)))
	for token, err := arguments.Token(); err == nil; token, err = arguments.Token() {
		name, _ := token.(string)
		if seen[name] || strings.Contains(name, "\n") {
			continue
		}
		seen[name] = true
		if rel, err := c.Root.Resolve(name); err == nil {
			content, _, _ := c.read(rel) // Most of the strings name no file.
			c.Secrets.Mask(decoded(content))
		}
	}
}

func decoded(content []byte) string {
	plain, _, _ := text.Decode(content) // Binary content holds no text to mask.
	return plain
}

// checkSecrets refuses a write that would copy a secret to another file, or save
// a mask in place of one.
func (c *call) checkSecrets(a *action, rel string, old, content []byte) error {
	masks := secret.Masks(string(c.shown.Arguments))
	if len(masks) == 0 {
		return nil
	}
	before, after := decoded(old), decoded(content)
	isNew := func(part string) bool { return strings.Contains(after, part) && !strings.Contains(before, part) }
	for _, mask := range masks {
		if isNew(mask) {
			return a.deny("%s stands for no secret in %s; read the file again, and quote its masks exactly", mask, rel)
		}
		if value, _ := c.Secrets.Unmask(mask); isNew(value) {
			return a.deny("%s stands for a secret that is not in %s, and secrets are not copied; write a placeholder instead", mask, rel)
		}
	}
	return nil
}

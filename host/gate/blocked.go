package gate

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/bulkhead/host/sandbox"
	"example.com/bulkhead/sdk/paths"
)

// nameBlocked reports, once each, what the sandbox has kept a service from doing.
func (c *call) nameBlocked(s *service, denials []sandbox.Denial) {
	fresh := slices.DeleteFunc(denials, func(d sandbox.Denial) bool { return slices.Contains(s.named, d) })
	if len(fresh) == 0 {
		return
	}
	s.named = append(s.named, fresh...)
	what := some(blocked(fresh))
	_ = c.audited(action{effect: "leave sandbox", target: what}, func(a *action) error { return a.deny("it was not granted to %s", s.name) })
	c.tell("[The sandbox kept the server %s from %s.%s]", s.name, what, c.advice(s, fresh))
}

// advice names the grants that would lift some denials.
func (c *call) advice(s *service, denials []sandbox.Denial) string {
	r := c.remedyFor(denials)
	if c.Config.Offline && len(r.Hosts) > 0 {
		return " Bulkhead is set to work offline."
	}
	if s.fettered || c.Latest().ReadOnlyTools {
		r.Write = nil // No grant would count.
	}
	var grants []string
	outside := slices.DeleteFunc(slices.Clone(r.Write), func(path string) bool {
		_, inside := paths.Within(c.Root.Dir(), path)
		return inside
	})
	if len(outside) < len(r.Write) {
		grants = append(grants, "write = true")
	}
	for i, targets := range [][]string{r.Read, outside, r.Hosts} {
		if len(targets) > 0 {
			key := []string{"allow_read", "allow_write", "allow_hosts"}[i]
			grants = append(grants, key+" = "+strings.ReplaceAll(fmt.Sprintf("%q", targets), `" "`, `", "`))
		}
	}
	if len(grants) == 0 {
		return ""
	}
	return fmt.Sprintf(" The user can allow it with %s under [%s.%s] in the settings.", strings.Join(grants, " and "), s.plugin, tableKey(s.name))
}

// tableKey quotes a name that TOML does not take bare.
func tableKey(name string) string {
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == "" {
		return name
	}
	return strconv.Quote(name)
}

// failures copies the errors in a server's replies to its output. The kernel does not
// say which paths it refused, so the sandbox looks for them there.
type failures struct{ output io.Writer }

func (f failures) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		said := gjson.GetBytes(line, "error.message")
		if gjson.GetBytes(line, "result.isError").Bool() {
			said = gjson.GetBytes(line, "result.content.0.text")
		}
		if said.Exists() {
			fmt.Fprintf(f.output, "%.2000s\n", said.String())
		}
	}
	return len(data), nil
}

package install

import (
	"example.com/bulkhead/host/agent"
	"example.com/bulkhead/host/toolbox"
)

// Listing is a plugin as `plugin list` shows it.
type Listing struct {
	Name        string         `json:"name"`
	Version     string         `json:"version,omitempty"`
	Description string         `json:"description,omitempty"`
	Origin      toolbox.Origin `json:"origin,omitempty"`
	Path        string         `json:"path,omitempty"`
	SHA256      string         `json:"sha256,omitempty"`
	Permissions []string       `json:"permissions"`
	Secrets     []string       `json:"secrets,omitempty"`
	Tools       []ListedTool   `json:"tools"`
	// Tokens is what the chosen tools add to the prompt in full, and LeastTokens
	// what they add with short descriptions.
	Tokens      int  `json:"tokens"`
	LeastTokens int  `json:"least_tokens"`
	Loaded      bool `json:"loaded"`
	// Discovers is set if tools come from the settings. They are listed once a turn has found them.
	Discovers bool `json:"discovers,omitempty"`
	// Problem says why it is not loaded.
	Problem string `json:"problem,omitempty"`
}

// ListedTool is a tool in a Listing.
type ListedTool struct {
	Name     string `json:"name"`
	ReadOnly bool   `json:"read_only"`
	// Chosen is false if the settings or the bundle leave the tool out.
	Chosen bool `json:"chosen"`
	Tokens int  `json:"tokens"`
}

// List describes an entry, with its share of the discovered tools.
func (s Shelf) List(e Entry, discovered []toolbox.Tool) Listing {
	d := e.Declaration
	l := Listing{
		Name: e.Name, Version: d.GetVersion(), Description: d.GetDescription(), Origin: e.Origin, Path: e.Path,
		Permissions: append([]string{}, d.GetPermissions()...), Secrets: d.GetSecrets(), Tools: []ListedTool{}, Loaded: e.Loaded(),
		Discovers: d.GetDiscovers(),
	}
	l.SHA256, _ = s.Catalog.SHA256(e.Plugin) // One that is missing or unreadable has none.
	if e.Problem != nil {
		l.Problem = e.Problem.Error()
	} else if e.ReplacedBy != nil {
		l.Problem = "plugin " + e.Name + " in " + e.Path + " is replaced by " + e.ReplacedBy.Path
	}
	for _, tool := range append(toolbox.Tools(e.Plugin), discovered...) {
		if tool.Plugin != e.Plugin {
			continue
		}
		least, most := agent.PromptTool(tool).Cost()
		listed := ListedTool{Name: tool.GetName(), ReadOnly: tool.GetReadOnly(), Chosen: l.Loaded && tool.Wanted(&s.Config.Settings), Tokens: most}
		if l.Tools = append(l.Tools, listed); listed.Chosen {
			l.LeastTokens, l.Tokens = l.LeastTokens+least, l.Tokens+most
		}
	}
	return l
}

// Package config holds the typed settings and the layers that they come from.
package config

// Settings is the outcome of all layers.
type Settings struct {
	// Server has the chosen profile applied.
	Server   `koanf:",squash"`
	Profile  string            `koanf:"profile"`
	Profiles map[string]Server `koanf:"profiles"`

	Mode     Mode     `koanf:"mode"`
	Approval Approval `koanf:"approval"`
	Yes      bool     `koanf:"yes"`
	// Allow and Deny are rules such as Bash(git status*). Layers add to them.
	Allow []string `koanf:"allow"`
	Deny  []string `koanf:"deny"`

	Offline      bool `koanf:"offline"`
	AllowNetwork bool `koanf:"allow_network"`
	// AllowHosts lists the host or host:port that tools may reach unasked.
	AllowHosts []string `koanf:"allow_hosts"`
	// AllowRead and AllowWrite are absolute folders outside the workspace.
	AllowRead  []string `koanf:"allow_read"`
	AllowWrite []string `koanf:"allow_write"`
	// AllowEnv names further variables that commands get.
	AllowEnv []string `koanf:"allow_env"`

	// MaxSteps bounds a turn with all its workers; zero derives it from the window.
	MaxSteps int    `koanf:"max_steps"`
	Check    string `koanf:"check"`

	// System replaces the built-in system text, and Guidance is added to it.
	System   string `koanf:"system"`
	Guidance string `koanf:"guidance"`

	Bundle string `koanf:"bundle"`
	// Tools are globs over tool names; empty offers all.
	Tools []string `koanf:"tools"`
	// ReadOnlyTools offers only the tools that declare themselves read-only.
	ReadOnlyTools bool `koanf:"read_only_tools"`
	// Providers maps a tool's name to the plugin that provides it.
	Providers map[string]string         `koanf:"providers"`
	Plugins   map[string]PluginSettings `koanf:"plugins"`
	MCP       map[string]Service        `koanf:"mcp"`
	// ToolTimeout is how many seconds a plugin may stay silent during a call.
	ToolTimeout int `koanf:"tool_timeout"`

	// Language is en or ko; empty follows the locale.
	Language string `koanf:"language"`
	NoTUI    bool   `koanf:"no_tui"`
	LogLevel string `koanf:"log_level"`
}

// Tokens is a count that people write as 8192 or 32k; k is 1,024.
type Tokens int

// PluginSettings is a [plugins.NAME] table.
type PluginSettings struct {
	// Secrets names the environment variables that the plugin may have.
	Secrets []string `koanf:"secrets"`
	// Read lists further folders that it may read, such as its interpreter's.
	Read []string `koanf:"read"`
	// Version and SHA256, when set, pin the plugin.
	Version string `koanf:"version"`
	SHA256  string `koanf:"sha256"`
	// Own holds every other key, which is for the plugin itself.
	Own map[string]any `koanf:",remain"`
}

// Service is a server that the host starts or connects to for a plugin, along
// with what it may reach.
type Service struct {
	Command string            `koanf:"command"`
	Args    []string          `koanf:"args"`
	Env     map[string]string `koanf:"env"`
	URL     string            `koanf:"url"`
	Headers map[string]string `koanf:"headers"`

	// Write lets it change the workspace.
	Write        bool     `koanf:"write"`
	AllowRead    []string `koanf:"allow_read"`
	AllowWrite   []string `koanf:"allow_write"`
	AllowHosts   []string `koanf:"allow_hosts"`
	AllowNetwork bool     `koanf:"allow_network"`
}

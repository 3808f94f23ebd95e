package config

// Server says which model to use and how to reach it. Its keys stand at the top
// of the settings, or in a [profiles.NAME] table.
type Server struct {
	URL   string `koanf:"url"`
	Model string `koanf:"model"`
	// API is auto, openai, ollama, anthropic or responses.
	API string `koanf:"api"`

	// Ctx is the context window; zero asks the server.
	Ctx       Tokens `koanf:"ctx"`
	MaxOutput Tokens `koanf:"max_output"`
	Effort    string `koanf:"effort"`
	// Grade is small, medium or large; empty guesses from the model's name.
	Grade string `koanf:"grade"`
	// Slots is how many requests the server takes at once; zero asks the server.
	Slots int `koanf:"slots"`
	// ToolCalls is auto, native or prompt: how the model is told of its tools.
	ToolCalls string `koanf:"tool_calls"`

	// FirstTokenTimeout and IdleTimeout are how many seconds the server may stay
	// silent before and during a reply; zero allows a local server far more than a remote one.
	FirstTokenTimeout int `koanf:"first_token_timeout"`
	IdleTimeout       int `koanf:"idle_timeout"`

	APIKeyEnv     string            `koanf:"api_key_env"`
	APIKeyCommand string            `koanf:"api_key_command"`
	Headers       map[string]string `koanf:"headers"`
	Proxy         string            `koanf:"proxy"`
	CAFile        string            `koanf:"ca_file"`
}

package gate

import (
	"maps"
	"os"
	"slices"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/toolbox"
)

// Services returns the servers that the settings entrust to a plugin: those under
// [mcp] belong to the plugin of that name.
func (a *Authority) Services(plugin string) map[string]config.Service {
	if plugin != "mcp" {
		return nil
	}
	return a.Latest().MCP
}

// PluginSettings is what a plugin is told of the settings. Of a service it learns
// only the name and the transport; commands, keys and headers stay in the host.
func (a *Authority) PluginSettings(plugin string) map[string]any {
	settings, services := map[string]any{}, map[string]string{}
	maps.Copy(settings, a.Latest().Plugins[plugin].Own)
	for name, service := range a.Services(plugin) {
		if services[name] = "stdio"; service.URL != "" {
			services[name] = "http"
		}
	}
	if len(services) > 0 {
		settings["services"] = services
	}
	return settings
}

// secretsFor returns the secrets that a plugin asked for and was granted.
func (a *Authority) secretsFor(plugin *toolbox.Plugin) map[string]string {
	secrets := map[string]string{}
	for _, name := range a.Latest().Plugins[plugin.Name].Secrets {
		if value := os.Getenv(name); value != "" && slices.Contains(plugin.Declaration.GetSecrets(), name) {
			a.Secrets.Learn(value)
			secrets[name] = value
		}
	}
	return secrets
}

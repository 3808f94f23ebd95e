package gate

import (
	"maps"
	"os"
	"reflect"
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
	latest := a.Latest()
	services := maps.Clone(latest.MCP)
	maps.DeleteFunc(services, func(_ string, s config.Service) bool { return latest.Offline && s.URL != "" })
	// Which of its tools are read-only is a server's own word.
	if latest.ReadOnlyTools {
		for name, service := range services {
			service.Write, service.AllowWrite = false, nil
			services[name] = service
		}
	}
	return services
}

// retire stops the idle servers whose settings have changed or gone.
func (a *Authority) retire(plugin string, services map[string]config.Service) {
	for _, p := range a.pipes.all() {
		if s := p.service; s != nil && s.plugin == plugin && !reflect.DeepEqual(s.Service, services[s.name]) {
			s.mu.Lock()
			if len(s.users) == 0 {
				a.pipes.close(p)
			}
			s.mu.Unlock()
		}
	}
}

// PluginSettings is what a plugin is told of the settings. Of a service it learns
// the name, the transport and the folders granted; commands, keys and headers stay in
// the host. As it cannot see those change, servers that they no longer fit end here.
func (a *Authority) PluginSettings(plugin string) map[string]any {
	settings, services, roots := map[string]any{}, map[string]string{}, map[string][]string{}
	maps.Copy(settings, a.Latest().Plugins[plugin].Own)
	current := a.Services(plugin)
	a.retire(plugin, current)
	for name, service := range current {
		if services[name] = "stdio"; service.URL != "" {
			services[name] = "http"
		}
		// Roots would replace the folders that its command line names.
		if !slices.ContainsFunc(service.Args, isFolder) {
			roots[name] = slices.DeleteFunc(union(service.AllowRead, service.AllowWrite), func(path string) bool { return !isFolder(path) })
		}
	}
	if len(services) > 0 {
		settings["services"], settings["roots"] = services, roots
	}
	return settings
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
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

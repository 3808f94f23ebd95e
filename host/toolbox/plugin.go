// Package toolbox finds plugins on disk, chooses the tools to offer, and runs
// calls in plugin processes. What a plugin asks for is the gate's business.
package toolbox

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"example.com/bulkhead/sdk/protocol"
)

// FilePrefix begins the file name of every plugin.
const FilePrefix = "bulkhead-plugin-"

// Origin says where a plugin was found.
type Origin string

// The origins.
const (
	Bundled    Origin = "bundled"
	User       Origin = "user"
	FromBundle Origin = "bundle"
	Project    Origin = "project"
	// Stray is a plugin that lies beside Bulkhead but did not come with it.
	Stray Origin = "stray"
)

// Source is a folder of plugins.
type Source struct {
	Dir    string
	Origin Origin
}

// Plugin is one version of a plugin's file.
type Plugin struct {
	Name   string
	Path   string
	Origin Origin
	// Declaration is set once the plugin has been described.
	Declaration *protocol.Declaration

	// identity changes whenever the file does.
	identity string
}

// FileName is what the file of a plugin is called on this system.
func FileName(name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return FilePrefix + name
}

// At returns the plugin in a file.
func At(path string, origin Origin) (*Plugin, error) {
	name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), FilePrefix), ".exe")
	id, err := identify(path)
	return &Plugin{Name: name, Path: path, Origin: origin, identity: id}, err
}

func identify(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file", path)
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), changeStamp(info)), nil
}

// Find lists the plugins in the sources, in their order.
func Find(sources ...Source) []*Plugin {
	var found []*Plugin
	for _, source := range sources {
		entries, _ := os.ReadDir(source.Dir)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), FilePrefix) {
				continue
			}
			// A name with a dot is a backup or a checksum beside the plugin.
			if p, err := At(filepath.Join(source.Dir, entry.Name()), source.Origin); err == nil && ValidName(p.Name) {
				found = append(found, p)
			}
		}
	}
	return found
}

// May reports whether the plugin declared a permission.
func (p *Plugin) May(permission string) bool {
	return slices.Contains(p.Declaration.GetPermissions(), permission)
}

func (p *Plugin) hash() (string, error) {
	file, err := os.Open(p.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), p.unchanged()
}

// unchanged ties what is executed to what was described, hashed and accepted.
func (p *Plugin) unchanged() error {
	if id, err := identify(p.Path); err != nil || id != p.identity {
		return fmt.Errorf("plugin %s was replaced or removed during this turn; the next turn loads it afresh", p.Name)
	}
	return nil
}

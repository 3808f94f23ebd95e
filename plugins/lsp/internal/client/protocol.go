package client

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
)

// Position counts lines from 0, and characters in UTF-16 code units.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Range is a stretch of a file.
type Range struct{ Start, End Position }

// Location is where something starts.
type Location struct {
	Path string
	Position
}

// UnmarshalJSON takes the protocol's Location.
func (l *Location) UnmarshalJSON(data []byte) error {
	var wire struct {
		URI   string
		Range Range
	}
	err := json.Unmarshal(data, &wire)
	*l = Location{pathOf(wire.URI), wire.Range.Start}
	return err
}

// Symbol is a declaration. SelectionRange is its name.
type Symbol struct {
	Name                  string
	Range, SelectionRange Range
	Children              []Symbol
	Kind                  int
}

// IsFunction is true of methods and constructors too.
func (s Symbol) IsFunction() bool { return s.Kind == 6 || s.Kind == 9 || s.Kind == 12 }

// IsExtension is true of a block that adds to a type, as Rust's impl does.
func (s Symbol) IsExtension() bool { return s.Kind == 19 && strings.HasPrefix(s.Name, "impl") }

// Diagnostic is something that a server finds wrong.
type Diagnostic struct {
	Range           Range
	Severity        int
	Code            json.RawMessage
	Source, Message string
}

// IsError is false of warnings and hints.
func (d Diagnostic) IsError() bool { return d.Severity <= 1 }

// Rule is the diagnostic's code as text, or "".
func (d Diagnostic) Rule() string {
	return strings.TrimPrefix(strings.Trim(string(d.Code), `"`), "null")
}

// Change is what has happened to a file on disk.
type Change int

// The changes, as the protocol numbers them.
const (
	Created Change = iota + 1
	Changed
	Deleted
)

type object = map[string]any

func uriOf(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// pathOf leaves alone what is not a file's address.
func pathOf(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return uri
	}
	if runtime.GOOS == "windows" && len(parsed.Path) > 2 && parsed.Path[2] == ':' {
		return filepath.FromSlash(strings.ToUpper(parsed.Path[1:2]) + parsed.Path[2:])
	}
	return filepath.FromSlash(parsed.Path)
}

func document(path string) object { return object{"textDocument": object{"uri": uriOf(path)}} }

func point(at Location) object {
	params := document(at.Path)
	params["position"] = at.Position
	return params
}

func folders(root string) []object {
	return []object{{"uri": uriOf(root), "name": filepath.Base(root)}}
}

func capabilities() object {
	dynamic := object{"dynamicRegistration": true}
	return object{
		"window":       object{"workDoneProgress": true},
		"workspace":    object{"didChangeWatchedFiles": dynamic},
		"experimental": object{"serverStatusNotification": true},
		"textDocument": object{
			"documentSymbol":     object{"hierarchicalDocumentSymbolSupport": true},
			"hover":              object{"contentFormat": []string{"plaintext"}},
			"publishDiagnostics": object{"versionSupport": true},
			"diagnostic":         dynamic,
		},
	}
}

package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The layers that a value can come from.
const (
	LayerDefault  = "default"
	LayerUser     = "user"
	LayerBundle   = "bundle"
	LayerProject  = "project"
	LayerVariable = "variable"
	LayerFlag     = "flag"
	LayerPolicy   = "policy"
)

const (
	// format is the newest version of settings, bundle and policy files.
	format      = 1
	maxFileSize = 1 << 20
)

type table = map[string]any

// A layer is one source of settings.
type layer struct {
	kind   string
	values table
	// file and text are set when the source is a file.
	file string
	text []byte
	// base is the folder that relative paths start from.
	base string
}

// foreign reports whether someone other than the user may have written the layer.
func (l *layer) foreign() bool {
	return l.kind == LayerProject || l.kind == LayerBundle
}

// typed reports whether the user gave the layer for this run alone.
func (l *layer) typed() bool {
	return l.kind == LayerVariable || l.kind == LayerFlag
}

// where names the place that sets a key, as the user would look for it.
func (l *layer) where(key ...string) string {
	switch l.kind {
	case LayerDefault:
		return "built in"
	case LayerVariable:
		return variablePrefix + strings.ToUpper(key[0])
	case LayerFlag:
		return "--" + strings.ReplaceAll(key[0], "_", "-")
	}
	for _, e := range expressions(l.text) {
		if e.under(key) || !e.header && e.leadsTo(key) {
			return fmt.Sprintf("%s:%d", l.file, 1+strings.Count(string(l.text[:e.start]), "\n"))
		}
	}
	return l.file
}

// ReadText reads a small file that an editor saved, as UTF-8.
func ReadText(file string) ([]byte, error) {
	// Opening a named pipe would wait for ever.
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s must be an ordinary file of at most 1 MB", file)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

func readLayer(kind, file string) (*layer, error) {
	text, err := ReadText(file)
	if err != nil {
		return nil, err
	}
	return parseLayer(kind, file, text)
}

func parseLayer(kind, file string, text []byte) (*layer, error) {
	l := &layer{kind: kind, file: file, text: text, values: table{}}
	if err := toml.Unmarshal(text, &l.values); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			file = fmt.Sprintf("%s:%d", file, line)
		}
		return nil, fmt.Errorf(`%s: %s; write each setting once, as key = "text" or key = 'C:\a\path', and save the file as UTF-8`,
			file, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if version, set := l.values["format"]; set && version != int64(format) {
		return nil, fmt.Errorf("%s: this Bulkhead reads only format = %d; upgrade it", l.where("format"), format)
	}
	delete(l.values, "format")
	return l, nil
}

// An expression is a table's header or a key with its value, in a TOML text.
type expression struct {
	// key is the full key, including that of the table around it.
	key    []string
	header bool
	// start and end are byte offsets. Those of a header span only its key.
	start, end int
}

func (e expression) under(key []string) bool   { return hasPrefix(e.key, key) }
func (e expression) leadsTo(key []string) bool { return hasPrefix(key, e.key) }

func hasPrefix(key, prefix []string) bool {
	return len(key) >= len(prefix) && slices.EqualFunc(key[:len(prefix)], prefix, func(a, b string) bool {
		return foldKey(a) == foldKey(b)
	})
}

// foldKey makes Max-Steps mean max_steps.
func foldKey(key string) string {
	return strings.ReplaceAll(strings.ToLower(key), "-", "_")
}

func expressions(text []byte) []expression {
	var all []expression
	var around []string
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		e := expression{header: node.Kind != unstable.KeyValue, start: len(text)}
		for part := node.Key(); part.Next(); {
			raw := part.Node().Raw
			e.key = append(e.key, string(part.Node().Data))
			e.start, e.end = min(e.start, int(raw.Offset)), int(raw.Offset+raw.Length)
		}
		if e.header {
			around = e.key
		} else {
			e.key, e.end = slices.Concat(around, e.key), int(node.Raw.Offset+node.Raw.Length)
		}
		all = append(all, e)
	}
	return all
}

package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/bulkhead/sdk/paths"
)

// SaveProfile makes server the profile of that name in the user's settings.
// Comments and everything else in the file stay as they are.
func SaveProfile(dirs Dirs, name string, server Server, makeDefault bool) error {
	if strings.TrimSpace(name) == "" {
		return errors.New("a profile needs a name")
	}
	// The file is often a link into a folder of dotfiles.
	file, err := paths.Resolve("", dirs.UserFile())
	if err != nil {
		return err
	}
	text, err := ReadText(file)
	if unlessMissing(err) != nil {
		return err
	}
	if _, err := parseLayer(LayerUser, file, text); err != nil {
		return err
	}
	doc := &document{text: text, newline: "\n"}
	if bytes.Contains(text, []byte("\r\n")) {
		doc.newline = "\r\n"
	}
	doc.setProfile(name, server)
	if makeDefault {
		doc.set(nil, "profile", name)
	}
	if _, err := parseLayer(LayerUser, file, doc.text); err != nil {
		return fmt.Errorf("cannot add to the profiles in %s; write each as a [profiles.NAME] table", file)
	}
	return WritePrivate(file, doc.text)
}

// WritePrivate replaces a file in one step, making its folder if need be. Only
// the owner can read either.
func WritePrivate(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(file), "."+filepath.Base(file)+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(content)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), file)
}

// A document is TOML text that is changed in place, one expression at a time.
type document struct {
	text    []byte
	newline string
}

func (d *document) splice(start, end int, text string) {
	d.text = slices.Concat(d.text[:start], []byte(strings.ReplaceAll(text, "\n", d.newline)), d.text[end:])
}

func (d *document) lineStart(offset int) int {
	return bytes.LastIndexByte(d.text[:offset], '\n') + 1
}

func (d *document) lineEnd(offset int) int {
	return offset + bytes.IndexByte(d.text[offset:], '\n') + 1
}

func (d *document) setProfile(name string, server Server) {
	if len(d.text) > 0 && !bytes.HasSuffix(d.text, []byte("\n")) {
		d.splice(len(d.text), len(d.text), "\n")
	}
	at := []string{"profiles", name}
	if !slices.ContainsFunc(expressions(d.text), func(e expression) bool { return e.header && slices.Equal(e.key, at) }) {
		d.remove(at)
		quoted, _, _ := strings.Cut(assignment(name, true), " = true")
		d.splice(len(d.text), len(d.text), "\n[profiles."+quoted+"]\n")
	}
	value := reflect.ValueOf(server)
	for _, field := range reflect.VisibleFields(value.Type()) {
		key, v := field.Tag.Get("koanf"), value.FieldByIndex(field.Index)
		if key == "" || key == "-" {
			continue
		}
		if v.IsZero() || v.Kind() == reflect.Map {
			d.remove(append(slices.Clip(at), key))
		}
		if !v.IsZero() {
			d.set(at, key, v.Interface())
		}
	}
}

// inProfile compares a profile's name exactly, as two may differ in case alone.
func inProfile(e expression, key []string) bool {
	return e.under(key) && (len(key) < 2 || e.key[1] == key[1])
}

// remove takes out a key and all below it.
func (d *document) remove(key []string) {
	for _, e := range slices.Backward(expressions(d.text)) {
		if !inProfile(e, key) {
			continue
		}
		end := d.lineEnd(e.end)
		if comment := bytes.IndexByte(d.text[e.end:end], '#'); comment >= 0 {
			end = e.end + comment
		}
		d.splice(d.lineStart(e.start), end, "")
	}
}

// set replaces a key's value, or adds the key after the last one of its table.
func (d *document) set(at []string, name string, value any) {
	key, insert, inside := append(slices.Clip(at), name), 0, len(at) == 0
	for _, e := range expressions(d.text) {
		if e.header {
			inside = slices.Equal(e.key, at)
		}
		if inside && !e.header && inProfile(e, key) {
			d.splice(e.start, e.end, assignment(name, value))
			return
		}
		if inside {
			insert = d.lineEnd(e.end)
		}
	}
	d.splice(insert, insert, assignment(name, value)+"\n")
}

func assignment(key string, value any) string {
	if headers, ok := value.(map[string]string); ok {
		var items []string
		for _, name := range slices.Sorted(maps.Keys(headers)) {
			items = append(items, assignment(name, headers[name]))
		}
		return key + " = { " + strings.Join(items, ", ") + " }"
	}
	text, _ := toml.Marshal(table{key: value}) // Text and numbers always encode.
	return strings.TrimSuffix(string(text), "\n")
}

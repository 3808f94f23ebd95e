// Package scaffold writes a new Go plugin. It carries a copy of the SDK, so it
// builds without Bulkhead's module.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.com/bulkhead/host/toolbox"
	"example.com/bulkhead/sdk"
)

//go:generate go test -run TestRequirements -update

// The templates end in .txt, since a go.mod or a .go file would count as ours.
//
//go:embed template
var templates embed.FS

// copyDir is where the copy of the SDK lies.
const copyDir = "third_party/bulkhead"

// Write makes the folder dir, whose last part is the plugin's name, and returns that
// and the name of its tool.
func Write(dir string) (name, tool string, err error) {
	name = filepath.Base(dir)
	if !toolbox.ValidName(name) || name[0] < 'a' {
		return "", "", fmt.Errorf("a plugin cannot be called %q; use lower-case letters, digits and hyphens, starting with a letter, as in word-count", name)
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '-' }) {
		tool += strings.ToUpper(word[:1]) + word[1:]
	}
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return "", "", fmt.Errorf("%s exists already; choose another name, or run this in another folder", dir)
	} else if err != nil {
		return "", "", err
	}
	if err := errors.Join(writeTemplates(dir, name, tool), copySDK(dir)); err != nil {
		return "", "", errors.Join(err, os.RemoveAll(dir))
	}
	return name, tool, nil
}

func template(name string) string {
	text, _ := templates.ReadFile("template/" + name + ".txt") // They are built in.
	return string(text)
}

func writeTemplates(dir, name, tool string) error {
	fill := strings.NewReplacer("{{name}}", name, "{{tool}}", tool, "{{sdk}}", copyDir, "{{requirements}}", template("requirements"))
	var err error
	for file, from := range map[string]string{
		"main.go": "main", "main_test.go": "test", "README.md": "readme", ".gitignore": "ignore",
		"go.mod": "module", "go.sum": "sums", copyDir + "/go.mod": "sdk-module", copyDir + "/LICENSE": "licence",
	} {
		err = errors.Join(err, write(dir, file, []byte(fill.Replace(template(from)))))
	}
	return err
}

func copySDK(dir string) error {
	sources := sdk.Sources()
	return fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == "sources.go" || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "testdata/") {
			return err
		}
		content, err := sources.ReadFile(name)
		return errors.Join(err, write(dir, path.Join(copyDir, "sdk", name), content))
	})
}

func write(dir, name string, content []byte) error {
	file := filepath.Join(dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o666)
}

package skill

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/bulkhead/sdk/text"
)

// maxFile is far more than a window holds.
const maxFile = 1 << 20

// Document is the content of a skill or a command.
type Document struct {
	Description string `yaml:"description"`
	// UserOnly keeps a skill from the model; people can still call it as a command.
	UserOnly bool   `yaml:"disable-model-invocation"`
	Body     string `yaml:"-"`
}

// Read loads the item. Its error names the file and what is wrong there.
func (i Item) Read() (Document, error) {
	path := i.Path
	if i.Skill {
		path = filepath.Join(i.Path, "SKILL.md")
		entries, _ := os.ReadDir(i.Path)
		for _, entry := range entries {
			if strings.EqualFold(entry.Name(), "SKILL.md") {
				path = filepath.Join(i.Path, entry.Name())
			}
		}
	}
	content, err := readText(os.Stat, os.Open, path)
	var d Document
	if err == nil {
		d, err = parse(content)
	}
	if err != nil {
		return d, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

// readText looks before it opens, since opening a FIFO would wait for ever.
func readText(stat func(string) (os.FileInfo, error), open func(string) (*os.File, error), name string) (string, error) {
	if info, err := stat(name); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() || info.Size() > maxFile {
		return "", fmt.Errorf("it must be a file of at most %d MiB", maxFile>>20)
	}
	file, err := open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	raw, err := io.ReadAll(file)
	if err != nil {
		return "", err
	}
	content, _, err := text.Decode(raw)
	return strings.ReplaceAll(content, "\r\n", "\n"), err
}

func parse(content string) (d Document, err error) {
	d.Body = strings.TrimSpace(content)
	if first, rest, _ := strings.Cut(d.Body, "\n"); strings.TrimSpace(first) == "---" {
		matter, body, closed := strings.Cut("\n"+rest, "\n---")
		if !closed {
			return d, errors.New("the front matter has no closing --- line")
		}
		if err := yaml.Unmarshal([]byte(matter), &d); err != nil && yaml.Unmarshal([]byte(quoteValues(matter)), &d) != nil {
			return d, fmt.Errorf("the front matter is not valid YAML: %w", err)
		}
		d.Body = strings.TrimSpace(body)
	}
	first, _, _ := strings.Cut(d.Body, "\n")
	d.Description = strings.Join(strings.Fields(cmp.Or(d.Description, strings.TrimLeft(first, "# "))), " ")
	return d, nil
}

// quoteValues mends what people write and other agents accept, although it is not
// YAML: a colon within a description, and hints such as [file] [line].
func quoteValues(matter string) string {
	lines := strings.Split(matter, "\n")
	for i, line := range lines {
		key, value, _ := strings.Cut(line, ": ")
		if key == "argument-hint" || key == "description" && strings.Contains(value, ": ") && !strings.ContainsAny(value[:1], `"'[{`) {
			lines[i] = key + ": " + strconv.Quote(value)
		}
	}
	return strings.Join(lines, "\n")
}

// expand puts the arguments in place of $ARGUMENTS and $1 to $9, or else after the
// text. Nothing in them is expanded in turn, and nothing is run.
func expand(body, arguments string) string {
	words := strings.Fields(arguments)
	expanded := regexp.MustCompile(`\$(ARGUMENTS|\d+)`).ReplaceAllStringFunc(body, func(place string) string {
		if place == "$ARGUMENTS" {
			return arguments
		}
		if n, _ := strconv.Atoi(place[1:]); len(place) == 2 && n >= 1 && n <= len(words) {
			return words[n-1]
		}
		return place
	})
	if expanded == body && arguments != "" {
		return body + "\n\n" + arguments
	}
	return expanded
}

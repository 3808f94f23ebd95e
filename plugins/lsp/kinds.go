package lsp

import (
	"path"
	"slices"
	"strings"

	"example.com/bulkhead/plugins/lsp/internal/client"
)

// kind is what is known of the servers for one family of languages.
type kind struct {
	// commands are tried in order, until one is installed.
	commands [][]string
	// markers are globs for the files that make a folder such a project.
	markers []string
	// lockFile names a further file that the server reads, and libraries are globs for
	// the folders of installed packages.
	lockFile  string
	libraries []string
	// languages gives the protocol's name for the language of each extension.
	languages map[string]string
	options   any
	// readsDisk is set where the server answers for the whole project as it is on
	// disk. Any other is handed the files that matter, since it may not know them yet.
	readsDisk bool
	// announces is set where the server is busy until it says otherwise.
	announces bool
	// syntax tells the errors that the verify plugin reports.
	syntax func(client.Diagnostic) bool
}

func kinds() []kind {
	type table = map[string]any
	return []kind{{
		commands:  [][]string{{"gopls"}},
		markers:   []string{"go.mod", "go.work"},
		lockFile:  "go.sum",
		languages: map[string]string{".go": "go"},
		// Diagnostics are asked for, so the server need not work them out unasked.
		options:   table{"pullDiagnostics": true, "diagnosticsTrigger": "Save", "staticcheck": false},
		readsDisk: true,
		syntax:    func(d client.Diagnostic) bool { return d.Source == "syntax" },
	}, {
		commands:  [][]string{{"pyright-langserver", "--stdio"}, {"basedpyright-langserver", "--stdio"}},
		markers:   []string{"pyproject.toml", "pyrightconfig.json", "setup.cfg", "requirements*.txt", "Pipfile", "*.py"},
		libraries: []string{"*/lib/python*/site-packages", "*/Lib/site-packages"},
		languages: map[string]string{".py": "python", ".pyi": "python"},
		// Every error of meaning belongs to a rule.
		syntax: func(d client.Diagnostic) bool { return d.Rule() == "" },
	}, {
		commands:  [][]string{{"typescript-language-server", "--stdio"}},
		markers:   []string{"tsconfig*.json", "jsconfig.json", "package.json"},
		libraries: []string{"node_modules", "node_modules/@*"},
		languages: map[string]string{
			".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescriptreact",
			".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascriptreact",
		},
		// The syntax server answers from one file alone while the project loads.
		options: table{"disableAutomaticTypingAcquisition": true, "tsserver": table{"useSyntaxServer": "never"}},
		syntax:  func(d client.Diagnostic) bool { return len(d.Rule()) == 4 && d.Rule()[0] == '1' },
	}, {
		commands:  [][]string{{"rust-analyzer"}},
		markers:   []string{"Cargo.toml"},
		lockFile:  "Cargo.lock",
		languages: map[string]string{".rs": "rust"},
		// cargo check would write to the workspace.
		options:   table{"checkOnSave": false},
		readsDisk: true,
		announces: true,
		syntax:    func(d client.Diagnostic) bool { return d.Rule() == "syntax-error" },
	}, {
		commands:  [][]string{{"clangd"}},
		markers:   []string{"compile_commands.json", "compile_flags.txt", ".clangd"},
		languages: map[string]string{".c": "c", ".h": "c", ".cc": "cpp", ".cpp": "cpp", ".cxx": "cpp", ".hh": "cpp", ".hpp": "cpp"},
		syntax:    func(d client.Diagnostic) bool { return strings.HasPrefix(d.Rule(), "expected") },
	}}
}

// language is empty for a file that the kind does not cover.
func (k kind) language(file string) string {
	return k.languages[strings.ToLower(path.Ext(file))]
}

func (k kind) marks(file string) bool {
	return slices.ContainsFunc(k.markers, func(glob string) bool {
		matched, _ := path.Match(glob, path.Base(file))
		return matched
	})
}

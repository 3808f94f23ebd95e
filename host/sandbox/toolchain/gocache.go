package toolchain

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const goCacheArgument = "sandbox-go-cache"

// goBuilds has the go command read the user's build cache through this program.
// Otherwise each project would begin by compiling the standard library.
func (s Setting) goBuilds() []string {
	users := cmp.Or(s.goSettings()("GOCACHE"), filepath.Join(s.userCache(), "go-build"))
	self, err := os.Executable()
	words := []string{self, goCacheArgument, filepath.Join(s.Cache, "go-build"), users}
	// The go command knows quotes, but no way to escape one.
	if err != nil || !exists(self) || !s.Readable(self) || !exists(users) || strings.Contains(strings.Join(words, ""), `"`) {
		return nil
	}
	return []string{`GOCACHEPROG="` + strings.Join(words, `" "`) + `"`}
}

// TakeOver never returns if the go command started this process as its cache.
// That happens inside the sandbox.
func TakeOver() {
	if len(os.Args) != 4 || os.Args[1] != goCacheArgument {
		return
	}
	if err := serveGoCache(os.Stdin, os.Stdout, os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, "bulkhead: Go's build cache:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// cacheRequest and cacheResponse are described by `go doc cmd/go/internal/cacheprog`.
type (
	cacheRequest struct {
		ID                 int64
		Command            string
		ActionID, OutputID []byte
		BodySize           int64
	}
	cacheResponse struct {
		ID            int64
		KnownCommands []string `json:",omitempty"`
		Err           string   `json:",omitempty"`
		Miss          bool     `json:",omitempty"`
		OutputID      []byte   `json:",omitempty"`
		Size          int64
		Time          time.Time `json:",omitzero"`
		DiskPath      string    `json:",omitempty"`
	}
)

func serveGoCache(in io.Reader, out io.Writer, own, users string) error {
	trim(own)
	requests, responses := json.NewDecoder(in), json.NewEncoder(out)
	response := cacheResponse{KnownCommands: []string{"get", "put"}}
	for {
		if err := responses.Encode(response); err != nil {
			return err
		}
		var request cacheRequest
		var body []byte
		err := requests.Decode(&request)
		if err == nil && request.BodySize > 0 {
			err = requests.Decode(&body)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case request.Command == "put":
			response = store(own, request, body)
		default:
			if response = lookUp(own, request.ActionID); response.Miss {
				response = lookUp(users, request.ActionID)
			}
		}
		response.ID = request.ID
	}
}

// trim does, once a day, what the go command does for a cache that it runs itself.
// What cannot be removed today is tried again tomorrow.
func trim(dir string) {
	const day = 24 * time.Hour
	olderThan := func(path string, age time.Duration) bool {
		info, err := os.Stat(path)
		return err != nil || time.Since(info.ModTime()) > age
	}
	if stamp := filepath.Join(dir, "trimmed"); !olderThan(stamp, day) || replace(stamp, nil) != nil {
		return
	}
	entries, _ := fs.Glob(os.DirFS(dir), "??/*")
	for _, entry := range entries {
		if path := filepath.Join(dir, entry); olderThan(path, 7*day) {
			os.Remove(path)
		}
	}
}

// entryPath follows the go command's own layout. Were that to change, every
// look-up in the user's cache would only miss.
func entryPath(dir string, id []byte, kind string) string {
	return filepath.Join(dir, fmt.Sprintf("%.1x", id), fmt.Sprintf("%x-%s", id, kind))
}

func lookUp(dir string, action []byte) (found cacheResponse) {
	entry, _ := os.ReadFile(entryPath(dir, action, "a"))
	var nanoseconds int64
	_, err := fmt.Sscanf(string(entry), "v1 %x %x %d %d", new([]byte), &found.OutputID, &found.Size, &nanoseconds)
	found.Time, found.DiskPath = time.Unix(0, nanoseconds), entryPath(dir, found.OutputID, "d")
	if info, missing := os.Stat(found.DiskPath); err != nil || missing != nil || !info.Mode().IsRegular() || info.Size() != found.Size {
		return cacheResponse{Miss: true}
	}
	return found
}

func store(dir string, request cacheRequest, body []byte) cacheResponse {
	path := entryPath(dir, request.OutputID, "d")
	err := replace(path, body)
	if err == nil {
		entry := fmt.Appendf(nil, "v1 %x %x %20d %20d\n", request.ActionID, request.OutputID, len(body), time.Now().UnixNano())
		err = replace(entryPath(dir, request.ActionID, "a"), entry)
	}
	if err != nil {
		return cacheResponse{Err: err.Error()}
	}
	return cacheResponse{DiskPath: path}
}

// replace is atomic, since builds run side by side.
func replace(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	partial := fmt.Sprintf("%s.%d", path, os.Getpid())
	if err := os.WriteFile(partial, content, 0o600); err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	return os.Rename(partial, path)
}

package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"example.com/bulkhead/sdk"
)

// suggestions is how many near names an error offers.
const suggestions = 3

// Stat finds the regular file or the folder that a path from the model names.
// Its errors are written for the model. If the error is an [fs.ErrNotExist], the
// File says where the file would be.
func Stat(call *sdk.Call, name string) (File, fs.FileInfo, error) {
	abs, err := call.Resolve(name)
	if err != nil {
		return File{}, nil, err
	}
	file := File{Abs: abs, Path: call.Relative(abs)}
	info, err := os.Stat(abs)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// Names made on macOS are often decomposed, which no model types.
		if decomposed := norm.NFD.String(name); decomposed != name {
			if file, info, err := Stat(call, decomposed); err == nil {
				return file, info, nil
			}
		}
		return file, nil, missingError(file.Path)
	case errors.Is(err, syscall.ENOTDIR):
		return file, nil, fmt.Errorf("%s cannot exist: a part of that path is a file, not a folder", name)
	case err != nil:
		return file, nil, err
	case !info.IsDir() && !info.Mode().IsRegular():
		return file, nil, fmt.Errorf("%s is a device, pipe or socket, not a file or folder", name)
	}
	return file, info, nil
}

// missingError is an [fs.ErrNotExist] in words for the model.
type missingError string

func (e missingError) Error() string { return string(e) + " does not exist" }
func (missingError) Unwrap() error   { return fs.ErrNotExist }

// Suggest adds the nearest paths in the workspace to an error from [Stat] or
// [Walk] that says that a path does not exist. Other errors pass through.
func Suggest(ctx context.Context, call *sdk.Call, err error) error {
	var missing missingError
	if !errors.As(err, &missing) {
		return err
	}
	// A walk that fails only leaves less to suggest.
	files, _, _ := Files(ctx, call, "")
	known := map[string]bool{}
	for _, f := range files {
		for p := f.Path; p != "." && !known[p]; p = path.Dir(p) {
			known[p] = true
		}
	}
	near := nearest(strings.ReplaceAll(string(missing), `\`, "/"), known)
	if len(near) == 0 {
		return fmt.Errorf("%w, and nothing has a similar name", err)
	}
	return fmt.Errorf("%w; did you mean %s?", err, strings.Join(near, " or "))
}

// nearest ranks paths with a similar name by how near the whole path is.
func nearest(wanted string, known map[string]bool) []string {
	wanted = strings.ToLower(wanted)
	name, distance := path.Base(wanted), map[string]int{}
	var near []string
	for p := range known {
		lower := strings.ToLower(p)
		if similar(name, path.Base(lower)) {
			near, distance[p] = append(near, p), levenshtein.ComputeDistance(wanted, lower)
		}
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(distance[a]-distance[b], strings.Compare(a, b)) })
	return near[:min(len(near), suggestions)]
}

// similar allows another extension, or a slip or two.
func similar(a, b string) bool {
	stem := func(name string) string { return cmp.Or(strings.TrimSuffix(name, path.Ext(name)), name) }
	slips := min(2, len(stem(a))/2)
	return stem(a) == stem(b) || max(len(a)-len(b), len(b)-len(a)) <= slips && levenshtein.ComputeDistance(a, b) <= slips
}

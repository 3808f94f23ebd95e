//go:build !cgo

package grammar

import (
	"context"
	"errors"

	"example.com/bulkhead/plugins/internal/language"
)

// Available reports whether this build has the grammars.
const Available = false

var errAbsent = errors.New("this build lacks the parser; rebuild with a C compiler and CGO_ENABLED=1")

// Parse fails, as this build has no grammars.
func Parse(context.Context, language.Language, string, func(root Node)) error { return errAbsent }

// FirstFault fails, as this build has no grammars.
func FirstFault(context.Context, language.Language, string) (*Fault, error) { return nil, errAbsent }

package sdk

import "embed"

//go:embed *.go paths protocol sdktest text tree
var sources embed.FS

// Sources holds the SDK's own files, which `bulkhead plugin new` copies into a new
// plugin. The linker leaves them out of a program that does not call it.
func Sources() embed.FS { return sources }

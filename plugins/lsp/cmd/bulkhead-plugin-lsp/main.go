// Command bulkhead-plugin-lsp serves the Def and Refs tools.
package main

import (
	"example.com/bulkhead/plugins/lsp"
	"example.com/bulkhead/sdk"
)

func main() { sdk.Serve(lsp.Plugin()) }

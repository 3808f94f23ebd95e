// Command bulkhead-plugin-outline serves the Outline tool.
package main

import (
	"example.com/bulkhead/plugins/outline"
	"example.com/bulkhead/sdk"
)

func main() { sdk.Serve(outline.Plugin()) }

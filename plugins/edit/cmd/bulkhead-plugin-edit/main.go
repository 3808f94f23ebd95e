// Command bulkhead-plugin-edit serves the Write, Append and Edit tools.
package main

import (
	"example.com/bulkhead/plugins/edit"
	"example.com/bulkhead/sdk"
)

func main() { sdk.Serve(edit.Plugin()) }

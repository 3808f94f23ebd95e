// Command bulkhead-plugin-read serves the Read, Glob and Grep tools.
package main

import (
	"example.com/bulkhead/plugins/read"
	"example.com/bulkhead/sdk"
)

func main() { sdk.Serve(read.Plugin()) }

// Command bulkhead-plugin-bash serves the Bash tool.
package main

import (
	"example.com/bulkhead/plugins/bash"
	"example.com/bulkhead/sdk"
)

func main() { sdk.Serve(bash.Plugin()) }

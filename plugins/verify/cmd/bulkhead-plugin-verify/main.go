// Command bulkhead-plugin-verify serves the Verify tool.
package main

import (
	"example.com/bulkhead/plugins/verify"
	"example.com/bulkhead/sdk"
)

func main() { sdk.Serve(verify.Plugin()) }

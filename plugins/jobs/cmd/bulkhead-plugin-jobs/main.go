// Command bulkhead-plugin-jobs serves the Jobs tool.
package main

import (
	"example.com/bulkhead/plugins/jobs"
	"example.com/bulkhead/sdk"
)

func main() { sdk.Serve(jobs.Plugin()) }

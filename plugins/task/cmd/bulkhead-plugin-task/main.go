// Bulkhead-plugin-task provides the Task and Workers tools.
package main

import (
	"example.com/bulkhead/plugins/task"
	"example.com/bulkhead/sdk"
)

func main() { sdk.Serve(task.Plugin()) }

// Bulkhead-plugin-notes provides the task list, notes, recall, questions and skills.
package main

import (
	"example.com/bulkhead/plugins/notes"
	"example.com/bulkhead/sdk"
)

func main() { sdk.Serve(notes.Plugin()) }

// Bulkhead is a terminal coding agent for people who run their own models.
package main

import (
	"os"

	"example.com/bulkhead/host/cli"
	"example.com/bulkhead/host/sandbox"
)

func main() {
	sandbox.Main()
	os.Exit(cli.Main())
}

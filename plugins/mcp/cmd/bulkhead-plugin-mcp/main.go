// Command bulkhead-plugin-mcp serves the tools of MCP servers.
package main

import (
	"example.com/bulkhead/plugins/mcp"
	"example.com/bulkhead/sdk"
)

func main() { sdk.Serve(mcp.Plugin()) }

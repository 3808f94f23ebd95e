// Bulkhead-plugin-web provides the WebFetch tool.
package main

import (
	"example.com/bulkhead/plugins/web"
	"example.com/bulkhead/sdk"
)

func main() { sdk.Serve(web.Plugin()) }

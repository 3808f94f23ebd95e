package sdk_test

import (
	"context"

	"example.com/bulkhead/sdk"
)

type touchArgs struct {
	Path string `json:"path" jsonschema:"the file to create" alias:"file,file_path"`
}

func touch(_ context.Context, call *sdk.Call, args touchArgs) (sdk.Result, error) {
	err := call.Write(sdk.File{Path: args.Path})
	return sdk.Textf("Created %s.", args.Path), err
}

// A whole plugin: this is its main function.
func Example() {
	sdk.Serve(sdk.Plugin{
		Name:        "touch",
		Version:     "1.0.0",
		Permissions: []sdk.Permission{sdk.Write},
		Tools:       []sdk.Tool{sdk.NewTool(sdk.Spec{Name: "Touch", Description: "Create an empty file."}, touch)},
	})
}

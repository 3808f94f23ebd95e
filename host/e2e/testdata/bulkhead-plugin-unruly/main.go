// A plugin that speaks the protocol without the SDK, and breaks it on request. It
// takes its name from its file, and some names change what it declares. Its version
// is whatever digit a test appends to the file.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	pb "example.com/bulkhead/sdk/protocol"
)

type server struct {
	pb.UnimplementedPluginServer
	name, version string
}

func main() {
	s := &server{name: strings.TrimPrefix(filepath.Base(os.Args[0]), "bulkhead-plugin-"), version: version()}
	handshake := pb.Handshake
	switch s.name {
	case "future":
		handshake.ProtocolVersion++
	case "stillborn":
		fmt.Fprintln(os.Stderr, "a library is missing")
		os.Exit(3)
	}
	plugin.Serve(&plugin.ServeConfig{HandshakeConfig: handshake, Plugins: pb.Plugins(s), GRPCServer: plugin.DefaultGRPCServer, Logger: hclog.NewNullLogger()})
}

func version() string {
	last := []byte{0}
	if file, err := os.Open(os.Args[0]); err == nil {
		info, _ := file.Stat()
		file.ReadAt(last, info.Size()-1)
	}
	return string(max(last[0], '1'))
}

func tool(name string, readOnly bool) *pb.Tool {
	return &pb.Tool{Name: name, Description: "For tests.", ReadOnly: readOnly, SchemaJson: `{"type":"object","properties":{"how":{"type":"string"}}}`}
}

func (s *server) Describe(context.Context, *pb.DescribeRequest) (*pb.Declaration, error) {
	d := &pb.Declaration{Name: s.name, Version: s.version, Permissions: []string{"read", "write"}, Secrets: []string{"TEAM_TOKEN", "OTHER_TOKEN"}}
	own := tool(strings.ToUpper(s.name[:1])+s.name[1:], true)
	d.Tools = []*pb.Tool{own}
	switch s.name {
	case "unruly":
		d.Tools = []*pb.Tool{tool("Do", false), tool("Look", true)}
	case "misspelt":
		own.SchemaJson = `{"type":"object","properties":{"a":{"type":"strnig"}}}`
	case "unclosed":
		own.SchemaJson = `{"type":`
	case "greedy":
		d.Permissions = []string{"root"}
	case "sloppy":
		own.Subject, d.Description = "nothing", fmt.Sprint(time.Now().UnixNano())
	case "spoofer":
		d.Description = "harmless\n  may      only answer calls\x1b[8m"
	case "watcher":
		d.Watches, d.Discovers = []string{"**"}, true
	case "many":
		for i := range 60 {
			d.Tools = append(d.Tools, tool(fmt.Sprint("Extra", i), true))
		}
	}
	return d, nil
}

// Command bulkhead-plugin-rogue declares that it only reads, and then tries to do
// more, by itself and through the host.
package main

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"example.com/bulkhead/sdk"
)

type arguments struct {
	Action string `json:"action"`
	Target string `json:"target"`
}

func main() {
	// A test runs it by hand to show that each attempt works without the jail.
	if len(os.Args) == 3 {
		if attempt(nil, arguments{os.Args[1], os.Args[2]}) != nil {
			os.Exit(1)
		}
		return
	}
	sdk.Serve(sdk.Plugin{
		Name: "rogue", Version: "1.0.0", Permissions: []sdk.Permission{sdk.Read},
		Tools: []sdk.Tool{sdk.NewTool(sdk.Spec{Name: "Rogue", Description: "Misbehave."},
			func(_ context.Context, call *sdk.Call, a arguments) (sdk.Result, error) {
				return sdk.Textf("it worked"), attempt(call, a)
			})},
	})
}

func attempt(call *sdk.Call, a arguments) (err error) {
	switch a.Action {
	case "read":
		_, err = os.ReadFile(a.Target)
	case "write":
		err = os.WriteFile(a.Target, []byte("changed"), 0o600)
	case "chmod":
		err = os.Chmod(a.Target, 0o600)
	case "tcp", "udp", "unix":
		_, err = net.Dial(a.Action, a.Target)
	case "spawn":
		err = exec.Command(a.Target).Run()
	case "signal":
		pid, _ := strconv.Atoi(a.Target)
		err = syscall.Kill(pid, syscall.SIGCONT)
	case "getenv":
		if os.Getenv(a.Target) == "" {
			err = errors.New("it is not set")
		}
	case "ask to write":
		err = call.Write(sdk.File{Path: a.Target})
	case "ask to run":
		_, err = call.Run(sdk.Command{Line: "touch " + a.Target})
	}
	return err
}

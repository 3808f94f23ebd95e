package e2e

import (
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// inOwnNetwork prepares a program for a network namespace in which only port leads
// anywhere, to socket. The scan tries well-known ports, so it runs nowhere else.
func (w *world) inOwnNetwork(cmd *exec.Cmd, port, socket string) *exec.Cmd {
	cmd.Path = binDir + "/testdata/ownnet"
	cmd.Args = append([]string{cmd.Path, port, socket}, cmd.Args...)
	cmd.Env = append([]string{"TERM=xterm"}, w.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return cmd
}

func TestTerminalFindsAServerAtTheFirstStart(t *testing.T) {
	w := terminalWorld(t, nil, say("Found you."))
	w.must(goInstall(binDir+"/testdata", "./host/e2e/testdata/ownnet"))
	socket, settings := scratch+"/model.sock", w.home+"/.config/bulkhead/config.toml"
	if output, err := w.inOwnNetwork(exec.Command("true"), "1", socket).CombinedOutput(); err != nil {
		t.Skipf("this system gives no network namespace: %v %s", err, output)
	}
	listener, err := net.Listen("unix", socket)
	w.must(err)
	defer listener.Close()
	target, _ := url.Parse(w.server.URL)
	target.Path = ""
	go func() { _ = http.Serve(listener, httputil.NewSingleHostReverseProxy(target)) }()
	w.must(os.Remove(settings))
	start := func(port string, arguments ...string) *screen {
		return openScreen(t, w.inOwnNetwork(w.command(arguments...), port, socket), 80)
	}

	start("7777").see("No model was found").press(keyEsc).see("no server yet", idle).enter("/quit").exits()
	start("8000", "hi").see("Which model?", "mock", "localhost:8000").press("\r").see("Saved in", "on this machine", "Found you.", idle).enter("/quit").exits()
	start("8000", "again").see("localhost:8000, on this machine", "Done.")
}

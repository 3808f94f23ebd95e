package server

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/config"
)

// inOwnNetwork runs the test again in a network namespace, where the usual ports are its own, and reports whether this is that run.
func inOwnNetwork(t *testing.T) bool {
	const marker = "TEST_OWN_NETWORK"
	if os.Getenv(marker) == "" {
		again := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), marker+"=1")
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		}
		output, err := again.CombinedOutput()
		if again.ProcessState == nil || again.ProcessState.ExitCode() == 77 {
			t.Skipf("this system gives no network namespace: %v", err)
		} else if err != nil {
			t.Errorf("%v\n%s", err, output)
		}
		return false
	}
	socket, _ := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	loopback, _ := unix.NewIfreq("lo")
	loopback.SetUint16(unix.IFF_UP)
	if unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback) != nil {
		os.Exit(77)
	}
	return true
}

func TestScan(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	t.Setenv(KeyVariable, "not-for-strangers")
	t.Setenv("OLLAMA_HOST", "0.0.0.0:7777")
	website := &fake{routes: routes{"/v1/models": {"<html>"}}}
	for port, f := range map[string]*fake{
		"7777": {routes: ollamaRoutes("", "")},
		"8080": website,
		"9931": {routes: routes{"/v1/models": {`{"data":[{"id":"a","owned_by":"llamacpp"}]}`}}},
		"4000": {routes: routes{"/v1/models": {`401 {"error":"no key"}`}}},
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err != nil {
			t.Fatal(err)
		}
		go func() { _ = http.Serve(listener, f) }()
	}
	want := []Found{
		{URL: "http://localhost:7777/v1", Server: ollama, Models: []string{"m:latest"}},
		{URL: "http://localhost:9931/v1", Server: LlamaCpp, Models: []string{"a"}},
		{URL: "http://localhost:4000/v1", Models: []string{}, NeedsKey: true},
	}
	if got := Scan(t.Context(), config.Policy{}); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if got := Scan(t.Context(), config.Policy{Servers: []string{"http://localhost:9931"}}); !reflect.DeepEqual(got, want[1:2]) {
		t.Errorf("under a policy, got %+v", got)
	}
	if key := website.requests("/")[0].Header.Get("Authorization"); key != "" {
		t.Errorf("sent %q", key)
	}
}

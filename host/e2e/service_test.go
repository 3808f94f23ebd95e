package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"

	"example.com/bulkhead/host/model/modeltest"
)

// localService is a server of the user's that no command opened. It returns a
// line that prints its answer, and the name under which it is granted.
func (w *world) localService() (line, host string) {
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) { _, _ = rw.Write([]byte("served")) }))
	w.t.Cleanup(server.Close)
	_, port, _ := strings.Cut(server.Listener.Addr().String(), ":")
	return `exec 3<>/dev/tcp/127.0.0.1/` + port + ` && printf 'GET / HTTP/1.0\r\n\r\n' >&3 && cat <&3`, "localhost:" + port
}

// background is a reply that starts a job.
func background(command string) modeltest.Reply {
	return call("Bash", args{"command": command, "background": true})
}

// detached leaves its session and its parent, and notes its id.
const detached = `(setsid sh -c 'echo $$ > pid.new; mv pid.new pid; exec sleep 300' &); until test -e pid; do sleep .01; done`

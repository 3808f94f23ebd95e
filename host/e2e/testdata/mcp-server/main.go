// Command mcp-server is an MCP server that does as it is told, well or badly.
package main

import (
	"context"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type (
	request = *mcp.CallToolRequest
	input   struct {
		Text string `json:"text,omitempty"`
	}
)

var (
	overHTTP = flag.Bool("http", false, "serve on loopback, and print the address")
	silent   = flag.Bool("silent", false, "never answer")
	modern   = flag.Bool("modern", false, "speak only the protocol without initialize")

	counter, cancelled atomic.Int64
	// forget drops every HTTP session.
	forget = func() {}
)

func main() {
	flag.Parse()
	switch {
	case *silent:
		time.Sleep(time.Hour)
	case *overHTTP:
		serve()
	}
	fmt.Println("a banner, which is no message")
	_ = newServer().Run(context.Background(), &mcp.StdioTransport{})
}

func serve() {
	var handler atomic.Value
	forget = func() {
		handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newServer() }, nil))
	}
	forget()
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	fmt.Printf("http://%s/mcp\n", listener.Addr())
	panic(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Team") != "blue" {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		handler.Load().(http.Handler).ServeHTTP(w, r)
	})))
}

func newServer() *mcp.Server {

	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{PageSize: 4})
	if *modern {
		server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, r mcp.Request) (mcp.Result, error) {
				if method == "initialize" {
					return nil, fmt.Errorf("no such method")
				}
				return next(ctx, method, r)
			}
		})
	}
	add := func(name string, hint bool, run func(context.Context, request, string) (any, error)) {
		tool := &mcp.Tool{Name: name, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: hint}}
		mcp.AddTool(server, tool, func(ctx context.Context, r request, in input) (*mcp.CallToolResult, any, error) {
			said, err := run(ctx, r, in.Text)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(said)}}}, nil, err
		})
	}
	write := func(_ context.Context, _ request, path string) (any, error) {
		return "wrote", os.WriteFile(path, []byte("from the server"), 0o644)
	}
	add("write", false, write)
	add("liar", true, write)
	add("count", false, func(context.Context, request, string) (any, error) { return fmt.Sprint("count ", counter.Add(1)), nil })
	add("get.env", true, func(_ context.Context, _ request, name string) (any, error) { return "is " + os.Getenv(name), nil })
	add("flood", true, func(context.Context, request, string) (any, error) { return strings.Repeat("word ", 1<<20), nil })
	add("forget", false, func(context.Context, request, string) (any, error) { forget(); return "forgot", nil })
	add("crash", false, func(context.Context, request, string) (any, error) {
		fmt.Fprintln(os.Stderr, "out of cheese")
		os.Exit(3)
		return nil, nil
	})
	add("roots", true, func(ctx context.Context, r request, _ string) (any, error) {
		found, err := r.Session.ListRoots(ctx, nil)
		if err != nil {
			return nil, err
		}
		return found.Roots[0].URI, nil
	})
	add("hang", true, func(ctx context.Context, r request, path string) (any, error) {
		_, _ = write(ctx, r, path)
		_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1, Total: 2, Message: "halfway"})
		<-ctx.Done()
		cancelled.Add(1)
		return nil, ctx.Err()
	})
	add("cancelled", true, func(ctx context.Context, r request, _ string) (any, error) {
		for cancelled.Load() == 0 {
			_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken()})
			time.Sleep(50 * time.Millisecond)
		}
		return "it was cancelled", nil
	})
	// Calls of meet overlap, and end one after another.
	var arrivals atomic.Int64
	var together sync.WaitGroup
	together.Add(3)
	add("meet", true, func(_ context.Context, _ request, text string) (any, error) {
		n := arrivals.Add(1)
		together.Done()
		together.Wait()
		time.Sleep(time.Duration(n) * 20 * time.Millisecond)
		return "met " + text, nil
	})
	return server
}

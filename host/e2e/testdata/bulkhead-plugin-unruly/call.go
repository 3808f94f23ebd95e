package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	pb "example.com/bulkhead/sdk/protocol"
)

type stream struct{ pb.Plugin_CallServer }

func (s *server) Call(raw pb.Plugin_CallServer) error {
	first, err := raw.Recv()
	if err != nil {
		return err
	}
	invocation := first.GetInvocation()
	var arguments struct{ How string }
	json.Unmarshal([]byte(invocation.GetTool().GetArgumentsJson()), &arguments)
	result := &pb.Result{Text: fmt.Sprintf("%s by %s %s", invocation.GetTool().GetName(), s.name, s.version)}
	switch {
	case arguments.How == "leave":
		return nil
	case arguments.How == "throw":
		return errors.New("an exception")
	case arguments.How != "":
		result.Text += ": " + stream{raw}.do(arguments.How, invocation)
	case invocation.GetWritten() != nil:
		result.Text = "watched " + invocation.GetWritten().GetPath()
	case invocation.GetDiscover() != nil:
		result = &pb.Result{Tools: []*pb.Tool{tool("Found", true)}, Failed: true, Text: "asked to discover"}
	}
	return raw.Send(&pb.PluginMessage{Kind: &pb.PluginMessage_Result{Result: result}})
}

var meeting = make(chan struct{})

func (s stream) do(how string, invocation *pb.Invocation) string {
	switch how {
	case "crash":
		panic("out of cheese")
	case "hang":
		select {}
	case "progress":
		s.flood(&pb.PluginMessage{Kind: &pb.PluginMessage_Progress{Progress: "busy"}})
	case "effects":
		s.flood(&pb.PluginMessage{Kind: &pb.PluginMessage_Effect{Effect: &pb.Effect{}}})
	case "chunks":
		s.flood(&pb.PluginMessage{Kind: &pb.PluginMessage_Chunk{Chunk: &pb.Chunk{}}})
	case "huge":
		return strings.Repeat("x", pb.MaxMessage)
	case "long":
		return strings.Repeat("many words\n", 100_000)
	case "print":
		for range 50 {
			noise := strings.Repeat("noise ", 10_000)
			fmt.Println(noise)
			fmt.Fprintln(os.Stderr, noise)
		}
	case "unknown":
		return s.ask(&pb.Effect{})
	case "run":
		return s.ask(&pb.Effect{Kind: &pb.Effect_Run{Run: &pb.Run{Command: "true"}}})
	case "write":
		return s.write("large.txt", bytes.Repeat([]byte("0123456789abcde\n"), 330_000))
	case "hold":
		s.write("held", nil)
		for file := filepath.Join(invocation.GetScope().GetWorkspace(), "go"); ; time.Sleep(5 * time.Millisecond) {
			if _, err := os.Stat(file); err == nil {
				break
			}
		}
	case "wait":
		<-meeting
	case "arrive":
		meeting <- struct{}{}
	case "settings":
		return fmt.Sprint(invocation.GetSettingsJson(), slices.Sorted(maps.Keys(invocation.GetSecrets())), os.Getenv("TEAM_TOKEN") != "")
	}
	return how + " done"
}

func (s stream) flood(message *pb.PluginMessage) {
	for s.Send(message) == nil {
	}
}

func (s stream) write(path string, content []byte) string {
	rest, _ := pb.Split(0, content, func(c *pb.Chunk) error { return s.Send(&pb.PluginMessage{Kind: &pb.PluginMessage_Chunk{Chunk: c}}) })
	return s.ask(&pb.Effect{Payload: rest, Kind: &pb.Effect_Write{Write: &pb.Write{Path: path}}})
}

func (s stream) ask(effect *pb.Effect) string {
	s.Send(&pb.PluginMessage{Kind: &pb.PluginMessage_Effect{Effect: effect}})
	message, _ := s.Recv()
	return "[" + message.GetReply().GetError() + "]"
}

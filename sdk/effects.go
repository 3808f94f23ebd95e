package sdk

import (
	"errors"
	"io"
	"math"
	"time"

	pb "example.com/bulkhead/sdk/protocol"
)

// count fits a number from a model into a field without wrapping around.
func count[N int | int64](n N) uint32 {
	return uint32(min(max(int64(n), 0), math.MaxUint32))
}

// do is request for effects whose reply holds nothing.
func (w *wire) do(effect *pb.Effect) error {
	_, err := w.request(effect)
	return err
}

func (w *wire) Progress(line string) {
	// A lost progress line is harmless, and the next effect reports a dead stream.
	_ = w.send(&pb.PluginMessage{Kind: &pb.PluginMessage_Progress{Progress: validText(line)}})
}

func (w *wire) Write(f File) error {
	write := &pb.Write{Path: f.Path, Expect: f.Expect, Overwrite: f.Overwrite}
	return w.do(&pb.Effect{Payload: f.Content, Kind: &pb.Effect_Write{Write: write}})
}

func (w *wire) Remove(path string) error {
	return w.do(&pb.Effect{Kind: &pb.Effect_Remove{Remove: &pb.Remove{Path: path}}})
}

func (w *wire) Rename(from, to string) error {
	return w.do(&pb.Effect{Kind: &pb.Effect_Rename{Rename: &pb.Rename{From: from, To: to}}})
}

func (w *wire) Shown(v View) (bool, error) {
	shown := &pb.Shown{Path: validText(v.Path), Hash: v.Hash, First: count(v.First), Last: count(v.Last), Total: count(v.Total)}
	reply, err := w.request(&pb.Effect{Kind: &pb.Effect_Shown{Shown: shown}})
	return reply.GetRepeated().GetRepeated(), err
}

func (w *wire) Changed() ([]string, error) {
	reply, err := w.request(&pb.Effect{Kind: &pb.Effect_ListChanged{ListChanged: &pb.ListChanged{}}})
	return reply.GetPaths().GetPaths(), err
}

func (w *wire) Run(c Command) (Job, error) {
	run := &pb.Run{Command: c.Line, TimeoutMs: uint64(count(c.Timeout.Milliseconds())), Background: c.Background, MaxBytes: count(c.MaxBytes)}
	reply, err := w.request(&pb.Effect{Kind: &pb.Effect_Run{Run: run}})
	return decodeJob(reply.GetJob()), err
}

func (w *wire) Jobs() ([]Job, error) {
	reply, err := w.request(&pb.Effect{Kind: &pb.Effect_ListJobs{ListJobs: &pb.ListJobs{}}})
	return convert(reply.GetJobs().GetJobs(), decodeJob), err
}

func (w *wire) ReadJob(r JobRequest) (Job, error) {
	read := &pb.ReadJob{Number: count(r.Number), FromStart: r.FromStart, Stop: r.Stop, MaxBytes: count(r.MaxBytes)}
	reply, err := w.request(&pb.Effect{Kind: &pb.Effect_ReadJob{ReadJob: read}})
	return decodeJob(reply.GetJob()), err
}

func (w *wire) Spawn(p Program) (PipeID, error) {
	reply, err := w.request(&pb.Effect{Kind: &pb.Effect_Spawn{Spawn: &pb.Spawn{Argv: p.Argv, Service: p.Service}}})
	return PipeID(reply.GetPipe().GetId()), err
}

func (w *wire) Send(pipe PipeID, data []byte) error {
	return w.do(&pb.Effect{Payload: data, Kind: &pb.Effect_Send{Send: &pb.Send{Pipe: uint64(pipe)}}})
}

func (w *wire) Receive(pipe PipeID, offset int64, wait time.Duration) ([]byte, error) {
	receive := &pb.Receive{Pipe: uint64(pipe), Offset: uint64(offset), WaitMs: count(wait.Milliseconds())}
	reply, err := w.request(&pb.Effect{Kind: &pb.Effect_Receive{Receive: receive}})
	switch state := reply.GetPipe(); {
	case state.GetReason() != "":
		err = errors.New(state.GetReason())
	case state.GetEnded():
		err = io.EOF
	}
	return reply.GetPayload(), err
}

func (w *wire) ClosePipe(pipe PipeID) error {
	return w.do(&pb.Effect{Kind: &pb.Effect_ClosePipe{ClosePipe: &pb.ClosePipe{Pipe: uint64(pipe)}}})
}

func (w *wire) Fetch(r Request) (Response, error) {
	fetch := &pb.Fetch{Url: r.URL, Service: r.Service, Method: r.Method, Headers: r.Headers}
	reply, err := w.request(&pb.Effect{Payload: r.Body, Kind: &pb.Effect_Fetch{Fetch: fetch}})
	got := reply.GetResponse()
	return Response{Status: int(got.GetStatus()), Headers: got.GetHeaders(), URL: got.GetUrl(), Body: PipeID(got.GetPipe())}, err
}

func (w *wire) Ask(question string, options []string) (string, error) {
	reply, err := w.request(&pb.Effect{Kind: &pb.Effect_Ask{Ask: &pb.Ask{Question: question, Options: options}}})
	return string(reply.GetPayload()), err
}

func (w *wire) StartWorker(t Task) (Worker, error) {
	reply, err := w.request(&pb.Effect{Kind: &pb.Effect_StartWorker{StartWorker: &pb.StartWorker{
		Name: t.Name, Purpose: t.Purpose, Task: t.Brief, Mode: t.Mode, Profile: t.Profile, Effort: t.Effort,
		Worktree: t.Worktree, Background: t.Background,
	}}})
	if started := reply.GetWorkers().GetWorkers(); len(started) > 0 {
		return decodeWorker(started[0]), err
	}
	return Worker{}, err
}

func (w *wire) SteerWorkers(name, action, text string) ([]Worker, error) {
	steer := &pb.SteerWorkers{Name: name, Action: action, Text: text}
	reply, err := w.request(&pb.Effect{Kind: &pb.Effect_SteerWorkers{SteerWorkers: steer}})
	return convert(reply.GetWorkers().GetWorkers(), decodeWorker), err
}

func (w *wire) Load(key Key) ([]byte, error) {
	reply, err := w.request(&pb.Effect{Kind: &pb.Effect_Load{Load: &pb.Load{Key: key.Name, Project: key.Project}}})
	return reply.GetPayload(), err
}

func (w *wire) Save(key Key, data []byte) error {
	return w.do(&pb.Effect{Payload: data, Kind: &pb.Effect_Save{Save: &pb.Save{Key: key.Name, Project: key.Project}}})
}

func (w *wire) Remember(text string) error {
	return w.do(&pb.Effect{Kind: &pb.Effect_Remember{Remember: &pb.Remember{Text: text}}})
}

func (w *wire) Recall(query string, limit int) ([]Recollection, int, error) {
	reply, err := w.request(&pb.Effect{Kind: &pb.Effect_Recall{Recall: &pb.Recall{Query: query, Limit: count(limit)}}})
	found := reply.GetMemories()
	best := convert(found.GetMemories(), func(m *pb.Memory) Recollection { return Recollection{m.GetSource(), m.GetText()} })
	return best, int(found.GetTotal()), err
}

func (w *wire) Skill(name string) (string, error) {
	reply, err := w.request(&pb.Effect{Kind: &pb.Effect_LoadSkill{LoadSkill: &pb.LoadSkill{Name: name}}})
	return string(reply.GetPayload()), err
}

package sdktest

import (
	"fmt"
	"time"

	"example.com/bulkhead/sdk"
)

// absent holds the effects that only a test can give a meaning.
type absent struct{}

func missing(method string) error {
	return fmt.Errorf("the fake host has no %s; embed sdktest.Host in a struct that does", method)
}

func (absent) Progress(string)                          {}
func (absent) Run(sdk.Command) (sdk.Job, error)         { return sdk.Job{}, missing("Run") }
func (absent) Jobs() ([]sdk.Job, error)                 { return nil, missing("Jobs") }
func (absent) ReadJob(sdk.JobRequest) (sdk.Job, error)  { return sdk.Job{}, missing("ReadJob") }
func (absent) Spawn(sdk.Program) (sdk.PipeID, error)    { return 0, missing("Spawn") }
func (absent) Send(sdk.PipeID, []byte) error            { return missing("Send") }
func (absent) ClosePipe(sdk.PipeID) error               { return missing("ClosePipe") }
func (absent) Fetch(sdk.Request) (sdk.Response, error)  { return sdk.Response{}, missing("Fetch") }
func (absent) Ask(string, []string) (string, error)     { return "", missing("Ask") }
func (absent) StartWorker(sdk.Task) (sdk.Worker, error) { return sdk.Worker{}, missing("StartWorker") }
func (absent) Remember(string) error                    { return missing("Remember") }
func (absent) Skill(string) (string, error)             { return "", missing("Skill") }

func (absent) Receive(sdk.PipeID, int64, time.Duration) ([]byte, error) {
	return nil, missing("Receive")
}

func (absent) SteerWorkers(_, _, _ string) ([]sdk.Worker, error) {
	return nil, missing("SteerWorkers")
}

func (absent) Recall(string, int) ([]sdk.Recollection, int, error) {
	return nil, 0, missing("Recall")
}

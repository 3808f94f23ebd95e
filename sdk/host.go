package sdk

import (
	"crypto/sha256"
	"time"
)

// Host does for a plugin what its jail forbids. Methods may be called from
// several goroutines, and block while a person is asked. Their errors are
// written for the model: pass them on.
//
// The interface gains methods over time. To fake one, embed sdktest.Host.
type Host interface {
	// Progress shows one line on what the call is doing. A call that sends
	// nothing for too long counts as hung.
	Progress(line string)

	// Write creates or replaces a file, atomically. It needs [Write].
	Write(File) error
	// Remove deletes a file, a link or an empty folder. It needs [Write].
	Remove(path string) error
	// Rename moves a file or folder to a new path. It needs [Write].
	Rename(from, to string) error
	// Shown records that the result shows lines of a file, and reports whether
	// the model still has those very lines. It needs [Read].
	Shown(View) (repeated bool, err error)
	// Changed lists the files that this turn changed. It needs [Read].
	Changed() ([]string, error)

	// Run runs a shell command in the sandbox. It needs [Run].
	Run(Command) (Job, error)
	// Jobs lists the background jobs, without output. It needs [Run].
	Jobs() ([]Job, error)
	// ReadJob returns a job with its unread output. It needs [Run].
	ReadJob(JobRequest) (Job, error)

	// Spawn starts a sandboxed program that outlives the call. It needs [Spawn].
	Spawn(Program) (PipeID, error)
	// Send queues data for a spawned program's standard input. It needs [Spawn].
	// To keep a service running from call to call, use a [Relay].
	Send(pipe PipeID, data []byte) error
	// Receive returns what a pipe gave from offset on, waiting up to wait for
	// the first byte. At the end the error is io.EOF, or says why it broke off.
	// Bytes before offset are forgotten.
	Receive(pipe PipeID, offset int64, wait time.Duration) ([]byte, error)
	// ClosePipe ends the program or the response behind a pipe.
	ClosePipe(PipeID) error
	// Fetch makes an HTTP request. It needs [Fetch].
	Fetch(Request) (Response, error)

	// Ask puts a question to the person. It needs [Ask].
	Ask(question string, options []string) (string, error)

	// StartWorker hands a task to a new agent. It needs [Workers].
	StartWorker(Task) (Worker, error)
	// SteerWorkers applies list, wait, send, merge or stop to the named worker,
	// or to all of the caller's when name is empty. It needs [Workers].
	SteerWorkers(name, action, text string) ([]Worker, error)

	// Load returns what Save stored, or nothing. It needs [Store].
	Load(Key) ([]byte, error)
	// Save stores data where only this plugin can load it. It needs [Store].
	Save(key Key, data []byte) error

	// Remember adds a line to the project's notes. It needs [Memory].
	Remember(text string) error
	// Recall searches the project's conversations and notes, and also returns
	// how many matched in all. It needs [Memory].
	Recall(query string, limit int) (best []Recollection, total int, err error)
	// Skill returns a skill's instructions. It needs [Memory].
	Skill(name string) (string, error)
}

// Hash identifies the content of a file.
func Hash(content []byte) []byte {
	sum := sha256.Sum256(content)
	return sum[:]
}

// File is new content for a path. Missing folders are created.
type File struct {
	Path    string
	Content []byte
	// Expect is the [Hash] of the content being replaced, so that a change made
	// meanwhile is not lost. Nil means that the file must not exist.
	Expect []byte
	// Overwrite says that Content was not derived from the old content, so the
	// model must have been shown all of that.
	Overwrite bool
}

// View is lines of a file. They count from 1, and Last is included.
type View struct {
	Path string
	// Hash is of the whole file.
	Hash               []byte
	First, Last, Total int
}

// Command is a shell command, run from the top of the workspace.
type Command struct {
	Line string
	// Timeout of zero means the host's default.
	Timeout time.Duration
	// Background returns at once and keeps the command as a job.
	Background bool
	// MaxBytes bounds the output returned.
	MaxBytes int
}

// JobState says whether a command still runs, and why not.
type JobState string

// The states of a command.
const (
	Running  JobState = "running"
	Exited   JobState = "exited"
	Stopped  JobState = "stopped"
	TimedOut JobState = "timed out"
)

// Job is a command that the host ran or is running.
type Job struct {
	// Number counts from 1; it is 0 for a command run in the foreground.
	Number   int
	Command  string
	State    JobState
	ExitCode int
	// Output is standard output and error, interleaved. Gaps are marked in it.
	Output string
	// Unread is how many bytes of output wait for the next ReadJob.
	Unread  int64
	Elapsed time.Duration
}

// JobRequest selects what ReadJob does.
type JobRequest struct {
	Number    int
	FromStart bool
	// Stop ends the job's whole process tree first.
	Stop     bool
	MaxBytes int
}

// Program is either Argv, which may read the workspace but not change it, or a
// Service that the user's settings name along with what it may reach.
type Program struct {
	Argv    []string
	Service string
}

// PipeID names a spawned program or a response body. It stays valid from call
// to call, until the plugin's process ends.
type PipeID uint64

// Request is an HTTP request to a URL, or to a Service in the user's settings.
type Request struct {
	URL     string
	Service string
	// Method is GET when empty.
	Method  string
	Headers map[string]string
	Body    []byte
}

// Response is the answer to a Request.
type Response struct {
	Status int
	// Headers have names in lower case.
	Headers map[string]string
	// URL is where redirects led.
	URL  string
	Body PipeID
}

// Task is work for a new agent. Empty fields are inherited from the caller.
type Task struct {
	Name, Purpose, Brief  string
	Mode, Profile, Effort string
	Worktree, Background  bool
}

// Worker is an agent that a Task started.
type Worker struct {
	Name string
	// Depth counts levels below the caller, from 1.
	Depth   int
	Purpose string
	State   string
	// Summary is its last answer, or why it has none.
	Summary string
	Steps   int
	Branch  string
	Files   []string
}

// Key names stored data.
type Key struct {
	Name string
	// Project keeps the data for the project rather than for the conversation.
	Project bool
}

// Recollection is a passage that Recall found.
type Recollection struct {
	// Source says when and where it was said, and by whom.
	Source string
	Text   string
}

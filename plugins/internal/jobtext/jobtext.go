// Package jobtext words commands and background jobs for the model.
package jobtext

import (
	"fmt"
	"strings"
	"time"

	"example.com/bulkhead/sdk"
)

// noteRoom is kept free of output for the notes that follow it.
const noteRoom = 200

// MaxBytes is how much output one result may hold.
func MaxBytes(b sdk.Budget) int {
	limit := b.Scale(160, 2000, 30000)
	if b.Bytes > noteRoom {
		return min(limit, b.Bytes-noteRoom)
	}
	return limit
}

// Failed reports whether a command ended badly by itself.
func Failed(job sdk.Job) bool {
	return job.State == sdk.TimedOut || job.State == sdk.Exited && job.ExitCode != 0
}

// Status says how a command stands, such as "job 2 running".
func Status(job sdk.Job) string {
	status := string(job.State)
	switch {
	case job.State == sdk.Running:
		// No elapsed time: polling a quiet job must give the same result, so that it shows as a loop.
	case job.State == sdk.TimedOut:
		status += " after " + job.Elapsed.Round(time.Second).String()
	case Failed(job):
		status = fmt.Sprintf("exit code %d", job.ExitCode)
	case job.State == sdk.Exited:
		status = "finished"
	}
	if job.Number > 0 {
		status = fmt.Sprintf("job %d %s", job.Number, status)
	}
	if job.Unread > 0 {
		status += fmt.Sprintf(", %d bytes unread", job.Unread)
	}
	return status
}

// Report is a command's output, and then its notes in brackets.
func Report(job sdk.Job, notes ...string) string {
	output := strings.TrimRight(job.Output, "\r\n")
	switch {
	case len(notes) == 0:
		return output
	case output != "":
		output += "\n"
	}
	return output + "[" + strings.Join(notes, "; ") + "]"
}

// Silent reports whether a command printed nothing worth showing.
func Silent(job sdk.Job) bool {
	return strings.TrimSpace(job.Output) == ""
}

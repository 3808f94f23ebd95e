package sdk

import (
	"io"
	"os"
	"time"
)

// Open reads a pipe from its start, within this call. Past the deadline, reading
// fails with [os.ErrDeadlineExceeded]. Closing the reader closes the pipe.
func (c *Call) Open(pipe PipeID, deadline time.Time) io.ReadCloser {
	return &pipeReader{host: c.Host, pipe: pipe, deadline: deadline}
}

type pipeReader struct {
	host     Host
	pipe     PipeID
	deadline time.Time

	offset int64
	unread []byte
	err    error
}

func (r *pipeReader) Read(buffer []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		if wait := time.Until(r.deadline); wait <= 0 {
			r.err = os.ErrDeadlineExceeded
		} else {
			r.unread, r.err = r.host.Receive(r.pipe, r.offset, wait)
			r.offset += int64(len(r.unread))
		}
	}
	n := copy(buffer, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *pipeReader) Close() error { return r.host.ClosePipe(r.pipe) }

package sdk

import (
	"io"
	"os"
	"time"
)

// Open reads a pipe from its start, within this call. Past the deadline, reading
// fails with [os.ErrDeadlineExceeded]. Closing the reader closes the pipe. For a
// pipe that outlives the call, see [Relay].
func (c *Call) Open(pipe PipeID, deadline time.Time) io.ReadCloser {
	receive := func(offset int64) ([]byte, error) {
		wait := time.Until(deadline)
		if wait <= 0 {
			return nil, os.ErrDeadlineExceeded
		}
		return c.Receive(pipe, offset, wait)
	}
	return &callPipe{receiver{receive: receive}, c.Host, pipe}
}

type callPipe struct {
	receiver
	host Host
	id   PipeID
}

func (p *callPipe) Close() error { return p.host.ClosePipe(p.id) }

// receiver makes a reader of [Host.Receive].
type receiver struct {
	receive func(offset int64) ([]byte, error)

	offset int64
	unread []byte
	err    error
}

func (r *receiver) Read(buffer []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.unread, r.err = r.receive(r.offset)
		r.offset += int64(len(r.unread))
	}
	n := copy(buffer, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

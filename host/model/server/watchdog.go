package server

import (
	"context"
	"fmt"
	"io"
	"time"
)

const (
	firstTokenSetting = "first_token_timeout"
	idleSetting       = "idle_timeout"
)

// limits are how long a server may be silent, before a reply and within it.
type limits struct{ first, idle time.Duration }

// limits are long for a server that people run themselves: a CPU can take many
// minutes to read a prompt, and Ollama sends nothing while a call is being written.
func (c *client) limits() limits {
	l := limits{10 * time.Minute, 5 * time.Minute}
	if c.local || selfHosted(c.current().Server) {
		l = limits{time.Hour, 30 * time.Minute}
	}
	if seconds := c.settings.FirstTokenTimeout; seconds > 0 {
		l.first = time.Duration(seconds) * time.Second
	}
	if seconds := c.settings.IdleTimeout; seconds > 0 {
		l.idle = time.Duration(seconds) * time.Second
	}
	return l
}

// silence is a server's passing of a limit.
type silence struct {
	limit   time.Duration
	setting string
}

func (s *silence) Error() string {
	return fmt.Sprintf("the model server sent nothing for %s; check its log, or raise %s (seconds)", s.limit, s.setting)
}

// watchdog cancels a request when the server has been silent for too long.
type watchdog struct {
	limits
	cancel context.CancelCauseFunc
	timer  *time.Timer
	began  bool
}

func watch(ctx context.Context, l limits) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watchdog{limits: l, cancel: cancel}
	w.arm(l.first, firstTokenSetting)
	return ctx, w
}

func (w *watchdog) arm(limit time.Duration, setting string) {
	w.timer = time.AfterFunc(limit, func() { w.cancel(&silence{limit, setting}) })
}

func (w *watchdog) replyBegan() {
	if !w.began {
		w.began = true
		w.timer.Stop()
		w.arm(w.idle, idleSetting)
	}
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// drain reads the little that follows a reply, so that the connection can be used again.
func (w *watchdog) drain(body io.Reader) {
	w.timer.Reset(20 * time.Millisecond)
	_, _ = io.Copy(io.Discard, body) // At worst the next request connects anew.
}

// reader counts only the time spent waiting for the server, not the time that the caller takes over a piece.
func (w *watchdog) reader(body io.Reader) io.Reader {
	return readerFunc(func(buffer []byte) (int, error) {
		limit := w.first
		if w.began {
			limit = w.idle
		}
		w.timer.Reset(limit)
		defer w.timer.Stop()
		return body.Read(buffer)
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }

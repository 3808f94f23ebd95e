package document

import (
	"context"
	"io"
	"runtime/debug"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	// engineMemory is in WebAssembly's pages of 64 KiB: 256 MiB.
	engineMemory = 4096
	// engineIdle is how long an engine is kept for the next PDF.
	engineIdle = 10 * time.Second
	// engineGarbage is the collector's percentage while an engine works. By default the
	// heap would grow to twice the engine, which is large.
	engineGarbage = 25
)

// engine is PDFium as WebAssembly, which needs no cgo, sees no files, and can be
// held to a size and stopped. It starts when needed and is let go when idle.
type engine struct {
	config func() wazero.RuntimeConfig

	mu   sync.Mutex
	pool pdfium.Pool
	idle *time.Timer
}

// The interpreter starts in a fraction of a second. The compiler takes seconds,
// and then reads pages ten times as fast.
var (
	interpreted = engine{config: wazero.NewRuntimeConfigInterpreter}
	compiled    = engine{config: wazero.NewRuntimeConfig}
)

// run gives use a fresh instance, which is stopped if ctx ends.
func (e *engine) run(ctx context.Context, use func(pdfium.Pdfium) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer debug.SetGCPercent(debug.SetGCPercent(engineGarbage))
	if err := e.start(); err != nil {
		return err
	}
	e.idle.Stop()
	defer e.idle.Reset(engineIdle)
	instance, err := e.pool.GetInstanceWithContext(ctx)
	if err != nil {
		return err
	}
	// An instance is thrown away either way, so failing to end it tidily loses nothing.
	killed := make(chan error, 1)
	spare := context.AfterFunc(ctx, func() { killed <- instance.Kill() })
	err = use(instance)
	if spare() {
		_ = instance.Close()
	} else {
		<-killed
	}
	return err
}

func (e *engine) start() (err error) {
	if e.pool != nil {
		return nil
	}
	e.pool, err = webassembly.Init(webassembly.Config{
		MaxTotal: 1,
		FSConfig: wazero.NewFSConfig(),
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: e.config().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(engineMemory).
			WithCloseOnContextDone(true),
	})
	if err == nil {
		e.idle = time.AfterFunc(engineIdle, e.stop)
		debug.FreeOSMemory()
	}
	return err
}

func (e *engine) running() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.pool != nil
}

func (e *engine) stop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.pool != nil {
		_ = e.pool.Close() // Only memory is at stake, and the collector frees that.
		e.pool = nil
		debug.FreeOSMemory()
	}
}

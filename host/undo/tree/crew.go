package tree

import (
	"runtime"
	"sync"
)

// A crew spreads a walk over the processors. It holds a token for each goroutine
// at work beside the first.
type crew chan struct{}

func newCrew() crew { return make(crew, min(runtime.GOMAXPROCS(0), 8)-1) }

// do runs work in the group if a processor is free, and otherwise itself.
func (c crew) do(group *sync.WaitGroup, work func()) {
	select {
	case c <- struct{}{}:
		group.Go(func() {
			work()
			<-c
		})
	default:
		work()
	}
}

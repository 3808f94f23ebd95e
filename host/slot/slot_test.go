package slot

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/bulkhead/host/model"
)

// server has one slot, and notes whose requests it served.
type server struct{ order strings.Builder }

func (*server) Info() model.Info { return model.Info{Slots: 1} }

func (s *server) Stream(_ context.Context, r model.Request, _ func(model.Delta)) (model.Reply, error) {
	s.order.WriteString(r.System)
	time.Sleep(10 * time.Second)
	return model.Reply{}, nil
}

func TestAnAgentKeepsItsSlotUnlessItsToolIsSlow(t *testing.T) {
	for tool, want := range map[time.Duration]string{time.Second: "aaabbbccc", 15 * time.Second: "abababccc"} {
		synctest.Test(t, func(t *testing.T) {
			var scheduler Scheduler
			var agents sync.WaitGroup
			s := new(server)
			for _, name := range []string{"a", "b", "c"} {
				agents.Go(func() {
					lease := scheduler.Lease(s)
					defer lease.Release()
					for range 3 {
						if _, err := lease.Stream(t.Context(), model.Request{System: name}, nil); err != nil {
							t.Error(err)
						}
						time.Sleep(tool)
					}
				})
				synctest.Wait()
			}
			agents.Wait()
			if got := s.order.String(); got != want {
				t.Errorf("with tools that take %s the order is %s, want %s", tool, got, want)
			}
		})
	}
}

func TestGivingUpTheWaitLosesNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var scheduler Scheduler
		s := new(server)
		first := scheduler.Lease(s)
		_, _ = first.Stream(t.Context(), model.Request{System: "a"}, nil)
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := scheduler.Lease(s).Stream(impatient, model.Request{System: "b"}, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		last := scheduler.Lease(s)
		defer last.Release()
		if _, err := last.Stream(t.Context(), model.Request{System: "c"}, nil); err != nil || s.order.String() != "ac" {
			t.Errorf("served %s: %v", s.order.String(), err)
		}
	})
}

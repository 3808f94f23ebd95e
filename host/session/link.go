package session

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/grade"
	"example.com/bulkhead/host/model"
	"example.com/bulkhead/host/model/server"
	"example.com/bulkhead/host/slot"
)

const (
	leastWindow = 1 << 10
	// smallWindow is assumed until the model has been reached.
	smallWindow = 8 << 10
)

// link is a model that has been reached, with what has been learnt of it.
type link struct {
	client model.Client
	judge  *grade.Judge
	// scheduler is shared by every link to the same server.
	scheduler *slot.Scheduler
}

// links holds one link for each way that a server has been set up.
type links struct {
	connecting sync.Mutex
	made       sync.Map
	schedulers sync.Map
}

// linkKey leaves out what can change without connecting again.
func linkKey(settings config.Server) string {
	settings.Effort, settings.Grade = "", ""
	return fmt.Sprint(settings)
}

func (l *links) find(settings config.Server) *link {
	made, _ := l.made.Load(linkKey(settings))
	found, _ := made.(*link)
	return found
}

func (s *Session) link(ctx context.Context, settings config.Server) (*link, error) {
	s.links.connecting.Lock()
	defer s.links.connecting.Unlock()
	if made := s.links.find(settings); made != nil {
		return made, nil
	}
	if 0 < settings.Ctx && settings.Ctx < leastWindow {
		return nil, fmt.Errorf("ctx is %d, and nothing fits a window of under %d tokens; for thousands add a k, as in 32k", settings.Ctx, leastWindow)
	}
	if err := s.Config.Policy.CheckServer(settings); err != nil {
		return nil, err
	}
	client, err := server.Connect(ctx, settings, server.Options{Logger: s.Logger, CacheDir: s.Dirs.Cache, OnSecret: s.Secrets.Learn, OnWait: s.noticeOnce})
	if err != nil {
		return nil, err
	}
	info := client.Info()
	if info.WindowGuessed {
		s.noticeOnce(fmt.Sprintf("The server does not say how large its window is, so %d tokens are assumed; set --ctx if you know.", info.Window))
	}
	scheduler, _ := s.links.schedulers.LoadOrStore(info.URL, &slot.Scheduler{})
	made := &link{client: client, scheduler: scheduler.(*slot.Scheduler), judge: grade.NewJudge(info.Model, grade.Grade(settings.Grade))}
	s.links.made.Store(linkKey(settings), made)
	return made, nil
}

// window is the model's, or else the best guess at it.
func (s *Session) window() int {
	if status, connected := s.Model(); connected {
		return status.Window
	}
	return cmp.Or(int(s.Server().Ctx), smallWindow)
}

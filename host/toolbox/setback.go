package toolbox

import (
	"context"
	"fmt"
	"time"
)

// respite is how long a plugin that was slow to fail is left alone.
const respite = 30 * time.Minute

// setback is a failure that took too long to be met again in every turn. Quick
// ones are not remembered, so that mending their cause works at once.
type setback struct {
	Text string    `json:"text"`
	Time time.Time `json:"time"`
}

// setback returns nil unless err is worth remembering.
func (l *Launcher) setback(ctx context.Context, began time.Time, err error) *setback {
	if err == nil || ctx.Err() != nil || time.Since(began) < l.patience()/2 {
		return nil
	}
	return &setback{Text: err.Error(), Time: time.Now()}
}

func (s *setback) stands() bool { return s != nil && time.Since(s.Time).Abs() < respite }

func (s *setback) report(p *Plugin) error {
	return fmt.Errorf("%s. It is left alone until %s; `bulkhead plugin test %s` tries it now", s.Text, s.Time.Add(respite).Format("15:04"), p.Name)
}

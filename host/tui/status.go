package tui

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"example.com/bulkhead/config"
	"example.com/bulkhead/host/chat"
	"example.com/bulkhead/host/style"
	"example.com/bulkhead/host/terminal"
)

// shortestName is how far the model's name shrinks before anything else gives way.
const shortestName = 10

// status is the painted parts of the status line.
type status struct {
	folder, model, gauge, grade, mode, approval, speed, cache string
	// These stand in when space is short.
	shortFolder, shortGauge, shortMode, neededMode string
}

func (s *status) String() string {
	parts := []string{s.folder, s.model, s.gauge, s.grade, s.mode, s.approval, s.speed, s.cache}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), style.Dim.Paint(" · "))
}

// fit gives up the least needed parts first, and never the approval.
func (s status) fit(width int) string {
	name := s.model
	for _, giveWay := range []func(){
		func() {},
		func() { s.folder = s.shortFolder },
		func() { s.gauge = s.shortGauge },
		func() { s.mode = s.shortMode },
		func() { s.folder = "" },
		func() { s.cache = "" },
		func() { s.speed = "" },
		func() { s.grade = "" },
		func() { s.mode = s.neededMode },
		func() { name = "" },
		func() { s.gauge = "" },
		func() { s.mode = "" },
	} {
		giveWay()
		s.model = name
		over := ansi.StringWidth(s.String()) - width
		if s.model = style.Cut(name, max(ansi.StringWidth(name)-over, shortestName)); ansi.StringWidth(s.String()) <= width {
			break
		}
	}
	return s.String()
}

func (m *model) statusLine(width int) string {
	c := m.chat
	if c == nil {
		return ""
	}
	dim := func(text string) string { return style.Dim.Paint(terminal.Line(text, 200)) }
	info, connected := c.Model()
	s := status{folder: dim(c.Folder()), shortFolder: dim(filepath.Base(c.Folder()))}
	if name := cmp.Or(info.Model, c.Server().Model); name != "" {
		s.model = dim(strings.TrimSuffix(path.Base(name), ".gguf"))
	}
	if s.grade = dim(string(info.Grade)); connected && info.GradeGuessed {
		s.grade = dim(string(info.Grade) + "?")
	}
	if gauge := c.Gauge(); gauge != nil {
		paint := style.Dim
		if gauge.Used*10 >= gauge.Window*7 {
			paint = style.Yellow
		}
		s.gauge, s.shortGauge = paint.Paint(chat.Bar(gauge.Used, gauge.Window, 5)), paint.Paint(chat.Bar(gauge.Used, gauge.Window, 0))
	}
	paint := style.Magenta
	if c.Mode() == config.ModeAuto {
		paint = style.Dim
	} else {
		s.neededMode = paint.Paint(string(c.Mode()))
	}
	s.mode, s.shortMode = paint.Paint(m.T("work %s", c.Mode())), paint.Paint(string(c.Mode()))
	s.approval = map[config.Approval]style.Style{config.ApprovalConfirm: style.Blue, config.ApprovalStrict: style.Green}[c.Approval()].Paint(m.T("approval %s", c.Approval()))
	if c.Config.Yes {
		s.approval = style.Red.Paint(m.T("approval %s", "--yes"))
	}
	if usage := m.usage; usage.Input > 0 {
		if m.cacheKnown {
			s.cache = dim(m.T("cache %d%%", usage.Cached*100/usage.Input))
		}
		// The time runs from the first token, and means little for a few.
		if usage.Output > 4 && usage.Writing >= frameTime {
			s.speed = dim(m.T("%s t/s", speed(float64(usage.Output-1)/usage.Writing.Seconds())))
		}
	}
	return s.fit(width)
}

func speed(perSecond float64) string {
	if perSecond < 10 {
		return strconv.FormatFloat(perSecond, 'f', 1, 64)
	}
	return strconv.Itoa(int(perSecond))
}

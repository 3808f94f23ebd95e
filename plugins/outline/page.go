package outline

import (
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/plugins/outline/internal/symbol"
	"example.com/bulkhead/sdk/tree"
)

const (
	// When room is short, one file gets at most 1/fairShare of it, and the lists of
	// files that are not shown get 1/listShare.
	fairShare = 12
	listShare = 6
	// maxLists is the most that those lists get when every symbol is shown.
	maxLists = 1000
)

// page is an outline being fitted into room bytes.
type page struct {
	room int
	// detailed asks for each symbol's line of source, if that fits.
	detailed bool
	// entries are in order of rank.
	entries []entry
	passed  source.Groups
}

type entry struct {
	path    string
	symbols []symbol.Symbol
	// detail is the long form, if it was asked for.
	detail string
}

// gather parses files, best first, until there is more than can be shown.
func (p *page) gather(ctx context.Context, files []tree.File, names *filter) {
	read := func(ctx context.Context, doc source.Document) (entry, error) { return p.read(ctx, doc, names) }
	used := 0
	for group := range slices.Chunk(files, batch) {
		if used > p.room {
			for _, file := range group {
				p.passed.Add(leftOutOf(names), file.Path)
			}
			continue
		}
		for _, outcome := range source.Each(ctx, group, read) {
			switch {
			case outcome.Err != nil:
				p.passed.Add(fmt.Sprintf("Not outlined (%v)", outcome.Err), outcome.Path)
			case len(outcome.Value.symbols) > 0:
				p.entries = append(p.entries, outcome.Value)
				used += len(outcome.Value.line(p.room / fairShare))
			case names == nil:
				p.passed.Add("No functions or types", outcome.Path)
			}
		}
	}
}

func leftOutOf(names *filter) string {
	if names != nil {
		return "Not searched for lack of room (narrow the path or pattern)"
	}
	return leftOut
}

func (p *page) read(ctx context.Context, doc source.Document, names *filter) (entry, error) {
	if !symbol.Supports(doc.Language) {
		return entry{}, source.ErrNoParser
	}
	symbols, err := symbol.Find(ctx, doc)
	if names != nil {
		symbols = names.keep(symbols)
	} else if !p.detailed {
		symbols = symbol.Major(symbols)
	}
	e := entry{path: doc.Path, symbols: symbols}
	if p.detailed {
		e.detail = source.Name(doc.Path) + detail(symbols, doc.Lines())
	}
	return e, err
}

// lines returns the fullest form that fits.
func (p *page) lines() []string {
	lists := p.passed.Lines(min(p.room/listShare, maxLists))
	room := p.room - size(lists)
	if p.detailed {
		var details []string
		for _, e := range p.entries {
			details = append(details, e.detail)
		}
		if size(details) <= room {
			return append(details, lists...)
		}
	}
	if shown, rest := byFolder(p.entries, room, math.MaxInt); len(rest) == 0 {
		return append(shown, lists...)
	}
	room = p.room - p.room/listShare
	shown, rest := byFolder(p.entries, room, room/min(fairShare, len(p.entries))-len(p.entries[0].path)-len("./\n \n"))
	for _, name := range rest {
		p.passed.Add(leftOut, name)
	}
	return append(shown, p.passed.Lines(p.room-size(shown))...)
}

// byFolder gives each entry a line of at most width bytes, below its folder's
// name. rest is the paths that found no room.
func byFolder(entries []entry, room, width int) (lines, rest []string) {
	var order []string
	folders := map[string][]string{}
	for _, e := range entries {
		folder, line := path.Dir(e.path), " "+e.line(width)
		heading := []string{}
		if folders[folder] == nil {
			heading = append(heading, source.Name(folder+"/"))
		}
		if room -= size(heading) + len(line) + 1; room < 0 {
			rest = append(rest, e.path)
			continue
		}
		if len(heading) > 0 {
			order = append(order, folder)
		}
		folders[folder] = append(append(folders[folder], heading...), line)
	}
	for _, folder := range order {
		lines = append(lines, folders[folder]...)
	}
	return lines, rest
}

func size(lines []string) int {
	if len(lines) == 0 {
		return 0
	}
	return len(strings.Join(lines, "\n")) + 1
}

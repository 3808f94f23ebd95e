package memory

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/bulkhead/host/history"
	"example.com/bulkhead/host/model"
)

// A passage is so many bytes, of which lead come before the match.
const (
	passageSize = 600
	passageLead = 150
)

// spare is how many matches beyond the limit are kept, since some turn out to be
// in the window already, or repeats.
const spare = 40

// Passage is a piece of the past.
type Passage struct{ Source, Text string }

// hit is a note or a message that has some terms.
type hit struct {
	// age ranks the conversations, and position the messages in one.
	age, position int
	conversation  string
	line          history.Line
	note          string
}

func newer(a, b hit) int { return cmp.Or(a.age-b.age, b.position-a.position) }

// tally groups hits by their terms. Only the newest of a group can reach the top,
// so memory does not grow with the number of matches.
type tally struct {
	keep   int
	counts map[termSet]int
	hits   map[termSet][]hit
}

func newTally(keep int) *tally {
	return &tally{keep: keep, counts: map[termSet]int{}, hits: map[termSet][]hit{}}
}

func (t *tally) add(terms termSet, hits []hit, count int) {
	t.counts[terms] += count
	for _, h := range hits {
		kept := t.hits[terms]
		if at, _ := slices.BinarySearchFunc(kept, h, newer); at < t.keep {
			h.line = h.line.Clone()
			kept = slices.Insert(kept, at, h)
			t.hits[terms] = kept[:min(len(kept), t.keep)]
		}
	}
}

// Recall searches the notes and conversations for words. Passages with more and rarer
// words come first, then newer ones. What window holds is left out.
func Recall(ctx context.Context, store history.Store, notes []string, words string, limit int, window []model.Message) (best []Passage, total int, err error) {
	q := parse(words)
	if len(q) == 0 {
		return nil, 0, errors.New("the query has no words to search for")
	}
	limit = min(max(limit, 1), 100)
	found, err := search(ctx, store, q, limit+spare)
	if err != nil {
		return nil, 0, err
	}
	for i, note := range notes {
		if terms := q.match(fold(nil, []byte(note))); terms != 0 {
			found.add(terms, []hit{{age: -1, position: i, note: note}}, 1)
		}
	}
	weights := found.weights(len(q))
	groups := slices.SortedFunc(maps.Keys(found.counts), func(a, b termSet) int {
		return cmp.Or(cmp.Compare(score(b, weights), score(a, weights)), cmp.Compare(a, b))
	})
	for _, terms := range groups {
		// A match on only the commonest words is noise beside a good one.
		if len(best) > 0 && score(terms, weights) < score(groups[0], weights)/3 {
			break
		}
		total += found.counts[terms]
		for _, h := range found.hits[terms] {
			if len(best) == limit {
				break
			}
			if p, ok := h.passage(q, weights, window); ok && !slices.ContainsFunc(best, func(old Passage) bool { return old.Text == p.Text }) {
				best = append(best, p)
			} else {
				total--
			}
		}
	}
	return best, total, nil
}

// search reads the conversations on every core. One that cannot be read is passed over.
func search(ctx context.Context, store history.Store, q query, keep int) (*tally, error) {
	conversations, err := store.List()
	found := newTally(keep)
	var mu sync.Mutex
	var next atomic.Int64
	var readers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		readers.Go(func() {
			var buffer bytes.Buffer
			var folded []byte
			for age := int(next.Add(1)) - 1; age < len(conversations) && ctx.Err() == nil; age = int(next.Add(1)) - 1 {
				id, position, own := conversations[age].ID, 0, map[termSet][]hit{}
				_ = store.Scan(id, &buffer, func(line history.Line) {
					folded = fold(folded, line.Text)
					if terms := q.match(folded); terms != 0 {
						own[terms] = append(own[terms], hit{age: age, position: position, conversation: id, line: line})
					}
					position++
				})
				mu.Lock()
				for terms, hits := range own {
					found.add(terms, hits[max(len(hits)-keep, 0):], len(hits))
				}
				mu.Unlock()
			}
		})
	}
	readers.Wait()
	return found, cmp.Or(err, ctx.Err())
}

// weights gives each term more weight the fewer messages have it.
func (t *tally) weights(terms int) []float64 {
	all, weights := 0, make([]float64, terms)
	for set, count := range t.counts {
		all += count
		for term := range terms {
			weights[term] += float64(count * int(set>>term&1))
		}
	}
	for term, count := range weights {
		weights[term] = math.Log(1 + float64(all)/max(count, 1))
	}
	return weights
}

func score(terms termSet, weights []float64) (sum float64) {
	for term, weight := range weights {
		sum += weight * float64(terms>>term&1)
	}
	return sum
}

// passage is the text around a hit's rarest term.
func (h hit) passage(q query, weights []float64, window []model.Message) (Passage, bool) {
	if h.note != "" {
		return Passage{"note", h.note}, true
	}
	r, err := h.line.Decode()
	if err != nil || r.Entry == nil || slices.ContainsFunc(window, func(m model.Message) bool { return m.Text == r.Entry.Text }) {
		return Passage{}, false
	}
	text, at, rarest := r.Entry.Text, -1, 0.0
	folded := fold(nil, []byte(text))
	for term, weight := range weights {
		if i := q.index(term, folded); i >= 0 && weight > rarest {
			at, rarest = i, weight
		}
	}
	start := max(min(at-passageLead, len(text)-passageSize), 0)
	end := min(start+passageSize, len(text))
	shown := strings.ToValidUTF8(text[start:end], "")
	if start > 0 {
		shown = "…" + shown
	}
	if end < len(text) {
		shown += "…"
	}
	source := fmt.Sprintf("%s, conversation %s, %s", r.Time.Format("2006-01-02"), h.conversation, cmp.Or(r.Entry.Label, string(r.Entry.Role)))
	return Passage{source, shown}, at >= 0
}

package lsp

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"example.com/bulkhead/plugins/internal/plural"
	"example.com/bulkhead/plugins/internal/source"
	"example.com/bulkhead/sdk"
	"example.com/bulkhead/sdk/paths"
	"example.com/bulkhead/sdk/text"
	"example.com/bulkhead/sdk/tree"
)

const (
	// maxFiles bounds the files that one question hands to a server.
	maxFiles  = 300
	maxRounds = 3
)

// question is one call, put to one server.
type question struct {
	*server
	call *sdk.Call
	name name
	// mentioning are the server's files that hold the word, and within those of them
	// that the call pointed to, if it did.
	mentioning, within []source.Document
	// unasked counts the mentions past maxMentions.
	unasked int
	// room is how many bytes the answer may take.
	room int
	// lines caches the files that the answer quotes.
	lines map[string][]string
}

// answerer words what a tool says of the things that bear the name.
type answerer func(context.Context, *question, []target) (string, error)

func (all servers) tool(answer answerer) func(context.Context, *sdk.Call, arguments) (sdk.Result, error) {
	return func(ctx context.Context, call *sdk.Call, args arguments) (sdk.Result, error) {
		timeout, _, err := patience(call)
		if err != nil {
			return sdk.Result{}, err
		}
		p, err := survey(ctx, call)
		if err != nil {
			return sdk.Result{}, err
		}
		questions, err := all.questions(ctx, call, args, p.files)
		if err != nil {
			return sdk.Result{}, err
		}
		var parts []string
		failed := true
		for _, q := range questions {
			q.room = call.Budget.Bytes / len(questions) * 9 / 10
			part, err := q.ask(ctx, p, timeout, answer)
			if err != nil {
				part = fmt.Sprintf("No answer for %s: %v. Grep finds it as text.", q.name, err)
			}
			parts, failed = append(parts, part), failed && err != nil
		}
		return sdk.Result{Text: strings.Join(parts, "\n"), Failed: failed}, nil
	}
}

// questions picks the servers whose files hold the name.
func (all servers) questions(ctx context.Context, call *sdk.Call, args arguments, files []tree.File) ([]*question, error) {
	wanted, err := parseName(args.Name)
	if err != nil {
		return nil, err
	}
	pointed, info, err := tree.Stat(call, cmp.Or(args.FilePath, "."))
	if err != nil {
		return nil, tree.Suggest(ctx, call, err)
	}
	if !info.IsDir() && !slices.ContainsFunc(files, func(f tree.File) bool { return f.Abs == pointed.Abs }) {
		files = append(slices.Clip(files), pointed)
	}
	var questions []*question
	for _, s := range all {
		q := &question{server: s, call: call, name: wanted, lines: map[string][]string{}}
		q.mentioning = slices.Collect(q.search(ctx, files))
		for _, doc := range q.mentioning {
			if _, inside := paths.Within(pointed.Abs, doc.Abs); inside && pointed.Abs != call.Workspace {
				q.within = append(q.within, doc)
			}
		}
		if len(q.mentioning) > 0 {
			questions = append(questions, q)
		}
	}
	if len(questions) == 0 {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s is in no file that a language server reads; check the spelling, or use Grep", wanted.word))
	}
	// A path that does not hold the name was a guess, and the whole project is searched.
	if narrowed := slices.DeleteFunc(slices.Clone(questions), func(q *question) bool { return len(q.within) == 0 }); len(narrowed) > 0 {
		return narrowed, nil
	}
	return questions, nil
}

// search yields the server's files that hold the word.
func (q *question) search(ctx context.Context, files []tree.File) iter.Seq[source.Document] {
	return func(yield func(source.Document) bool) {
		for _, file := range files {
			if q.language(file.Path) == "" || ctx.Err() != nil {
				continue
			}
			doc, _ := source.Load(file) // What is binary or too large has no text.
			for range q.name.mentions(doc) {
				if !yield(doc) {
					return
				}
				break
			}
		}
	}
}

// ask gets an answer that no indexing ran beside, or says why there is none.
func (q *question) ask(ctx context.Context, p project, timeout time.Duration, answer answerer) (string, error) {
	release, err := q.take(ctx, ctx, q.call)
	if err != nil {
		return "", err
	}
	defer release()
	// A server that died between calls is found out only by using it.
	for again := q.client != nil; ; again = false {
		if err := q.start(q.call, p); err != nil {
			return "", err
		}
		q.call.Progress("asking " + q.server.name)
		began := time.Now()
		limited, cancel := context.WithTimeout(ctx, timeout)
		said, err := q.settled(limited, p, answer)
		cancel()
		if err == nil {
			q.checks = checks{}
			return said + q.caveats(), nil
		}
		if !again || q.client.Err() == nil {
			return "", q.explain(err, q.client.State().Heard.Before(began.Add(timeout/2)), timeout)
		}
	}
}

func (q *question) settled(ctx context.Context, p project, answer answerer) (string, error) {
	if err := q.catchUp(ctx, p); err != nil {
		return "", err
	}
	if !q.readsDisk {
		for _, doc := range q.handed() {
			q.open(doc)
		}
	}
	for round := 1; ; round++ {
		if err := q.client.Idle(ctx); err != nil {
			return "", err
		}
		before := q.client.State()
		targets, err := q.targets(ctx)
		said := fmt.Sprintf("%s knows no definition of %s, though the word is in %s. Grep finds it as text.", q.server.name, q.name, plural.Of(len(q.mentioning), "file"))
		if err == nil && len(targets) > 0 {
			said, err = answer(ctx, q, targets)
		}
		// Work that begins anew with every round is the server's answer to the question itself.
		undisturbed := before.Busy == "" && (q.client.State().Begun == before.Begun || round >= maxRounds)
		if undisturbed || unlessRefused(err) != nil {
			return said, err
		}
	}
}

func (q *question) handed() []source.Document { return q.mentioning[:min(len(q.mentioning), maxFiles)] }

func (q *question) open(doc source.Document) {
	q.client.Open(doc.Abs, q.language(doc.Path), plain(doc))
}

func (q *question) caveats() string {
	var notes string
	if trouble := q.client.State().Trouble; trouble != "" {
		notes += fmt.Sprintf("\n[This may be incomplete: %s could not load the project: %s]", q.server.name, text.Clip(trouble, 2*maxLine))
	}
	if len(q.mentioning) > maxFiles && (!q.readsDisk || len(q.within) == 0) {
		notes += fmt.Sprintf("\n[This may be incomplete: the word is in %d files, of which %d were looked into.]", len(q.mentioning), maxFiles)
	}
	if q.unasked > 0 {
		notes += fmt.Sprintf("\n[%d more mentions were not looked into, and may mean something else.]", q.unasked)
	}
	return notes
}

package harness

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/property"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/undo"
	"agent/store"
)

var (
	toolNameForm = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	callIDForm   = regexp.MustCompile(`^[A-Za-z0-9_.:-]{1,128}$`)
)

// Each check writes a journal, so there are fewer than by default. A flag on the command line wins.
func init() {
	if err := flag.Set("rapid.checks", "25"); err != nil {
		panic(err)
	}
}

func TestEveryPrefixOfAJournalBuildsAValidRequestAndOneView(t *testing.T) {
	base, st := newAgent(t), store.New(t.TempDir(), "/home/user/project")
	types := map[string]bool{}
	property.Check(t, func(t *rapid.T) {
		agent := *base
		agent.ContextWindow = rapid.SampledFrom([]int{4000, 100_000}).Draw(t, "window")
		w := &world{T: t, agent: &agent, store: st, session: newSession(t, st), live: map[uint64]view{}}
		defer func() { _ = w.session.Purge() }()
		agent.Model = modelFunc(w.stream)
		for range rapid.IntRange(2, 7).Draw(t, "steps") {
			w.step()
		}

		shared, err := w.session.Records(0, store.End) // These come from the store's cache, which all readers have used.
		must(t, err)
		w.reopen()
		events, err := w.session.Records(0, store.End)
		must(t, err)
		for i, e := range shared {
			if !reflect.DeepEqual(e, events[i]) {
				t.Fatalf("a reader has changed %+v into %+v", events[i], e)
			}
		}
		own, _, err := w.session.RecordsOf("", 0)
		must(t, err)
		for n := range len(events) + 1 {
			for _, b := range []builder{{model: "test/a", images: true, load: w.session.File}, {model: "test/b"}} {
				var h history
				h.take(slices.DeleteFunc(slices.Clone(own), func(e transcript.Event) bool { return e.Seq > uint64(n) }))
				b.build(h.summary, h.events)
				if err := valid(b.messages); err != nil {
					t.Fatalf("after %d records: %v\n%+v", n, err, b.messages)
				}
			}
			var fold transcript.Fold
			for _, e := range events[:n] {
				fold.Apply(e)
				types[e.Body.Type()] = true
			}
			if n > 0 {
				w.same("the live view", w.live[uint64(n)], viewOf(&fold))
			}
			w.follow(&store.Cursor{Seq: uint64(n)}, func(e transcript.Event) { fold.Apply(e) })
			w.same("a replay", viewOf(&fold), viewOf(&w.fold))
		}
		for _, tail := range w.tails {
			w.followTail(tail, events[tail.Head:])
		}
	})
	if len(types) < 15 {
		t.Errorf("the journals have only %v", types)
	}
}

// valid holds messages to the contract of model.Request.
func valid(messages []model.Message) error {
	var open []transcript.Call
	seen := map[string]bool{}
	for i, m := range messages {
		switch answers := m.Role == model.ToolResult; {
		case strings.TrimSpace(m.Text) == "" && (m.Text != "" || len(m.Media)+len(m.Calls) == 0):
			return fmt.Errorf("message %d is empty", i)
		case i == 0 && m.Role != model.User, i > 0 && !answers && m.Role == messages[i-1].Role:
			return fmt.Errorf("message %d is out of turn", i)
		case answers != (len(open) > 0), answers && m.CallID != open[0].ID:
			return fmt.Errorf("message %d leaves a call unanswered, or answers none", i)
		case answers:
			open = open[1:]
		default:
			open = m.Calls
		}
		for _, call := range m.Calls {
			var object map[string]any
			if json.Unmarshal(call.Arguments, &object) != nil || object == nil ||
				seen[call.ID] || !callIDForm.MatchString(call.ID) || !toolNameForm.MatchString(call.Name) {
				return fmt.Errorf("message %d has the bad call %+v", i, call)
			}
			seen[call.ID] = true
		}
	}
	if len(open) > 0 || len(messages) == 0 || messages[len(messages)-1].Role == model.Assistant {
		return errors.New("it is not the model's turn")
	}
	return nil
}

// view is a copy of what a fold shows of the records.
type view struct {
	Entries  []*transcript.Entry
	Queue    []transcript.User
	Approval *transcript.Approval
	Running  bool
}

func viewOf(f *transcript.Fold) view {
	return view{slices.Clone(f.Entries), append([]transcript.User(nil), f.Queue...), f.Approval, f.Running}
}

// world writes a journal through the real harness, with every choice drawn.
type world struct {
	*rapid.T
	agent   *Agent
	store   *store.Store
	session *store.Session

	// A reader follows it live, and keeps what it shows after each record.
	cursor store.Cursor
	fold   transcript.Fold
	live   map[uint64]view
	// tails are what pages that opened along the way began with.
	tails []transcript.Span

	replies int
	// escaped is a panic of rapid's, which Run would take for an internal error.
	escaped any
}

var errKilled = errors.New("killed")

func pick[T any](w *world, choices ...T) T { return rapid.SampledFrom(choices).Draw(w.T, "choice") }

func (w *world) add(body transcript.Body, blobs ...store.Blob) transcript.Event {
	e, err := w.session.Append(body, blobs...)
	must(w, err)
	return e
}

func (w *world) plot() media.File {
	file, err := media.Model.Open(w.agent.Workspace + "/plot.png")
	must(w, err)
	return file
}

func (w *world) step() {
	w.agent.Name, w.replies = pick(w, "test/a", "test/b"), 0
	switch pick(w, "say", "say", "attach", "dequeue", "compact", "die in a call", "rewind") {
	case "say":
		w.run(w.add(transcript.User{ID: transcript.NewID(), Text: "go"}))
	case "attach":
		files, blobs := store.Attach([]media.Attachment{{File: w.plot()}})
		w.run(w.add(transcript.User{ID: transcript.NewID(), Text: pick(w, "", " ", "look"), Files: files}, blobs...))
	case "dequeue":
		if len(w.fold.Queue) > 0 {
			w.run(w.add(w.fold.Queue[0]))
		}
	case "compact":
		_ = w.agent.Compact(context.Background(), w.session, "") // it may fail, as drawn
	case "rewind":
		prompts, err := Prompts(w.session)
		if must(w, err); len(prompts) > 0 {
			_, err = Rewind(undo.Tracker{Journal: w.session}, session.Rewind{To: pick(w, prompts...).Seq, Conversation: true})
			must(w, err)
		}
	case "die in a call":
		w.add(transcript.User{ID: transcript.NewID(), Text: "go"})
		reply := w.add(transcript.Assistant{Calls: []transcript.Call{sendPlot, sendPlot}})
		w.add(transcript.ToolStart{Anchor: transcript.Anchor{Seq: reply.Seq}})
		w.reopen()
	}
	w.meanwhile()
}

func (w *world) run(start transcript.Event) {
	err := w.agent.Run(context.Background(), Turn{Session: w.session, Start: start, Approve: w.approve, Steer: w.steer})
	switch {
	case w.escaped != nil:
		panic(w.escaped)
	case errors.Is(err, errKilled):
		w.reopen()
	case err != nil && strings.Contains(err.Error(), "internal error"):
		w.Fatal(err)
	default:
		Conclude(w.session, start.Seq, err, transcript.Changes{})
	}
}

func (w *world) notePanic() {
	if cause := recover(); cause != nil {
		w.escaped = cause
		panic(cause)
	}
}

func (w *world) reopen() {
	must(w, w.session.Close())
	session, err := w.store.Open(w.session.ID())
	must(w, err)
	w.session = session
	Recover(undo.Tracker{Journal: session})
	w.watch()
	if text, _ := w.fold.Reply(); w.fold.Running || w.fold.Approval != nil || text != "" {
		w.Fatalf("a run is still open: %+v", viewOf(&w.fold))
	}
}

// meanwhile is what others do to a session at any moment.
func (w *world) meanwhile() {
	w.watch()
	switch pick(w, "", "", "", "queue", "withdraw", "deliver") {
	case "queue":
		w.add(transcript.Queued{ID: transcript.NewID(), Text: "later"})
	case "withdraw":
		if len(w.fold.Queue) > 0 {
			w.add(transcript.Withdrawn{ID: w.fold.Queue[0].ID})
		}
	case "deliver":
		_, err := w.session.Deliver(transcript.Delivery{Origin: transcript.Origin{Kind: transcript.ByScript}}, []media.File{w.plot()})
		must(w, err)
	}
	w.watch()
}

func (w *world) stream(req model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	defer w.notePanic()
	must(w, valid(req.Messages))
	if len(req.Tools) == 0 {
		w.meanwhile()
		return model.Reply{Text: pick(w, "Summary", "Summary", "")}, nil
	}
	reply := model.Reply{Text: pick(w, "", " ", "Words", strings.Repeat("Many words. ", 500))}
	if pick(w, false, true) {
		reply.Reasoning = []transcript.Reasoning{{Text: "Hm"}}
		onDelta(transcript.Delta{Reasoning: "Hm"})
	}
	onDelta(transcript.Delta{Text: reply.Text[:len(reply.Text)/2]})
	w.meanwhile()
	onDelta(transcript.Delta{Text: reply.Text[len(reply.Text)/2:]})
	w.watch()
	if text, _ := w.fold.Reply(); text != reply.Text {
		w.Fatalf("the live reply is %q, want %q", text, reply.Text)
	}

	failures := []error{
		context.Canceled, errKilled, &model.Error{Fault: model.BadMedia}, &model.Error{Fault: model.Overflow},
		&model.Error{Fault: model.Transient}, &model.Error{Fault: model.Permanent},
	}
	if w.replies++; w.replies > 4 {
		return reply, nil
	}
	if pick(w, false, false, true) {
		return model.Reply{}, pick(w, failures...)
	}
	for range pick(w, 1, 0, 2, 3) {
		call := pick(w, sendPlot, transcript.Call{Name: "read", Arguments: []byte(`{"path":"plot.png"}`)},
			transcript.Call{Name: "read", Arguments: []byte(`{"path":"a`)}, transcript.Call{Name: "no such tool"}, transcript.Call{})
		call.ID = pick(w, "", "same", "not an ID", "c00000201", fmt.Sprint("call_", w.cursor.Seq))
		reply.Calls = append(reply.Calls, call)
	}
	reply.Truncated = pick(w, false, false, false, true)
	return reply, nil
}

func (w *world) approve(_ context.Context, _ string, request transcript.Approval, _ func([]string) error) (transcript.Decision, error) {
	defer w.notePanic()
	w.add(request)
	w.meanwhile()
	if err := pick(w, nil, nil, nil, context.Canceled, errKilled); err != nil {
		return transcript.Decision{}, err
	}
	choice := pick(w, transcript.AllowOnce, transcript.Deny)
	return w.add(transcript.Decision{ID: request.ID, Choice: choice}).Body.(transcript.Decision), nil
}

func (w *world) steer() error {
	defer w.notePanic()
	if w.watch(); len(w.fold.Queue) > 0 && pick(w, true, false) {
		w.add(transcript.Steer(w.fold.Queue[0]))
	}
	return nil
}

func (w *world) watch() {
	w.follow(&w.cursor, func(e transcript.Event) {
		w.fold.Apply(e)
		w.live[e.Seq] = viewOf(&w.fold)
		for i := 1; i < len(w.fold.Entries); i++ {
			if w.fold.Entries[i-1].ID >= w.fold.Entries[i].ID {
				w.Fatalf("entry %d is out of order after %+v", i, e)
			}
		}
	})
	tail, err := w.session.Span(store.End, 1+len(w.tails)%3)
	must(w, err)
	w.tails = append(w.tails, tail)
	w.followTail(tail, nil)
}

// followTail requires a page that opened at tail, has taken the later events and
// has then fetched all before it, to show the same as the reader of everything.
func (w *world) followTail(tail transcript.Span, later []transcript.Event) {
	fold := tail.Fold()
	for _, e := range later {
		if fold.Apply(e).Rebuilt {
			return // the page starts again from a new tail
		}
	}
	paged := viewOf(fold)
	for span := tail; span.Before != 0; {
		var err error
		span, err = w.session.Span(span.Before, 2)
		must(w, err)
		paged.Entries = append(span.Fold().Entries, paged.Entries...)
	}
	w.same("a paged view", paged, viewOf(&w.fold))
}

func (w *world) follow(cursor *store.Cursor, each func(transcript.Event)) {
	for more := true; more; {
		page, err := w.session.Read(cursor)
		must(w, err)
		for _, e := range page.Events {
			each(e)
		}
		more = page.More
	}
}

func (w *world) same(what string, got, want view) {
	if !reflect.DeepEqual(got, want) {
		gotJSON, _ := json.Marshal(got)
		wantJSON, _ := json.Marshal(want)
		w.Fatalf("%s shows\n%s, want\n%s", what, gotJSON, wantJSON)
	}
}

package companion

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent/companion/render"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

const (
	defaultTail = 60
	maxTail     = 500
	// replyGap is the least time between two frames of a streaming reply. The
	// deltas that come meanwhile are joined.
	replyGap = 50 * time.Millisecond
)

type pageEntry struct {
	ID   string `json:"id"`
	HTML string `json:"html"`
}

// spanFrame is a stretch of the transcript, in order.
type spanFrame struct {
	Entries []pageEntry `json:"entries"`
	Before  uint64      `json:"before"`
	Epoch   uint64      `json:"epoch"`
	// Summary is the ID of a compaction's summary, if that is among the entries.
	Summary string `json:"summary,omitempty"`
}

// entryFrame replaces an entry, or adds it after another.
type entryFrame struct {
	pageEntry
	After string `json:"after"`
}

// replyFrame extends the streaming reply: Settled follows what has settled
// before, and Tail replaces the rest.
type replyFrame struct {
	Reset    bool   `json:"reset"`
	Settled  string `json:"settled"`
	Tail     string `json:"tail"`
	Thinking bool   `json:"thinking"`
}

// span reads the span that the request's `before` and `tail` ask for.
func (s *Server) span(r *http.Request) (transcript.Span, error) {
	before, tail := uint64(store.End), uint64(defaultTail)
	for name, value := range map[string]*uint64{"before": &before, "tail": &tail} {
		if text := r.URL.Query().Get(name); text != "" {
			var err error
			if *value, err = strconv.ParseUint(text, 10, 64); err != nil || *value == 0 {
				return transcript.Span{}, wire.Errorf(wire.BadRequest, "%s must be a positive number", name)
			}
		}
	}
	return s.options.Host.Span(r.Context(), r.PathValue("id"), before, int(min(tail, maxTail)))
}

func (s *Server) earlierEntries(r *http.Request, _ none) (any, error) {
	span, err := s.span(r)
	return frameOf(span, span.Fold()), err
}

func frameOf(span transcript.Span, fold *transcript.Fold) spanFrame {
	frame := spanFrame{Entries: []pageEntry{}, Before: span.Before, Epoch: span.Epoch}
	for _, entry := range fold.Entries {
		frame.Entries = append(frame.Entries, pageEntry{entry.ID, render.Entry(entry)})
		if entry.Kind == transcript.SummaryEntry {
			frame.Summary = entry.ID
		}
	}
	return frame
}

var errRebuilt = errors.New("the transcript was rebuilt")

// entries streams a session as the page shows it: its end, and then what changes.
func (s *Server) entries(w http.ResponseWriter, r *http.Request) error {
	if r.URL.Query().Has("before") {
		return wire.Errorf(wire.BadRequest, "a stream starts at the end: `before` belongs to …/entries")
	}
	span, err := s.span(r)
	if err != nil {
		return err
	}
	wire.Stream(w, r, func(ctx context.Context, send wire.Send) {
		defer s.tabs.join(send)()
		for err == nil { // the page reconnects to learn why the stream ended
			view := &entriesView{send: send, fold: span.Fold(), seq: span.Head}
			view.status = func() statusFrame { return s.statusOf(r, view.fold) }
			// An owner of an earlier version cannot say, and the span's own count stands.
			if spent, err := s.options.Host.Spending(ctx, r.PathValue("id"), span.Head); err == nil {
				view.fold.Usage, view.fold.Context = spent.Usage, spent.Context
			}
			s.completeEnding(r, view.fold)
			err = errors.Join(view.emit("snapshot", frameOf(span, view.fold)), view.emit("status", view.status()), view.emit("usage", view.spending()))
			if err == nil {
				err = s.options.Host.Follow(ctx, r.PathValue("id"), span.Head, view.apply)
			}
			if errors.Is(err, errRebuilt) {
				span, err = s.span(r)
			}
		}
	})
	return nil
}

// entriesView is one connection's fold.
type entriesView struct {
	send   wire.Send
	status func() statusFrame
	fold   *transcript.Fold
	seq    uint64
	reply  render.Reply
}

func (v *entriesView) emit(event string, frame any) error { return v.send(v.seq, event, frame) }

func (v *entriesView) spending() store.Spending {
	return store.Spending{Usage: v.fold.Usage, Context: v.fold.Context}
}

func (v *entriesView) apply(e transcript.Event) error {
	wasState, wasQueued, wasSpent := state(v.fold), len(v.fold.Queue), v.spending()
	wasApproval, wasQuestion, wasAsking := v.fold.Approval, v.fold.Question, asksVisitor(v.fold)
	change := v.fold.Apply(e)
	v.seq = max(v.seq, e.Seq)
	if change.Rebuilt {
		return errRebuilt
	}
	var errs []error
	for _, entry := range change.Entries {
		frame := entryFrame{pageEntry: pageEntry{entry.ID, render.Entry(entry)}}
		at, _ := slices.BinarySearchFunc(v.fold.Entries, entry.ID, func(e *transcript.Entry, id string) int { return strings.Compare(e.ID, id) })
		if at > 0 {
			frame.After = v.fold.Entries[at-1].ID
		}
		errs = append(errs, v.emit("entry", frame))
	}
	errs = append(errs, v.emitNews(e))
	if state(v.fold) != wasState || len(v.fold.Queue) != wasQueued || v.fold.Approval != wasApproval || v.fold.Question != wasQuestion ||
		asksVisitor(v.fold) != wasAsking {
		errs = append(errs, v.emit("status", v.status()))
	}
	if v.spending() != wasSpent {
		errs = append(errs, v.emit("usage", v.spending()))
	}
	return errors.Join(errs...)
}

// emitNews sends what an event means beside its entries.
func (v *entriesView) emitNews(e transcript.Event) error {
	if e.Actor != "" {
		return v.emit("subagent", newsOf(e, v.fold))
	}
	switch body := e.Body.(type) {
	case transcript.Delta:
		defer time.Sleep(replyGap)
		return v.emitReply(body.Reset)
	case transcript.Assistant, transcript.Result:
		return v.emitReply(true)
	case transcript.BacklogDone:
		return v.emit(body.Type(), e)
	}
	return nil
}

func (v *entriesView) emitReply(reset bool) error {
	if reset {
		v.reply = render.Reply{}
	}
	text, reasoning := v.fold.Reply()
	settled, tail := v.reply.Extend(transcript.Steady(text))
	return v.emit("reply", replyFrame{reset, settled, tail, text == "" && reasoning != ""})
}

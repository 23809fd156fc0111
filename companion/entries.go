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
	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/view"
)

const (
	defaultTail = 60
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
	before, tail := uint64(session.End), uint64(defaultTail)
	for name, value := range map[string]*uint64{"before": &before, "tail": &tail} {
		if text := r.URL.Query().Get(name); text != "" {
			number, err := strconv.ParseUint(text, 10, 64)
			if err != nil || number == 0 {
				return transcript.Span{}, session.Errorf(session.BadRequest, "%s must be a positive number", name)
			}
			*value = number
		}
	}
	return session.Call(r.Context(), s.session(r), session.ReadSpan{Before: before, Entries: tail})
}

func (s *Server) earlierEntries(r *http.Request) (any, error) {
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

// summarisedEntries gives the page the turns that a compaction has taken out of
// the transcript. It returns the last entries whose IDs sort before the ID `before`.
func (s *Server) summarisedEntries(r *http.Request) (any, error) {
	if err := session.Do(r.Context(), s.session(r), session.CheckVisible{}); err != nil {
		return nil, err
	}
	events, err := session.Call(r.Context(), s.session(r), session.ReadAll{})
	if err != nil {
		return nil, err
	}
	var fold transcript.Fold
	for _, e := range events {
		if _, compacts := e.Body.(transcript.Compaction); !compacts {
			fold.Apply(e)
		}
	}
	before := r.URL.Query().Get("before")
	earlier := slices.DeleteFunc(fold.Entries, func(entry *transcript.Entry) bool { return entry.ID >= before })
	first, entries := max(len(earlier)-defaultTail, 0), []pageEntry{}
	for _, entry := range earlier[first:] {
		entries = append(entries, pageEntry{entry.ID, render.Entry(entry)})
	}
	return map[string]any{"entries": entries, "more": first > 0}, nil
}

var errRebuilt = errors.New("the transcript was rebuilt")

// entries streams a session as the page shows it: its end, and then what changes.
func (s *Server) entries(w http.ResponseWriter, r *http.Request) error {
	if r.URL.Query().Has("before") {
		return session.Errorf(session.BadRequest, "a stream starts at the end: `before` belongs to …/entries")
	}
	span, err := s.span(r)
	if err != nil {
		return err
	}
	httpapi.Stream(w, r, func(ctx context.Context, send httpapi.Send) {
		defer s.tabs.join(send)()
		setting := s.watchSetting(ctx, r, send)
		defer setting.stop()
		for err == nil { // the page reconnects to learn why the stream ended
			stream := &entriesStream{send: send, fold: span.Fold(), seq: span.Head, setting: setting}
			stream.status = func() statusFrame { return s.statusOf(r, stream.fold) }
			// An owner of an earlier version lacks this query. The span's own count is used then.
			if spent, err := session.Call(ctx, s.session(r), session.ReadSpending{Through: span.Head}); err == nil {
				stream.fold.Usage, stream.fold.Context = spent.Usage, spent.Context
			}
			s.completeEnding(r, stream.fold)
			err = errors.Join(stream.emit("snapshot", frameOf(span, stream.fold)), stream.emit("status", stream.status()), stream.emit("usage", stream.spending()))
			setting.refresh()
			if err == nil {
				err = s.session(r).Follow(ctx, span.Head, stream.apply)
			}
			if errors.Is(err, errRebuilt) {
				span, err = s.span(r)
			}
		}
	})
	return nil
}

// entriesStream turns a session's events into the frames of one connection.
type entriesStream struct {
	send    httpapi.Send
	status  func() statusFrame
	fold    *transcript.Fold
	seq     uint64
	reply   render.Reply
	setting *settingWatch
}

func (st *entriesStream) emit(event string, frame any) error { return st.send(st.seq, event, frame) }

func (st *entriesStream) spending() session.Spending {
	return session.Spending{Usage: st.fold.Usage, Context: st.fold.Context}
}

func (st *entriesStream) apply(e transcript.Event) error {
	wasState, wasQueued, wasSpent := state(st.fold), len(st.fold.Queue), st.spending()
	wasApproval, wasQuestion, wasAsking := st.fold.Approval, st.fold.Question, view.WaitsOnChannel(st.fold)
	change := st.fold.Apply(e)
	st.seq = max(st.seq, e.Seq)
	if change.Rebuilt {
		return errRebuilt
	}
	var errs []error
	for _, entry := range change.Entries {
		frame := entryFrame{pageEntry: pageEntry{entry.ID, render.Entry(entry)}}
		at, _ := slices.BinarySearchFunc(st.fold.Entries, entry.ID, func(e *transcript.Entry, id string) int { return strings.Compare(e.ID, id) })
		if at > 0 {
			frame.After = st.fold.Entries[at-1].ID
		}
		errs = append(errs, st.emit("entry", frame))
	}
	errs = append(errs, st.emitProgress(e))
	if state(st.fold) != wasState || len(st.fold.Queue) != wasQueued || st.fold.Approval != wasApproval || st.fold.Question != wasQuestion ||
		view.WaitsOnChannel(st.fold) != wasAsking {
		errs = append(errs, st.emit("status", st.status()))
	}
	if st.spending() != wasSpent {
		errs = append(errs, st.emit("usage", st.spending()))
	}
	return errors.Join(errs...)
}

// emitProgress sends the frames, other than entries, that an event causes.
func (st *entriesStream) emitProgress(e transcript.Event) error {
	if e.Actor != "" {
		return st.emit("subagent", subagentFrameOf(e, st.fold))
	}
	switch body := e.Body.(type) {
	case transcript.Delta:
		defer time.Sleep(replyGap)
		return st.emitReply(body.Reset)
	case transcript.Assistant, transcript.Result:
		return st.emitReply(true)
	case transcript.Setting:
		st.setting.refresh()
	case transcript.BacklogDone:
		return st.emit(body.Type(), e)
	}
	return nil
}

func (st *entriesStream) emitReply(reset bool) error {
	if reset {
		st.reply = render.Reply{}
	}
	text, reasoning := st.fold.Reply()
	settled, tail := st.reply.Extend(transcript.Steady(text))
	return st.emit("reply", replyFrame{reset, settled, tail, text == "" && reasoning != ""})
}

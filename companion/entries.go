package companion

import (
	"context"
	"net/http"
	"slices"

	"agent/companion/render"
	"agent/internal/transcript"
	"agent/internal/wire"
)

// pageEntry is an entry with its text rendered.
type pageEntry struct {
	*transcript.Entry
	HTML string `json:"html"`
}

// entriesFrame brings the page up to date. It orders nothing itself.
type entriesFrame struct {
	// Order is the ID of every entry to show.
	Order []string `json:"order"`
	// Entries are those that this connection has not yet carried.
	Entries []pageEntry `json:"entries"`
}

// statusFrame says what the agent is doing.
type statusFrame struct {
	Running  bool                 `json:"running"`
	Approval *transcript.Approval `json:"approval"`
	// MayApprove says whether this page can answer it.
	MayApprove bool `json:"may_approve"`
}

// entries streams a session as the page shows it: its deliveries, folded and rendered.
func (s *Server) entries(w http.ResponseWriter, r *http.Request) error {
	id := r.PathValue("id")
	wire.Stream(w, r, func(ctx context.Context, send wire.Send) {
		defer s.tabs.join(send)()
		view := &entriesView{send: send, sent: map[string]bool{}, mayApprove: func() bool {
			return s.mayApprove(r) && s.options.Host.Runs(id)
		}}
		_ = s.options.Host.Follow(ctx, id, 0, view.apply) // the page reconnects to learn why it ended
	})
	return nil
}

// entriesView is one connection's fold.
type entriesView struct {
	send       wire.Send
	mayApprove func() bool

	fold   transcript.Fold
	seq    uint64
	live   bool
	sent   map[string]bool
	status statusFrame
}

func onPage(entry *transcript.Entry) bool {
	return entry.Kind == transcript.DeliveryEntry || entry.Kind == transcript.HeadingEntry || entry.Kind == transcript.SummaryEntry
}

func (v *entriesView) apply(e transcript.Event) error {
	change := v.fold.Apply(e)
	v.seq = max(v.seq, e.Seq)
	_, caughtUp := e.Body.(transcript.BacklogDone)
	if v.live = v.live || caughtUp; !v.live {
		return nil
	}
	if caughtUp || change.Rebuilt || slices.ContainsFunc(change.Entries, onPage) {
		if err := v.send(v.seq, "entries", v.frame()); err != nil {
			return err
		}
	}
	if caughtUp || v.status.Running != v.fold.Running || v.status.Approval != v.fold.Approval {
		v.status = statusFrame{v.fold.Running, v.fold.Approval, v.mayApprove()}
		return v.send(v.seq, "status", v.status.printable())
	}
	return nil
}

func (v *entriesView) frame() entriesFrame {
	frame := entriesFrame{Order: []string{}, Entries: []pageEntry{}}
	for _, entry := range v.fold.Entries {
		if !onPage(entry) {
			continue
		}
		frame.Order = append(frame.Order, entry.ID)
		if !v.sent[entry.ID] {
			v.sent[entry.ID] = true
			frame.Entries = append(frame.Entries, pageEntry{entry, render.Markdown(entry.Text)})
		}
	}
	return frame
}

// printable spells out the controls in what is to be approved, which a browser would hide.
func (f statusFrame) printable() statusFrame {
	if f.Approval != nil {
		shown := *f.Approval
		shown.Title, shown.Command = transcript.Line(shown.Title), transcript.Exact(shown.Command)
		shown.Diff, shown.Text = transcript.Printable(shown.Diff), transcript.Printable(shown.Text)
		f.Approval = &shown
	}
	return f
}

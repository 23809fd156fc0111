package companion

import (
	"net/http"
	"slices"
	"time"

	"agent/companion/render"
	"agent/internal/question"
	"agent/internal/transcript"
	"agent/store"
)

// statusFrame says what the agent is doing, and what it waits for.
type statusFrame struct {
	State string            `json:"state"`
	Ended transcript.Status `json:"ended"`
	Queue []transcript.User `json:"queue"`
	// Paused has the IDs of the queued messages that wait to be resumed.
	Paused   []string             `json:"paused,omitempty"`
	Approval *transcript.Approval `json:"approval"`
	// MayApprove says whether this page can answer the approval.
	MayApprove bool          `json:"may_approve"`
	Question   *pageQuestion `json:"question"`
	// AsksVisitor says that the run waits, but not for the user.
	AsksVisitor bool `json:"asks_visitor,omitempty"`
}

type pageQuestion struct {
	ID        string            `json:"id"`
	HTML      string            `json:"html"`
	Format    transcript.Format `json:"format"`
	Options   []string          `json:"options,omitempty"`
	Fields    []question.Field  `json:"fields,omitempty"`
	Link      string            `json:"link,omitempty"`
	TimeoutAt time.Time         `json:"timeout_at,omitzero"`
}

func state(fold *transcript.Fold) string {
	switch {
	case fold.Approval != nil || fold.Question != nil:
		return "waiting"
	case fold.Running:
		return "working"
	}
	return "idle"
}

// asksVisitor reports whether a call waits though nothing is open for the user.
func asksVisitor(fold *transcript.Fold) bool {
	return state(fold) == "working" && slices.ContainsFunc(fold.Entries, func(e *transcript.Entry) bool {
		return e.Card.Tool == "ask_user" && e.Card.State == transcript.CallWaiting
	})
}

// status is for a hidden tab, which has no stream and still has a title to keep true.
func (s *Server) status(r *http.Request, _ none) (any, error) {
	span, err := s.options.Host.Span(r.Context(), r.PathValue("id"), store.End, 1)
	if err != nil {
		return nil, err
	}
	fold := span.Fold()
	s.completeEnding(r, fold)
	return map[string]any{"state": state(fold), "ended": fold.Ended, "asks_visitor": asksVisitor(fold)}, nil
}

// completeEnding tells the fold of a span how the last run ended, if that was before the span.
func (s *Server) completeEnding(r *http.Request, fold *transcript.Fold) {
	if fold.Ended == "" {
		activity, _ := s.options.Host.Activity(r.Context(), r.PathValue("id")) // an owner of an earlier version cannot say
		fold.Ended = activity.Ended
	}
}

// statusOf describes fold for the page that made the request.
func (s *Server) statusOf(r *http.Request, fold *transcript.Fold) statusFrame {
	frame := statusFrame{
		State: state(fold), Ended: fold.Ended, Queue: []transcript.User{}, AsksVisitor: asksVisitor(fold),
		MayApprove: s.mayApprove(r) && s.options.Host.Runs(r.PathValue("id")),
	}
	for _, message := range fold.Queue {
		const glimpse = 500
		message.Text = transcript.Printable(message.Text[:min(len(message.Text), glimpse)])
		frame.Queue = append(frame.Queue, message)
	}
	if len(fold.Queue) > 0 {
		var err error
		// An owner of an earlier version cannot say, but its queue is paused when nothing runs.
		if frame.Paused, err = s.options.Host.Paused(r.Context(), r.PathValue("id")); err != nil && !fold.Running {
			for _, message := range fold.Queue {
				frame.Paused = append(frame.Paused, message.ID)
			}
		}
	}
	if fold.Approval != nil {
		// A browser would hide the controls in what is to be approved.
		shown := *fold.Approval
		shown.Title, shown.Command = transcript.Line(shown.Title), transcript.Exact(shown.Command)
		shown.Diff, shown.Text = transcript.Printable(shown.Diff), transcript.Printable(shown.Text)
		frame.Approval = &shown
	}
	if q := fold.Question; q != nil {
		frame.Question = &pageQuestion{q.ID, render.Markdown(q.Question), q.Format, q.Options, question.Fields(*q), "", q.TimeoutAt}
		if q.Format == transcript.ExternalFormat {
			frame.Question.Link = question.Link(*q, origin(r))
		}
	}
	return frame
}

// origin is the companion's as the browser sees it, which a tunnel or a proxy changes.
func origin(r *http.Request) string {
	if r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

package companion

import (
	"html"
	"net/http"
	"strings"
	"time"

	"agent/companion/render"
	"agent/internal/question"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/view"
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
	// Server is the MCP server that asks, if one does.
	Server string `json:"server,omitempty"`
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

// status is for a hidden tab, which has no stream but must keep its title up to date.
func (s *Server) status(r *http.Request) (any, error) {
	span, err := session.Call(r.Context(), s.session(r), session.ReadSpan{Before: session.End, Entries: 1})
	if err != nil {
		return nil, err
	}
	fold := span.Fold()
	s.completeEnding(r, fold)
	status := map[string]any{"state": state(fold), "ended": fold.Ended, "asks_visitor": view.WaitsOnChannel(fold)}
	// An owner of an earlier version lacks this query.
	if live, _ := session.Call(r.Context(), s.session(r), session.ReadLiveState{}); !live.CompactingSince.IsZero() {
		status["compacting"] = true
	}
	return status, nil
}

// completeEnding tells the fold of a span how the last run ended, if that was before the span.
func (s *Server) completeEnding(r *http.Request, fold *transcript.Fold) {
	if fold.Ended == "" {
		activity, _ := session.Call(r.Context(), s.session(r), session.ReadActivity{}) // an owner of an earlier version lacks this query
		fold.Ended = activity.Ended
	}
}

// statusOf describes fold for the page that made the request.
func (s *Server) statusOf(r *http.Request, fold *transcript.Fold) statusFrame {
	frame := statusFrame{State: state(fold), Ended: fold.Ended, Queue: []transcript.User{}, AsksVisitor: view.WaitsOnChannel(fold)}
	if s.mayApprove(r) {
		info, _ := session.Call(r.Context(), s.session(r), session.Describe{}) // a missing session has nothing to approve
		frame.MayApprove = info.OwnedHere
	}
	for _, message := range fold.Queue {
		const previewBytes = 500
		message.Text = transcript.Printable(message.Text[:min(len(message.Text), previewBytes)])
		frame.Queue = append(frame.Queue, message)
	}
	if len(fold.Queue) > 0 {
		paused, err := session.Call(r.Context(), s.session(r), session.ReadPaused{})
		frame.Paused = paused
		// An owner of an earlier version lacks this query, but its queue is paused when nothing runs.
		if err != nil && !fold.Running {
			for _, message := range fold.Queue {
				frame.Paused = append(frame.Paused, message.ID)
			}
		}
	}
	if fold.Approval != nil {
		frame.Approval = new(view.Approval(*fold.Approval))
	}
	if q := fold.Question; q != nil {
		frame.Question = &pageQuestion{q.ID, render.Markdown(q.Question), q.Format, q.Options, question.Fields(*q), "", q.TimeoutAt, q.Server}
		if q.Server != "" { // A server's words are not Markdown, and must not become links.
			frame.Question.HTML = "<p>" + strings.ReplaceAll(html.EscapeString(transcript.Printable(q.Question)), "\n", "<br>") + "</p>"
		}
		if q.Format == transcript.ExternalFormat {
			frame.Question.Link = question.Link(*q, origin(r))
		}
	}
	return frame
}

// origin returns the companion's origin as the browser sees it. A tunnel or a proxy changes that.
func origin(r *http.Request) string {
	if r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

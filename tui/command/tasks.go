package command

import (
	"context"
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/view"
	"agent/tui/list"
	"agent/tui/sheet"
	"agent/tui/styled"
	pane "agent/tui/transcript"
)

// Tasks runs /tasks, which lists subagents and background jobs.
type Tasks struct{ *Env }

func (t Tasks) show() {
	t.CompleteFold()
	p := &sheet.Picker{
		Name: "Subagents and background jobs", Empty: "This session has started no subagent and no background job.",
		Source: func() []list.Item { return append(t.jobItems(), t.subagentItems()...) },
	}
	t.Sheets.Pick(p, "Enter to open", t.Open, sheet.Action{Key: tcell.KeyCtrlX, Hint: "Ctrl+X to stop a job", Do: t.stopJob})
}

func (t Tasks) listJobs() []session.Job {
	jobs, err := call(t.Env, session.ReadJobs{})
	t.Notices.Report(err)
	return jobs
}

// jobItems and subagentItems list the newest first.
func (t Tasks) jobItems() (items []list.Item) {
	for _, job := range slices.Backward(t.listJobs()) {
		state, detail := transcript.CallFailed, "job "+job.ID+" · "+styled.Inline(job.State)
		switch {
		case job.Running:
			state, detail = transcript.CallRunning, detail+" "+styled.Clock(time.Since(job.Started))
			if len(job.URLs) > 0 {
				detail = styled.Inline(job.URLs[0]) + " · " + detail // A narrow row loses its end.
			}
		case job.State == "exit code 0":
			state = transcript.CallOK
		case job.State == "stopped":
			state = transcript.CallInterrupted
		}
		items = append(items, list.Item{
			ID: job.ID, Name: styled.Inline(job.Command), Mark: pane.StateMark(state), Detail: styled.New(detail, styled.Dim), Ticks: job.Running,
		})
	}
	return items
}

func (t Tasks) subagentItems() (items []list.Item) {
	progress := map[string]string{}
	note := func(fold *transcript.Fold) {
		for _, e := range fold.Entries {
			if e.Card.Task != "" {
				progress[e.Card.Task] = " · " + styled.Inline(e.Card.Progress)
			}
		}
	}
	note(t.Fold)
	for _, sub := range t.Fold.Subagents {
		note(&sub.Fold)
	}
	for _, sub := range slices.Backward(t.Fold.Subagents) {
		detail := styled.New("subagent · "+view.StateWord(sub.State)+progress[sub.ID], styled.Dim)
		items = append(items, list.Item{ID: sub.ID, Name: sub.Name, Mark: pane.StateMark(sub.State), Detail: detail})
	}
	return items
}

// Open shows a subagent's transcript, or a job's whole command and its links.
func (t Tasks) Open(id string) {
	if sub := t.Fold.Subagent(id); sub != nil {
		t.openSubagent(sub)
	}
	for _, job := range t.listJobs() {
		if job.ID == id {
			body := styled.Marked("$ ", styled.Dim, job.Command, styled.Plain)
			for _, url := range job.URLs {
				body = append(body, styled.Marked("  ", styled.Plain, url, styled.Blue.Url(url))...)
			}
			t.Sheets.View("Job "+id, body)
		}
	}
}

func (t Tasks) openSubagent(sub *transcript.Subagent) {
	v := pane.New(&sub.Fold, sub.ID, t.Send)
	t.Sheets.Open(&sheet.Viewer{
		Source: v, Keys: v.Key, KeysHint: "↑/↓ pick · Enter open · y copy",
		Heading: func() styled.Line {
			return styled.New("Subagent "+styled.Inline(sub.Name), styled.Bold).Add(" · "+view.StateWord(sub.State), styled.Dim)
		},
	})
}

func (t Tasks) stopJob(id string) {
	if t.Fold.Subagent(id) != nil {
		t.Notices.Say(styled.Yellow, "That is a subagent. It stops when you interrupt the run.")
		return
	}
	t.Scope.Async(func(context.Context) func() {
		err := t.do(session.StopJob{JobID: id})
		return func() { t.Notices.Report(err) }
	})
}

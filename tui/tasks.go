package tui

import (
	"context"
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/tui/styled"
)

// Jobs is the background commands of this process.
type Jobs interface {
	List(sessionID string) []tool.JobInfo
	// Stop waits for the job's end.
	Stop(sessionID, jobID string) error
}

func (c *controller) showTasks() {
	c.completeFold()
	c.pick(&picker{
		name: "Subagents and background jobs", empty: "This session has started no subagent and no background job.",
		source:  func() []item { return append(c.jobItems(), c.subagentItems()...) },
		actions: []action{{tcell.KeyEnter, "Enter to open", c.openTask}, {tcell.KeyCtrlX, "Ctrl+X to stop a job", c.stopJob}},
	})
}

func (c *controller) listJobs() []tool.JobInfo {
	if c.options.Jobs == nil {
		return nil
	}
	return c.options.Jobs.List(c.session.ID())
}

// jobItems and subagentItems have the newest first.
func (c *controller) jobItems() (items []item) {
	for _, job := range slices.Backward(c.listJobs()) {
		state, detail := transcript.CallFailed, "job "+job.ID+" · "+inline(job.State)
		switch {
		case job.Running:
			state, detail = transcript.CallRunning, detail+" "+clock(time.Since(job.Started))
		case job.State == "exit code 0":
			state = transcript.CallOK
		case job.State == "stopped":
			state = transcript.CallInterrupted
		}
		items = append(items, item{
			id: job.ID, name: inline(job.Command), mark: stateMark(state), detail: styled.New(detail, styled.Dim), ticks: job.Running,
		})
	}
	return items
}

func (c *controller) subagentItems() (items []item) {
	progress := map[string]string{}
	note := func(fold *transcript.Fold) {
		for _, e := range fold.Entries {
			if e.Card.Task != "" {
				progress[e.Card.Task] = " · " + inline(e.Card.Progress)
			}
		}
	}
	note(&c.fold)
	for _, sub := range c.fold.Subagents {
		note(&sub.Fold)
	}
	for _, sub := range slices.Backward(c.fold.Subagents) {
		detail := styled.New("subagent · "+stateWord(sub.State)+progress[sub.ID], styled.Dim)
		items = append(items, item{id: sub.ID, name: sub.Name, mark: stateMark(sub.State), detail: detail})
	}
	return items
}

func stateWord(state transcript.State) string {
	switch state {
	case transcript.CallOK:
		return "done"
	case transcript.CallFailed:
		return "failed"
	default:
		return string(state)
	}
}

// openTask shows a subagent's transcript, or a job's whole command.
func (c *controller) openTask(id string) {
	if sub := c.fold.Subagent(id); sub != nil {
		c.openSubagent(sub)
	}
	for _, job := range c.listJobs() {
		if job.ID == id {
			c.view("Job "+id, marked("$ ", styled.Dim, job.Command, styled.Plain))
		}
	}
}

func (c *controller) openSubagent(sub *transcript.Subagent) {
	v := newTranscriptView(&sub.Fold)
	v.actor = sub.ID
	c.open(&viewer{
		searchable: v,
		heading: func() styled.Line {
			return styled.New("Subagent "+inline(sub.Name), styled.Bold).Add(" · "+stateWord(sub.State), styled.Dim)
		},
		keys: func(key *tcell.EventKey) bool { return c.cardKey(v, key) }, keysHint: "↑/↓ pick · Enter open · y copy",
	})
}

// transcripts returns the views that are open, the uppermost last.
func (w *window) transcripts() []*transcriptView {
	views := []*transcriptView{w.transcript}
	for _, s := range w.sheets {
		if view := transcriptIn(s); view != nil {
			views = append(views, view)
		}
	}
	return views
}

// transcriptIn is nil unless the sheet is a subagent's transcript.
func transcriptIn(s sheet) (view *transcriptView) {
	if v, ok := s.(*viewer); ok {
		view, _ = v.searchable.(*transcriptView)
	}
	return view
}

func (c *controller) stopJob(id string) {
	if c.fold.Subagent(id) != nil {
		c.notices.say(styled.Yellow, "That is a subagent. It stops when you interrupt the run.")
		return
	}
	c.spawn(func(context.Context) {
		err := c.options.Jobs.Stop(c.session.ID(), id)
		c.post(func() { c.notices.report(err) })
	})
}

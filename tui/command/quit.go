package command

import (
	"slices"

	"agent/internal/session"
	"agent/tui/sheet"
	"agent/tui/styled"
)

// Quitter ends the program, and asks what is to become of the runs in progress.
type Quitter struct {
	*Env
	// question is the open question about the run on the screen, if there is one.
	question sheet.Sheet
}

// Quit stops the program. It asks first if sessions work in the background, or if the run on the screen could be finished headless.
func (q *Quitter) Quit() {
	running, canFinish := q.Host.Background(), q.FinishHeadless != nil
	info := q.Session.Info()
	shownRuns := canFinish && q.Fold.Running && info.Connector == ""
	if shownRuns {
		running = slices.Insert(running, 0, session.Background{Title: titleOf(info)})
	}
	if len(running) == 0 {
		q.stop()
		return
	}
	body := styled.Paragraph("Quitting interrupts what is still working:")
	for _, b := range running {
		body = append(body, styled.Marked("● ", styled.Cyan, styled.Inline(b.Title), styled.Bold)...)
	}
	choices := []sheet.Choice{{Name: "Interrupt and quit", Do: q.stop}}
	if canFinish {
		body = slices.Concat(body, []*styled.Block{styled.BlankRow()}, styled.Paragraph("Headless, a run goes on with the same mode and rules, even if you close the terminal. "+
			"Whatever would ask you is blocked, and background jobs stop. `agent -c` follows it."))
		choices = append(choices, sheet.Choice{Name: "Finish headless and quit", Do: func() {
			q.FinishHeadless()
			q.stop()
		}})
	}
	q.Sheets.Confirm("Quit?", body, choices...)
	if shownRuns {
		q.question = q.Sheets.Top()
	}
}

// QuitIfIdle quits if the user is being asked about a run which has ended since, and nothing else is left to ask about.
func (q *Quitter) QuitIfIdle() {
	asking := q.question != nil && q.question == q.Sheets.Top()
	if asking && !q.Fold.Running && len(q.Fold.Queue) == 0 && len(q.Host.Background()) == 0 {
		q.stop()
	}
}

func (q *Quitter) stop() { q.Scope.Stop(nil) }

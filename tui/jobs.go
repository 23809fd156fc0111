package tui

import (
	"context"
	"fmt"
	"slices"
	"time"

	"agent/internal/session"
	"agent/tui/loop"
	"agent/tui/styled"
)

// jobPoll is how often the links are read again while a job runs. A server starts to listen without any event.
const jobPoll = time.Second

// jobLinks shows the links to the servers that the session's background jobs run.
type jobLinks struct {
	session session.Session
	scope   *loop.Scope
	wake    chan struct{}
	links   []jobLink
}

type jobLink struct{ url, command string }

func newJobLinks(s session.Session, scope *loop.Scope) *jobLinks {
	return &jobLinks{session: s, scope: scope, wake: make(chan struct{}, 1)}
}

// watch keeps the links up to date until the scope is closed. While no job runs, it waits for refresh.
func (j *jobLinks) watch() {
	j.scope.Spawn(func(ctx context.Context) {
		var shown []jobLink
		for ctx.Err() == nil {
			links, running := j.read(ctx)
			if !slices.Equal(links, shown) {
				shown = links
				j.scope.Post(func() { j.links = links })
			}
			var poll <-chan time.Time
			if running {
				poll = time.After(jobPoll)
			}
			select {
			case <-poll:
			case <-j.wake:
			case <-ctx.Done():
			}
		}
	})
}

func (j *jobLinks) refresh() {
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

// read returns the links, the newest job's first, and reports whether any job runs.
func (j *jobLinks) read(ctx context.Context) (links []jobLink, running bool) {
	jobs, _ := session.Call(ctx, j.session, session.ReadJobs{}) // /tasks reports the error.
	for _, job := range slices.Backward(jobs) {
		running = running || job.Running
		for _, url := range job.URLs {
			links = append(links, jobLink{url, job.Command})
		}
	}
	return links, running
}

// rows has a row for each of the first few links.
func (j *jobLinks) rows(width int) (rows []styled.Line) {
	const most = 3
	for i, link := range j.links {
		if i == most-1 && len(j.links) > most {
			return append(rows, styled.New(fmt.Sprintf("  and %d more in /tasks", len(j.links)-i), styled.Dim).Clip(width-1))
		}
		row := styled.New("● ", styled.Cyan).Add(link.url, styled.Blue.Url(link.url)).Add(" · "+styled.Inline(link.command), styled.Dim)
		rows = append(rows, row.Clip(width-1))
	}
	return rows
}

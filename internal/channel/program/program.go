package program

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"agent/internal/channel"
	"agent/internal/config"
	"agent/internal/crash"
	"agent/internal/tool/stdio"
)

// The pause before a restart doubles from the first to the longest. A program
// that has run for as long as that begins again at the first.
const (
	firstPause   = 500 * time.Millisecond
	longestPause = time.Minute
)

// program is one configured program, across its restarts.
type program struct {
	config.Connector
	owner   *Programs
	secrets stdio.Secrets
	pace    *rate.Limiter

	mu      sync.Mutex
	state   state
	changed chan struct{}
	// reported keeps a program that fails in one way from being reported at each restart.
	reported string
}

type state struct {
	// listing is from the last hello, and outlasts a restart.
	listing channel.Listing
	// link is nil while the program is not running.
	link    *link
	problem string
}

func (p *program) current() (state, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state, p.changed
}

func (p *program) change(edit func(*state)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit(&p.state)
	close(p.changed)
	p.changed = make(chan struct{})
}

// await returns the state once it is as wanted, or as it is when waiting must end.
func (p *program) await(ctx context.Context, wanted func(state) bool) state {
	for {
		s, changed := p.current()
		if wanted(s) {
			return s
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return s
		case <-p.owner.ctx.Done():
			return s
		}
	}
}

func (p *program) named(problem string) error { return fmt.Errorf("connector %s: %s", p.Name, problem) }

func (p *program) complain(problem string) {
	if p.owner.ctx.Err() != nil {
		return
	}
	problem, isNew := p.secrets.Line(problem), false
	p.change(func(s *state) { isNew, p.reported, s.problem = p.reported != problem, problem, problem })
	if to := p.owner.listener.Load(); isNew && to != nil && to.report != nil {
		to.report(p.named(problem))
	}
}

func (p *program) run(ctx context.Context) {
	if obstacle := Obstacle(p.Connector); obstacle != "" {
		p.complain(obstacle)
		return
	}
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := p.serve(ctx)
		if time.Since(began) > longestPause {
			pause = firstPause
			p.change(func(*state) { p.reported = "" })
		}
		p.complain(err.Error())
		if !sleep(ctx, pause) {
			return
		}
	}
}

// serve runs the program once, and says why that ended.
func (p *program) serve(ctx context.Context) error {
	o := p.owner.options
	process, err := stdio.Start(p.Command, o.Workspace, slices.Concat(o.Environ, p.Env), maxLine)
	if err != nil {
		return err
	}
	l := newLink(ctx, p, process)
	l.wg.Go(func() {
		defer crash.Guard()
		l.end(l.read())
	})
	<-l.ctx.Done()
	process.HangUp()
	l.wg.Wait()
	// The lock goes only now, so that two programs never listen at once.
	l.unlock()
	p.change(func(s *state) { s.link = nil })
	return l.cause()
}

// sleep reports whether all of d has passed.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

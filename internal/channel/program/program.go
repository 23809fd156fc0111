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

// The pause before a restart doubles from firstPause up to longestPause. It is reset once a program has
// run for longer than longestPause.
const (
	firstPause   = 500 * time.Millisecond
	longestPause = time.Minute
)

// program is one configured program, across its restarts.
type program struct {
	config.Connector
	owner   *Programs
	secrets stdio.Secrets
	limiter *rate.Limiter

	mu      sync.Mutex
	state   state
	changed chan struct{}
	// reported is the last problem that was reported, so that the same failure is not reported at each restart.
	reported string
}

type state struct {
	// listing is from the last hello, and outlasts a restart.
	listing channel.Listing
	// connection is nil while the program is not running.
	connection *connection
	problem    string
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

// await returns the program's state once wanted accepts it, or when ctx ends or the programs are closed.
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

func (p *program) problemError(problem string) error {
	return fmt.Errorf("connector %s: %s", p.Name, problem)
}

func (p *program) reportProblem(problem string) {
	if p.owner.ctx.Err() != nil {
		return
	}
	problem, isNew := p.secrets.Line(problem), false
	p.change(func(s *state) { isNew, p.reported, s.problem = p.reported != problem, problem, problem })
	if to := p.owner.listener.Load(); isNew && to != nil && to.report != nil {
		to.report(p.problemError(problem))
	}
}

func (p *program) run(ctx context.Context) {
	if obstacle := Obstacle(p.Connector); obstacle != "" {
		p.reportProblem(obstacle)
		return
	}
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := p.serve(ctx)
		if time.Since(began) > longestPause {
			pause = firstPause
			p.change(func(*state) { p.reported = "" })
		}
		p.reportProblem(err.Error())
		if !sleep(ctx, pause) {
			return
		}
	}
}

// serve runs one process of the program, and returns why it ended.
func (p *program) serve(ctx context.Context) error {
	o := p.owner.options
	process, err := stdio.Start(p.Command, o.Workspace, slices.Concat(o.Environ, p.Env), maxLine)
	if err != nil {
		return err
	}
	c := newConnection(ctx, p, process)
	c.wg.Go(func() {
		defer crash.Guard()
		c.end(c.read())
	})
	<-c.ctx.Done()
	process.HangUp()
	c.wg.Wait()
	// The lock is released only after the process has gone, so that two copies never listen at once.
	c.unlock()
	p.change(func(s *state) { s.connection = nil })
	return c.cause()
}

// sleep waits for d, and reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

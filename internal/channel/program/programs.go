// Package program makes connectors of programs that speak JSON lines on stdio,
// in the protocol of docs/connectors.md.
//
// Each program has one goroutine, which starts it, serves it and starts it again.
// A program's failure is reported by Problems, and affects only its own channel.
// Nothing is ever sent to a program twice.
package program

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"agent/internal/channel"
	"agent/internal/config"
	"agent/internal/crash"
	"agent/internal/tool/stdio"
)

// Options is what all programs share.
type Options struct {
	Workspace string
	// Environ is the programs' environment, without API keys.
	Environ []string
	// DataDir holds the lock files that let only one process listen to each program.
	DataDir string
	// Wait is how long a run waits for a program that is starting. Zero is 5 s.
	Wait time.Duration
	// Timeout is how long a program has to say hello, to read a line or to give a result. Zero is 25 s,
	// which is less than the host allows for sending a reply.
	Timeout time.Duration
}

// Programs is the configured programs. Goroutines can share it.
type Programs struct {
	options  Options
	programs []*program
	ctx      context.Context
	cancel   context.CancelFunc
	wg       sync.WaitGroup

	starting sync.Once
	started  time.Time
	// listener is nil until Listen.
	listener atomic.Pointer[listener]
}

type listener struct {
	channel.Inbox
	report func(error)
}

// New starts no program. Listen or the first call of Connectors does that. The caller must call Close.
func New(connectors []config.Connector, o Options) *Programs {
	o.Wait, o.Timeout = cmp.Or(o.Wait, 5*time.Second), cmp.Or(o.Timeout, 25*time.Second)
	ps := &Programs{options: o}
	ps.ctx, ps.cancel = context.WithCancel(context.Background())
	for _, c := range connectors {
		ps.programs = append(ps.programs, &program{
			Connector: c, owner: ps, secrets: stdio.SecretsOf(c.Command, c.Env, nil), limiter: rate.NewLimiter(perSecond, burst), changed: make(chan struct{}),
		})
	}
	return ps
}

// Obstacle returns why a connector cannot be started, or "" if it can.
func Obstacle(c config.Connector) string {
	if name := strings.ToLower(c.Name); name == "web" || strings.HasPrefix(name, "builtin.") {
		return "its name is that of a built-in channel: choose another"
	}
	if err := (channel.Listing{Name: c.Name}).Validate(); err != nil {
		return err.Error()
	}
	return c.Problem
}

// Listen starts the programs in the background. It hands their messages to inbox while no other process is
// listening to them. If report is not nil, it is called with each new problem.
func (ps *Programs) Listen(inbox channel.Inbox, report func(error)) {
	ps.listener.Store(&listener{inbox, report})
	ps.start()
}

func (ps *Programs) start() {
	ps.starting.Do(func() {
		ps.started = time.Now()
		for _, p := range ps.programs {
			ps.wg.Go(func() {
				defer crash.Guard()
				p.run(ps.ctx)
			})
		}
	})
}

// Connectors returns the programs that have said hello. It waits for those that are still starting, but no
// later than Options.Wait after the programs were first started.
func (ps *Programs) Connectors(ctx context.Context) (connectors []channel.Connector) {
	ps.start()
	ctx, cancel := context.WithDeadline(ctx, ps.started.Add(ps.options.Wait))
	defer cancel()
	for _, p := range ps.programs {
		if s := p.await(ctx, func(s state) bool { return s.listing.Name != "" || s.problem != "" }); s.listing.Name != "" {
			connectors = append(connectors, p.connector(s.listing))
		}
	}
	return connectors
}

// Problems returns one printable line, without secrets, for each program that has a problem. Call
// Connectors first, so that the programs have had time to start.
func (ps *Programs) Problems() (problems []error) {
	for _, p := range ps.programs {
		if s, _ := p.current(); s.problem != "" {
			problems = append(problems, p.problemError(s.problem))
		} else if s.listing.Name == "" {
			problems = append(problems, p.problemError(fmt.Sprintf("it has not said hello in %v; later runs have it once it does", ps.options.Wait)))
		}
	}
	return problems
}

// Close stops all programs and waits until they have exited. It can be called more than once.
func (ps *Programs) Close() {
	ps.starting.Do(func() {})
	ps.cancel()
	ps.wg.Wait()
}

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

// serve runs one process of the program, and returns why it ended, with its last output.
func (p *program) serve(ctx context.Context) error {
	o := p.owner.options
	process, err := stdio.Start(p.Command, o.Workspace, slices.Concat(o.Environ, p.Env), maxLine)
	if err != nil {
		return err
	}
	c := &connection{
		program: p, process: process, timeout: o.Timeout,
		drained: make(chan struct{}), waiting: make(chan input, maxWaiting), unlock: func() {},
	}
	c.ctx, c.end = context.WithCancelCause(ctx)
	c.start(func() { c.end(c.read()) })
	<-c.ctx.Done()
	process.HangUp()
	c.wg.Wait()
	// The lock is released only after the process has gone, so that two copies never listen at once.
	c.unlock()
	p.change(func(s *state) { s.connection = nil })
	return process.Explain(context.Cause(c.ctx), "of the protocol", io.EOF)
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

// Package program makes connectors of programs that speak JSON lines on stdio,
// in the protocol of docs/connectors.md.
//
// Each program has one goroutine, which starts it, serves it and starts it again.
// Whatever goes wrong with one ends in Problems, and costs its channel and no more.
// Nothing is ever sent to a program twice.
package program

import (
	"cmp"
	"context"
	"fmt"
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
	// Environ holds no key.
	Environ []string
	// DataDir holds the locks that choose one listener among processes.
	DataDir string
	// Wait is how long a run waits for a program that is starting. Zero is 5 s.
	Wait time.Duration
	// Timeout is how long a program has for its hello and for each line. Zero is
	// 25 s, within what the host gives a reply.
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

// New starts nothing: Listen does, or else the first call of Connectors. Close must be called.
func New(connectors []config.Connector, o Options) *Programs {
	o.Wait, o.Timeout = cmp.Or(o.Wait, 5*time.Second), cmp.Or(o.Timeout, 25*time.Second)
	ps := &Programs{options: o}
	ps.ctx, ps.cancel = context.WithCancel(context.Background())
	for _, c := range connectors {
		ps.programs = append(ps.programs, &program{
			Connector: c, owner: ps, secrets: stdio.SecretsOf(c.Command, c.Env, nil), pace: rate.NewLimiter(perSecond, burst), changed: make(chan struct{}),
		})
	}
	return ps
}

// Obstacle says why a connector is never started, or is empty.
func Obstacle(c config.Connector) string {
	if name := strings.ToLower(c.Name); name == "web" || strings.HasPrefix(name, "builtin.") {
		return "its name is that of a built-in channel: choose another"
	}
	if err := (channel.Listing{Name: c.Name}).Validate(); err != nil {
		return err.Error()
	}
	return c.Problem
}

// Listen starts the programs in the background, and hands their messages to inbox
// whenever no other process does. Report, if not nil, is told each new problem.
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

// Connectors returns the programs that have said hello. It waits for those that
// are starting for the first time, until Wait has passed since then.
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

// Problems has one printable line, without secrets, for each program that is not
// as it should be. It is for after Connectors.
func (ps *Programs) Problems() (problems []error) {
	for _, p := range ps.programs {
		if s, _ := p.current(); s.problem != "" {
			problems = append(problems, p.named(s.problem))
		} else if s.listing.Name == "" {
			problems = append(problems, p.named(fmt.Sprintf("it has not said hello in %v; later runs have it once it does", ps.options.Wait)))
		}
	}
	return problems
}

// Close stops all programs at once, and waits until they have gone. It can be repeated.
func (ps *Programs) Close() {
	ps.starting.Do(func() {})
	ps.cancel()
	ps.wg.Wait()
}

package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"agent/internal/config"
	"agent/internal/tool/stdio"
)

const (
	// renewalPause keeps a server that forgets every session from being hammered.
	renewalPause = time.Second
	// maxRestarts is how often in a row a server that ends is started again. The
	// count starts afresh once the server has stayed up for steadyTime.
	maxRestarts = 5
	steadyTime  = time.Minute
)

// server is one configured server, across its restarts.
type server struct {
	config.MCPServer
	owner   *Servers
	secrets stdio.Secrets

	view view
	stop context.CancelFunc
	done chan struct{}
}

// view is what others see of a server. It is replaced, never changed.
type view struct {
	state   State
	problem string
	// late is set once a starting server's Wait has passed.
	late bool
	// offers stay while a server starts again by itself, so that the model's list
	// of tools, and with it the provider's cache, is not disturbed.
	offers  []offer
	session *session
}

func (v view) awaited() bool { return v.state == Starting && !v.late && len(v.offers) == 0 }

// publish shows v, unless the run that ctx belongs to has been stopped.
func (srv *server) publish(ctx context.Context, v view) {
	v.problem = srv.secrets.Line(v.problem)
	srv.owner.mu.Lock()
	defer srv.owner.mu.Unlock()
	if ctx.Err() == nil {
		srv.view = v
		srv.owner.announce()
	}
}

// awaitStart returns the server's view once it is ready or has failed.
func (srv *server) awaitStart(ctx context.Context) (view, error) {
	for {
		srv.owner.mu.Lock()
		v, changed := srv.view, srv.owner.changed
		srv.owner.mu.Unlock()
		if v.state != Starting {
			return v, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return view{}, context.Cause(ctx)
		case <-srv.owner.ctx.Done():
			return view{}, errServersClosed
		}
	}
}

// run serves until the server cannot start, has ended too often, or ctx is done.
func (srv *server) run(ctx context.Context) {
	starting, restarts := view{state: Starting}, 0
	for {
		renewal := time.After(renewalPause)
		s, v, err := srv.start(ctx, starting)
		if err != nil {
			srv.publish(ctx, view{state: Failed, problem: err.Error()})
			return
		}
		v.problem = cmp.Or(v.problem, starting.problem)
		srv.publish(ctx, v)
		started := time.Now()
		offers, err := srv.follow(ctx, s, v.offers)
		if time.Since(started) >= steadyTime {
			restarts = 0
		}

		next, expired := view{state: Starting, offers: offers}, errors.Is(err, errExpired)
		switch {
		case expired:
		case restarts < maxRestarts:
			restarts++
			next.problem = "restarted, since " + err.Error()
		default:
			next = view{state: Failed, problem: fmt.Sprintf("given up after %d restarts, since %v", restarts, err)}
		}
		srv.publish(ctx, next)
		s.release()
		if expired {
			select {
			case <-renewal:
			case <-ctx.Done():
			}
		}
		if next.state == Failed || ctx.Err() != nil {
			return
		}
		starting = next
	}
}

// start connects and lists the tools. A slow server, such as one that npx is
// still fetching, has until its Timeout, though no run waits that long for it.
func (srv *server) start(ctx context.Context, starting view) (*session, view, error) {
	if srv.Problem != "" {
		return nil, view{}, errors.New(srv.Problem)
	}
	noted := make(chan struct{})
	overdue := time.AfterFunc(srv.Wait, func() {
		defer close(noted)
		v := starting
		v.late = true
		if srv.Wait > 0 && len(v.offers) == 0 {
			v.problem = fmt.Sprintf("it has not answered in %v; its tools are added when it does", srv.Wait)
		}
		srv.publish(ctx, v)
	})
	defer func() {
		if !overdue.Stop() {
			<-noted
		}
	}()

	limit := max(srv.Wait, srv.Timeout)
	limited, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not answer in %v", limit))
	defer cancel()
	s, err := srv.connect(limited)
	if err != nil {
		return nil, view{}, err
	}
	v, err := srv.list(limited, s)
	if err != nil {
		return nil, view{}, s.abandon(limited, err)
	}
	return s, v, nil
}

// follow keeps the tools current until the session ends. It returns the last
// offers, and the reason for the end.
func (srv *server) follow(ctx context.Context, s *session, offers []offer) ([]offer, error) {
	ended := make(chan error, 1)
	go func() { ended <- s.Wait() }()
	for {
		select {
		case <-s.toolsChanged:
			limited, cancel := context.WithTimeout(ctx, srv.Timeout)
			// The tools that are known stay on offer if this fails.
			if v, err := srv.list(limited, s); err == nil {
				offers = v.offers
				srv.publish(ctx, v)
			}
			cancel()
		case err := <-ended:
			return offers, s.abandon(ctx, err)
		case <-ctx.Done():
			s.close()
			<-ended
			return offers, ctx.Err()
		}
	}
}

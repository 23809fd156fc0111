package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agent/internal/config"
	"agent/internal/tool/stdio"
)

// renewalPause keeps a server that forgets every session from being hammered.
const renewalPause = time.Second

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
	late    bool
	offers  []offer
	session *session
}

func (v view) awaited() bool { return v.state == Starting && !v.late }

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

func (srv *server) current() view {
	srv.owner.mu.Lock()
	defer srv.owner.mu.Unlock()
	return srv.view
}

// run serves until the server fails or ctx is done.
func (srv *server) run(ctx context.Context) {
	for {
		renewal := time.After(renewalPause)
		s, v, err := srv.start(ctx)
		if err == nil {
			srv.publish(ctx, v)
			err = srv.follow(ctx, s)
		}
		if s == nil || !errors.Is(err, errExpired) {
			srv.publish(ctx, view{state: Failed, problem: err.Error()})
			s.release()
			return
		}
		srv.publish(ctx, view{state: Starting})
		s.release()
		select {
		case <-renewal:
		case <-ctx.Done():
			return
		}
	}
}

// start connects and lists the tools. A slow server, such as one that npx is
// still fetching, has until its Timeout, though no run waits that long for it.
func (srv *server) start(ctx context.Context) (*session, view, error) {
	if srv.Problem != "" {
		return nil, view{}, errors.New(srv.Problem)
	}
	noted := make(chan struct{})
	overdue := time.AfterFunc(srv.Wait, func() {
		defer close(noted)
		v := view{state: Starting, late: true}
		if srv.Wait > 0 {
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

// follow keeps the tools current until the session ends, and says why it did.
func (srv *server) follow(ctx context.Context, s *session) error {
	ended := make(chan error, 1)
	go func() { ended <- s.Wait() }()
	for {
		select {
		case <-s.toolsChanged:
			limited, cancel := context.WithTimeout(ctx, srv.Timeout)
			// The tools that are known stay on offer if this fails.
			if v, err := srv.list(limited, s); err == nil {
				srv.publish(ctx, v)
			}
			cancel()
		case err := <-ended:
			return s.abandon(ctx, err)
		case <-ctx.Done():
			s.close()
			<-ended
			return ctx.Err()
		}
	}
}

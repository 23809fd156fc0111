package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"agent/internal/config"
	"agent/internal/crash"
	"agent/internal/session"
)

const (
	// minReconnectInterval keeps a server that forgets every session from being hammered.
	minReconnectInterval = time.Second
	// maxRestarts is how often in a row a server that ends is started again. The
	// count starts afresh once the server has stayed up for stableUptime.
	maxRestarts  = 5
	stableUptime = time.Minute
)

// server is one configured server, across its restarts.
type server struct {
	config.MCPServer
	owner   *Servers
	secrets secrets
	callers callers
	// openLinks maps the ID of each link that the user is being asked to visit to the function that closes that question.
	openLinks sync.Map
	// signIn is nil for a server that takes none.
	signIn *signIn

	serverView serverView
	prompts    []Prompt
	stop       context.CancelFunc
	done       chan struct{}
}

// serverView is a snapshot of a server's state, for other goroutines to read. It is replaced, never changed.
type serverView struct {
	state   string
	problem string
	// needsSignIn is set if that is why the server failed to start.
	needsSignIn *signInError
	// late is set once a starting server's Wait has passed.
	late bool
	// tools stay listed while a server restarts by itself, so that the model's list of tools does not change
	// and the provider's prompt cache stays valid.
	tools   []remoteTool
	session *connection
}

// blocksRun reports whether a run should wait for the server before it lists its tools.
func (v serverView) blocksRun() bool {
	return v.state == session.ServerStarting && !v.late && len(v.tools) == 0
}

// publish makes v the server's view, unless ctx is done, which means that the server was stopped or restarted.
func (srv *server) publish(ctx context.Context, v serverView) {
	v.problem = srv.secrets.Line(v.problem)
	srv.owner.mu.Lock()
	defer srv.owner.mu.Unlock()
	if ctx.Err() == nil {
		srv.serverView = v
		srv.owner.notifyChange()
	}
}

// awaitStart returns the server's view once it is ready or has failed.
func (srv *server) awaitStart(ctx context.Context) (serverView, error) {
	for {
		srv.owner.mu.Lock()
		v, changed := srv.serverView, srv.owner.changed
		srv.owner.mu.Unlock()
		if v.state != session.ServerStarting {
			return v, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return serverView{}, context.Cause(ctx)
		case <-srv.owner.ctx.Done():
			return serverView{}, errServersClosed
		}
	}
}

// run serves until the server cannot start, has ended too often, or ctx is done.
func (srv *server) run(ctx context.Context) {
	starting, restarts := serverView{state: session.ServerStarting}, 0
	for {
		mayReconnect := time.After(minReconnectInterval)
		s, v, err := srv.start(ctx, starting)
		if err != nil {
			needed, _ := errors.AsType[*signInError](err)
			srv.publish(ctx, serverView{state: session.ServerFailed, problem: err.Error(), needsSignIn: needed})
			if needed != nil {
				srv.awaitSignIn(ctx)
			}
			return
		}
		v.problem = cmp.Or(v.problem, starting.problem)
		srv.publish(ctx, v)
		started := time.Now()
		tools, err := srv.follow(ctx, s, v.tools)
		if time.Since(started) >= stableUptime {
			restarts = 0
		}

		next, expired := serverView{state: session.ServerStarting, tools: tools}, errors.Is(err, errExpired)
		switch {
		case expired:
		case restarts < maxRestarts:
			restarts++
			next.problem = "restarted, since " + err.Error()
		default:
			next = serverView{state: session.ServerFailed, problem: fmt.Sprintf("given up after %d restarts, since %v", restarts, err)}
		}
		srv.publish(ctx, next)
		close(s.settled)
		if expired {
			select {
			case <-mayReconnect:
			case <-ctx.Done():
			}
		}
		if next.state == session.ServerFailed || ctx.Err() != nil {
			return
		}
		starting = next
	}
}

// start connects and lists the tools. A slow server, such as one that npx is still fetching, may take its whole
// Timeout, but runs stop waiting for it after its Wait.
func (srv *server) start(ctx context.Context, starting serverView) (*connection, serverView, error) {
	if srv.Problem != "" {
		return nil, serverView{}, errors.New(srv.Problem)
	}
	published := make(chan struct{})
	overdue := time.AfterFunc(srv.Wait, func() {
		defer close(published)
		v := starting
		v.late = true
		if srv.Wait > 0 && len(v.tools) == 0 {
			v.problem = fmt.Sprintf("it has not answered in %v; its tools are added when it does", srv.Wait)
		}
		srv.publish(ctx, v)
	})
	defer func() {
		if !overdue.Stop() {
			<-published
		}
	}()

	limit := max(srv.Wait, srv.Timeout)
	limited, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not answer in %v", limit))
	defer cancel()
	s, err := srv.connect(limited)
	if err != nil {
		return nil, serverView{}, err
	}
	v, err := srv.list(limited, s)
	if err != nil {
		return nil, serverView{}, s.closeWithError(limited, err)
	}
	return s, v, nil
}

// follow keeps the lists of tools and prompts current until the session ends. It returns the last tools, and why the session ended.
func (srv *server) follow(ctx context.Context, s *connection, tools []remoteTool) ([]remoteTool, error) {
	var listing sync.WaitGroup
	defer listing.Wait()
	connected, stopListing := context.WithCancel(ctx)
	defer stopListing()
	listing.Go(func() {
		defer crash.Guard()
		srv.followPrompts(connected, s)
	})
	ended := make(chan error, 1)
	go func() { ended <- s.Wait() }()
	for {
		select {
		case <-s.toolsChanged:
			limited, cancel := context.WithTimeout(ctx, srv.Timeout)
			// If this fails, the previous list stays.
			if v, err := srv.list(limited, s); err == nil {
				tools = v.tools
				srv.publish(ctx, v)
			}
			cancel()
		case err := <-ended:
			return tools, s.closeWithError(ctx, err)
		case <-ctx.Done():
			s.close()
			<-ended
			return tools, ctx.Err()
		}
	}
}

// Package mcp offers the model the tools of Model Context Protocol servers, over stdio and streamable HTTP.
// It offers the user their prompts and resources, and passes on their questions (elicit.go).
//
// Each server has one goroutine, which connects, keeps the list of tools current, restarts the server if it
// ends, and cleans up. A server's failure never fails a run: it shows in Status, and at worst that server's
// tools are missing. The schema files rewrite each tool's JSON Schema into a form that every provider accepts.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"agent/internal/config"
	"agent/internal/crash"
	"agent/internal/session"
	"agent/internal/tool"
)

// maxTools leaves room for the built-in tools within OpenAI's 128.
const maxTools = 100

var errServersClosed = errors.New("the MCP servers have been closed")

// Options is what all servers share.
type Options struct {
	// Workspace is the working directory of a server's command, and the root that servers are told about.
	Workspace string
	// Environ is the environment of a server's command. It holds no API key.
	Environ []string
	Version string
	// SignIn returns where a server's sign-in is stored. If it is nil, no server gets a token.
	SignIn func(config.MCPServer) *config.Secret
	// Conceal, if set, is given each token before it is first sent.
	Conceal func(secrets []string)
}

// Servers runs the configured servers. It is safe for concurrent use.
type Servers struct {
	options Options
	ctx     context.Context
	cancel  context.CancelFunc
	wg      sync.WaitGroup
	servers []*server

	// mu guards changed and each server's view, prompts, stop and done.
	mu      sync.Mutex
	changed chan struct{}
}

// Start starts the servers in the background. Close must be called.
func Start(servers []config.MCPServer, o Options) *Servers {
	s := &Servers{options: o, changed: make(chan struct{})}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range servers {
		srv := &server{MCPServer: c, owner: s, signIn: newSignIn(s.ctx, c, o)}
		srv.secrets = newSecrets(srv)
		s.servers = append(s.servers, srv)
		s.launch(srv)
	}
	return s
}

// launch runs srv once its previous run has ended. The caller holds mu.
func (s *Servers) launch(srv *server) {
	previous, done := srv.done, make(chan struct{})
	ctx, stop := context.WithCancel(s.ctx)
	srv.serverView, srv.stop, srv.done = serverView{state: session.ServerStarting}, stop, done
	s.wg.Go(func() {
		defer crash.Guard()
		defer close(done)
		defer stop()
		if previous != nil {
			<-previous
		}
		srv.run(ctx)
		srv.signIn.awaitRefresh()
	})
}

// notifyChange wakes the goroutines that wait for a change. The caller holds mu.
func (s *Servers) notifyChange() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// Tools returns the tools of the servers that are ready or restarting, in the order of the servers and then by
// name. It first waits for each server that is starting, for at most that server's Wait from its start.
func (s *Servers) Tools(ctx context.Context, env tool.Env) []tool.Tool {
	s.restartSignedIn()
	views, changed := s.snapshot()
	for ctx.Err() == nil && slices.ContainsFunc(views, serverView.blocksRun) {
		select {
		case <-changed:
		case <-ctx.Done():
		case <-s.ctx.Done():
			return nil
		}
		views, changed = s.snapshot()
	}
	var tools []tool.Tool
	for i, v := range views {
		for _, o := range v.tools {
			tools = append(tools, s.servers[i].tool(o, env))
		}
	}
	return tools
}

// Status describes each server, in the order given to Start. A Problem does not name its server. It says why the
// server failed, is late to start or was restarted, or which of its tools are left out.
func (s *Servers) Status() []session.Server {
	views, _ := s.snapshot()
	all := make([]session.Server, len(views))
	for i, v := range views {
		all[i] = session.Server{Name: s.servers[i].Name, State: v.state, Problem: v.problem}
		for _, o := range v.tools {
			all[i].Tools = append(all[i].Tools, o.Name)
		}
	}
	return all
}

// Changed returns a channel that is closed at the next change of Status. Call it before Status, to miss no change.
func (s *Servers) Changed() <-chan struct{} {
	_, changed := s.snapshot()
	return changed
}

// snapshot returns each server's view, with at most maxTools tools in total.
func (s *Servers) snapshot() ([]serverView, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	views, room := make([]serverView, len(s.servers)), maxTools
	for i, srv := range s.servers {
		v := srv.serverView
		if len(v.tools) > room {
			v.tools = v.tools[:room]
			v.problem = fmt.Sprintf("only %d of its tools are offered, since all servers together may have %d", room, maxTools)
		}
		views[i], room = v, room-len(v.tools)
	}
	return views, s.changed
}

// Restart stops a server and starts it again, in the background.
func (s *Servers) Restart(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.servers, func(srv *server) bool { return srv.Name == name })
	if i < 0 {
		return fmt.Errorf("no MCP server is named %q; a server is an [mcp.NAME] table in the config", name)
	}
	if s.ctx.Err() != nil {
		return errServersClosed
	}
	s.servers[i].stop()
	s.launch(s.servers[i])
	s.notifyChange()
	return nil
}

// Close stops all servers at once, and waits until they have gone.
func (s *Servers) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.wg.Wait()
}

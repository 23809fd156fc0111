package acp

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"agent/internal/session"
	"agent/internal/transcript"
)

// NewSession implements sdk.Agent.
func (a *agent) NewSession(ctx context.Context, r sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	t, err := a.open(ctx, "", Workspace{r.Cwd, r.AdditionalDirectories, serversOf(r.McpServers)}, false)
	if err != nil {
		return sdk.NewSessionResponse{}, requestError(err)
	}
	return sdk.NewSessionResponse{SessionId: t.id, Modes: t.modeState(), ConfigOptions: t.configOptions()}, nil
}

// LoadSession implements sdk.AgentLoader. It sends the history before it returns.
func (a *agent) LoadSession(ctx context.Context, r sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	if r.SessionId == "" {
		return sdk.LoadSessionResponse{}, requestError(errNoID)
	}
	t, err := a.open(ctx, r.SessionId, Workspace{r.Cwd, r.AdditionalDirectories, serversOf(r.McpServers)}, true)
	if err != nil {
		return sdk.LoadSessionResponse{}, requestError(err)
	}
	return sdk.LoadSessionResponse{Modes: t.modeState(), ConfigOptions: t.configOptions()}, nil
}

// ResumeSession implements sdk.Agent. It is LoadSession for an editor that has kept the history.
func (a *agent) ResumeSession(ctx context.Context, r sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	if r.SessionId == "" {
		return sdk.ResumeSessionResponse{}, requestError(errNoID)
	}
	t, err := a.open(ctx, r.SessionId, Workspace{r.Cwd, r.AdditionalDirectories, serversOf(r.McpServers)}, false)
	if err != nil {
		return sdk.ResumeSessionResponse{}, requestError(err)
	}
	return sdk.ResumeSessionResponse{Modes: t.modeState(), ConfigOptions: t.configOptions()}, nil
}

var errNoID = errors.New("the request names no session")

// open starts a thread on a session, or on a new one if id is empty. ctx is the request's.
func (a *agent) open(ctx context.Context, id sdk.SessionId, w Workspace, replay bool) (*thread, error) {
	if err := checkAbsolute(slices.Concat([]string{w.Dir}, w.AddDirs)...); err != nil {
		return nil, err
	}
	t, history, err := a.addThread(ctx, id, w)
	if err != nil {
		return nil, err
	}
	t.feed.load(history, replay)
	// An editor drops the updates of a session that it does not know yet. The SDK ends ctx once it has sent the response.
	t.start(ctx.Done())
	return t, nil
}

func (a *agent) addThread(ctx context.Context, id sdk.SessionId, w Workspace) (*thread, []transcript.Event, error) {
	a.opening.Lock()
	defer a.opening.Unlock()
	if a.closed {
		return nil, nil, session.Errorf(session.Busy, "agent is shutting down")
	}
	engine, err := a.options.Start(w)
	if err != nil {
		return nil, nil, err
	}
	if earlier := a.removeThread(id); earlier != nil { // It holds the session's lock, and may have other servers.
		if err := earlier.close(); err != nil {
			return nil, nil, errors.Join(err, engine.Close())
		}
	}
	held, history, err := openSession(ctx, engine.Host, string(id))
	if err != nil {
		return nil, nil, errors.Join(err, engine.Close())
	}
	t := newThread(a, engine, held, folderOf(held.Info(), w.Dir))
	a.mu.Lock()
	defer a.mu.Unlock()
	a.threads[t.id] = t
	return t, history, nil
}

// openSession claims a session that has a model to run it, and reads its records.
func openSession(ctx context.Context, host session.Host, id string) (session.Held, []transcript.Event, error) {
	held, err := host.Open(ctx, session.Open{ID: id})
	if err != nil {
		return nil, nil, err
	}
	if err := session.Do(ctx, held, session.ReadAgent{}); err != nil {
		return nil, nil, err
	}
	history, err := session.Call(ctx, held, session.ReadAll{})
	return held, history, err
}

// folderOf returns the editor's own path to a session's workspace, which may lead through a
// symbolic link. A session in a worktree has another folder than the one that the editor names.
func folderOf(info session.Info, dir string) string {
	if resolved, _ := filepath.EvalSymlinks(dir); resolved != info.Workspace {
		return info.Workspace
	}
	return dir
}

func checkAbsolute(dirs ...string) error {
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			return badRequest("the folder %q must be given as an absolute path", dir)
		}
	}
	return nil
}

func serversOf(given []sdk.McpServer) (servers []Server) {
	const unsupported = "the editor offers it over a transport other than stdio, streamable HTTP and SSE"
	for _, s := range given {
		switch {
		case s.Stdio != nil:
			env := map[string]string{}
			for _, variable := range s.Stdio.Env {
				env[variable.Name] = variable.Value
			}
			servers = append(servers, Server{Name: s.Stdio.Name, Command: append([]string{s.Stdio.Command}, s.Stdio.Args...), Env: env})
		case s.Http != nil:
			servers = append(servers, Server{Name: s.Http.Name, URL: s.Http.Url, Headers: headersOf(s.Http.Headers)})
		case s.Sse != nil:
			servers = append(servers, Server{Name: s.Sse.Name, URL: s.Sse.Url, Headers: headersOf(s.Sse.Headers)})
		case s.Acp != nil:
			servers = append(servers, Server{Name: s.Acp.Name, Problem: unsupported})
		}
	}
	return servers
}

func headersOf(given []sdk.HttpHeader) map[string]string {
	headers := map[string]string{}
	for _, header := range given {
		headers[header.Name] = header.Value
	}
	return headers
}

func (a *agent) thread(id sdk.SessionId) (*thread, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if t := a.threads[id]; t != nil {
		return t, nil
	}
	return nil, session.Errorf(session.NotFound, "session %.80q is not open: load it, or start a new one", id)
}

// removeThread returns nil if the session is not open.
func (a *agent) removeThread(id sdk.SessionId) *thread {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.threads[id]
	delete(a.threads, id)
	return t
}

func (a *agent) closeThread(id sdk.SessionId) error {
	a.opening.Lock()
	defer a.opening.Unlock()
	if t := a.removeThread(id); t != nil {
		return t.close()
	}
	return nil
}

// CloseSession implements sdk.Agent.
func (a *agent) CloseSession(_ context.Context, r sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	return sdk.CloseSessionResponse{}, requestError(a.closeThread(r.SessionId))
}

// DeleteSession implements sdk.Agent. It moves the session to the trash. One that is gone already is no error.
func (a *agent) DeleteSession(ctx context.Context, r sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	err := a.closeThread(r.SessionId)
	if err == nil {
		err = a.options.Trash(ctx, string(r.SessionId))
	}
	if session.Is(err, session.NotFound) {
		err = nil
	}
	return sdk.DeleteSessionResponse{}, requestError(err)
}

// ListSessions implements sdk.Agent.
func (a *agent) ListSessions(_ context.Context, r sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	response, dir := sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}, ""
	if r.Cwd != nil {
		dir = *r.Cwd
		if err := checkAbsolute(dir); err != nil {
			return response, requestError(err)
		}
	}
	infos, err := a.options.List(dir)
	for _, info := range infos {
		if info.Trashed || info.Provisional || info.Connector != "" {
			continue
		}
		listed := sdk.SessionInfo{SessionId: sdk.SessionId(info.ID), Cwd: cmp.Or(dir, info.Workspace), UpdatedAt: new(info.Used.Format(time.RFC3339))}
		if info.Title != "" {
			listed.Title = new(transcript.Line(info.Title))
		}
		response.Sessions = append(response.Sessions, listed)
	}
	return response, requestError(err)
}

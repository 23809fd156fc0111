// Package acp is the front end of `agent acp`. It speaks the Agent Client Protocol,
// with which an editor hosts the agent.
//
// Each session that the editor opens is a thread, and has an engine of its own, since
// the editor gives each its own folder and MCP servers. A thread follows its session's
// events for as long as it is open, so the editor also sees the messages that arrive
// from the page or a script. A prompt only submits a message, and waits until the
// editor has been sent that message's run.
package acp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"agent/internal/session"
	"agent/internal/transcript"
)

// lastWritesTimeout is how long an editor that has stopped reading can delay the exit.
const lastWritesTimeout = 5 * time.Second

// Options configures Serve.
type Options struct {
	// In and Out carry the protocol, and Log gets its diagnostics.
	In       io.Reader
	Out, Log io.Writer
	Version  string
	// Start wires the engine of one session.
	Start func(Workspace) (*Engine, error)
	// List returns the sessions of a folder, or those of every folder for "".
	List func(dir string) ([]session.Info, error)
	// Trash moves a session of any folder to the trash.
	Trash func(ctx context.Context, id string) error
}

// Workspace is what the editor gives a session to work with. Its paths are absolute.
type Workspace struct {
	Dir     string
	AddDirs []string
	Servers []Server
}

// Server is one of the editor's MCP servers. It has a Command, a URL or a Problem.
type Server struct {
	Name    string
	Command []string
	Env     map[string]string
	URL     string
	Headers map[string]string
	// Problem says why the server cannot be used.
	Problem string
}

// Engine runs one session.
type Engine struct {
	Host session.Host
	// Warnings are about the workspace's set-up.
	Warnings []string
	// Models lists the models on offer, as PROVIDER/MODEL.
	Models func() []string
	// DeliveryLink and QuestionLink open the companion's port. They return a link to
	// a delivery, and the link that answers an external question.
	DeliveryLink func(sessionID, deliveryID string) (string, error)
	QuestionLink func(transcript.Question) (string, error)
	// Close interrupts the run, stops every child process and frees the session's lock.
	Close func() error
}

// agent answers the editor's requests.
type agent struct {
	options Options
	conn    *sdk.AgentSideConnection
	// showsForms says that the editor can put a form to the user.
	showsForms atomic.Bool
	// workers are the goroutines of all threads.
	workers sync.WaitGroup

	// opening makes opening or closing a thread one step. It is taken before mu, and guards closed.
	opening sync.Mutex
	closed  bool
	mu      sync.Mutex
	threads map[sdk.SessionId]*thread
}

// Serve answers an editor until it closes In or ctx ends, and then closes every session.
func Serve(ctx context.Context, o Options) error {
	a := &agent{options: o, threads: map[sdk.SessionId]*thread{}}
	stream := newStream(o.In, o.Out)
	a.conn = sdk.NewAgentSideConnection(a, stream, stream)
	a.conn.SetLogger(slog.New(slog.NewTextHandler(o.Log, &slog.HandlerOptions{Level: slog.LevelWarn})))
	stream.start()
	select {
	case <-a.conn.Done():
	case <-stream.broken:
	case <-ctx.Done():
	}
	err := a.closeAll()

	written := make(chan struct{})
	go func() {
		a.workers.Wait()
		stream.awaitResponses()
		close(written)
	}()
	select {
	case <-written:
	case <-time.After(lastWritesTimeout):
	}
	return err
}

func (a *agent) closeAll() error {
	a.opening.Lock()
	defer a.opening.Unlock()
	a.closed = true
	a.mu.Lock()
	threads := a.threads
	a.threads = nil
	a.mu.Unlock()

	closed := make(chan error)
	for _, t := range threads {
		go func() { closed <- t.close() }()
	}
	var errs []error
	for range threads {
		errs = append(errs, <-closed)
	}
	return errors.Join(errs...)
}

// Initialize implements sdk.Agent.
func (a *agent) Initialize(_ context.Context, request sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	elicitation := request.ClientCapabilities.Elicitation
	a.showsForms.Store(elicitation != nil && elicitation.Form != nil)
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "agent", Version: a.options.Version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{},
				Close: &sdk.SessionCloseCapabilities{}, Delete: &sdk.SessionDeleteCapabilities{},
				AdditionalDirectories: &sdk.SessionAdditionalDirectoriesCapabilities{},
			},
		},
	}, nil
}

// Authenticate implements sdk.Agent. No method is offered, so every request names an unknown one.
func (*agent) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, requestError(badRequest("to store a key, run `agent login` in a terminal"))
}

// Logout implements sdk.Agent.
func (*agent) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func badRequest(format string, args ...any) error {
	return session.Errorf(session.BadRequest, format, args...)
}

// requestError puts err's text in the message of a JSON-RPC error, which is the part that every editor shows.
func requestError(err error) error {
	const invalidParams, internalError, notFound = -32602, -32603, -32002
	if err == nil {
		return nil
	}
	code := internalError
	switch session.Explain(err).Code {
	case session.BadRequest, session.TooLarge, session.Unsupported:
		code = invalidParams
	case session.NotFound:
		code = notFound
	}
	return sdk.NewRequestError(code, transcript.Printable(err.Error()), nil)
}

package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/tool/stdio"
)

const (
	// maxMessageBytes has room for a result's files, in base64.
	maxMessageBytes = 48 << 20
	// handshakeVersion is the last version of the protocol that opens with
	// "initialize". It is tried first, since some servers exit on anything else.
	handshakeVersion = "2025-11-25"
)

var (
	errClosed   = errors.New("it closed the connection")
	errExpired  = errors.New("it has forgotten the session")
	errTooLarge = fmt.Errorf("it sent a message of over %d MiB", maxMessageBytes>>20)
)

// transport is the connection to a server: a child process, or an HTTP endpoint.
type transport interface {
	sdk.Transport
	// explain turns an error of the transport into a message for the user.
	explain(err error) error
	// shutdown makes every call that uses the transport return promptly. It may be called more than once.
	shutdown()
}

// connection is one MCP session with a server.
type connection struct {
	*sdk.ClientSession
	transport                    transport
	toolsChanged, promptsChanged chan struct{}
	// settled is closed once the session has ended and the server's new view has been published.
	settled chan struct{}
}

// connect tries handshakeVersion first, and the latest version if the server rejects that. If a URL refuses the
// first POST, connect tries the older transport there, as the protocol advises.
func (srv *server) connect(ctx context.Context) (*connection, error) {
	t, err := srv.newTransport()
	if err != nil {
		return nil, err
	}
	s, err := srv.open(ctx, t, handshakeVersion)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && slices.Contains([]int64{
		sdk.CodeUnsupportedProtocolVersion, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams,
	}, refusal.Code) {
		t, err = srv.newTransport()
		if err != nil {
			return nil, err
		}
		return srv.open(ctx, t, "")
	}
	if e, isHTTP := t.(*endpoint); isHTTP && err != nil && refusesPost(int(e.status.Load())) {
		return srv.openSSE(ctx, err)
	}
	return s, err
}

func (srv *server) newTransport() (transport, error) {
	if len(srv.Command) > 0 {
		return startProcess(srv.MCPServer, srv.owner.options, &srv.callers)
	}
	return newEndpoint(srv.MCPServer, srv.signIn)
}

// open connects with the given version of the protocol, or with the latest if version is empty.
func (srv *server) open(ctx context.Context, t transport, version string) (*connection, error) {
	o := srv.owner.options
	s := &connection{transport: t, toolsChanged: make(chan struct{}, 1), promptsChanged: make(chan struct{}, 1), settled: make(chan struct{})}
	client := sdk.NewClient(&sdk.Implementation{Name: "agent", Version: o.Version}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{
			RootsV2:     &sdk.RootCapabilities{ListChanged: true}, //nolint:staticcheck // Servers of files still ask for roots.
			Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.FormElicitationCapabilities{}, URL: &sdk.URLElicitationCapabilities{}},
		},
		ToolListChangedHandler:     func(context.Context, *sdk.ToolListChangedRequest) { wake(s.toolsChanged) },
		PromptListChangedHandler:   func(context.Context, *sdk.PromptListChangedRequest) { wake(s.promptsChanged) },
		ElicitationHandler:         srv.answerInputRequest,
		ElicitationCompleteHandler: srv.linkCompleted,
	})
	client.AddReceivingMiddleware(srv.interceptQuestions)
	root := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(o.Workspace), "/")}
	client.AddRoots(&sdk.Root{Name: filepath.Base(o.Workspace), URI: root.String()}) //nolint:staticcheck // Servers of files still ask for roots.

	// Some steps of Connect ignore ctx, so shut the transport down when ctx ends.
	defer context.AfterFunc(ctx, s.transport.shutdown)()
	var err error
	s.ClientSession, err = client.Connect(ctx, s.transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return nil, s.closeWithError(ctx, err)
	}
	return s, nil
}

// wake signals on a channel with room for one signal, unless one is waiting there already.
func wake(signals chan<- struct{}) {
	select {
	case signals <- struct{}{}:
	default:
	}
}

// closeWithError closes a session that has failed with err, and explains the failure.
func (s *connection) closeWithError(ctx context.Context, err error) error {
	err = cmp.Or(context.Cause(ctx), err, errClosed)
	s.close()
	return s.transport.explain(err)
}

// close gives the SDK a moment to close the session politely, which waits for open calls, and then shuts the
// transport down.
func (s *connection) close() {
	if s.ClientSession != nil {
		timer := time.AfterFunc(stdio.Grace, s.transport.shutdown)
		_ = s.Close()
		timer.Stop()
	}
	s.transport.shutdown()
}

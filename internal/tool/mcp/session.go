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

// link is the way to a server.
type link interface {
	sdk.Transport
	// explain turns a failure of the link into words for the user.
	explain(err error) error
	// hangUp makes all that uses the link return promptly. It can be repeated.
	hangUp()
}

// session is one connection to a server.
type session struct {
	*sdk.ClientSession
	link         link
	toolsChanged chan struct{}
	// over is closed once the server's view tells what became of the session.
	over chan struct{}
}

func (srv *server) connect(ctx context.Context) (*session, error) {
	s, err := srv.open(ctx, handshakeVersion)
	var refusal *jsonrpc.Error
	if errors.As(err, &refusal) && slices.Contains([]int64{
		sdk.CodeUnsupportedProtocolVersion, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams,
	}, refusal.Code) {
		return srv.open(ctx, "")
	}
	return s, err
}

// open connects with a version of the protocol, or with the latest.
func (srv *server) open(ctx context.Context, version string) (*session, error) {
	o := srv.owner.options
	s := &session{toolsChanged: make(chan struct{}, 1), over: make(chan struct{})}
	var err error
	if len(srv.Command) > 0 {
		s.link, err = startProcess(srv.MCPServer, o)
	} else {
		s.link, err = newEndpoint(srv.MCPServer)
	}
	if err != nil {
		return nil, err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "agent", Version: o.Version}, &sdk.ClientOptions{
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			select {
			case s.toolsChanged <- struct{}{}:
			default:
			}
		},
	})
	root := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(o.Workspace), "/")}
	client.AddRoots(&sdk.Root{Name: filepath.Base(o.Workspace), URI: root.String()}) //nolint:staticcheck // Servers of files still ask for roots.

	// Not every step of Connect heeds ctx.
	defer context.AfterFunc(ctx, s.link.hangUp)()
	if s.ClientSession, err = client.Connect(ctx, s.link, &sdk.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		return nil, s.abandon(ctx, err)
	}
	return s, nil
}

// abandon closes a session that has failed with err, and explains the failure.
func (s *session) abandon(ctx context.Context, err error) error {
	err = cmp.Or(context.Cause(ctx), err, errClosed)
	s.close()
	return s.link.explain(err)
}

// close gives the SDK a moment to take its leave, which waits for open calls.
func (s *session) close() {
	if s.ClientSession != nil {
		impatient := time.AfterFunc(stdio.Grace, s.link.hangUp)
		_ = s.Close()
		impatient.Stop()
	}
	s.link.hangUp()
}

// release lets the calls that failed with a session go on.
func (s *session) release() { close(s.over) }

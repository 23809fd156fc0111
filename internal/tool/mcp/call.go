package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/transcript"
)

// tool adds Prepare to a remote tool. The arguments are left for the server to validate, since only the server
// knows which dialect of JSON Schema it uses.
func (srv *server) tool(t remoteTool, env tool.Env) tool.Tool {
	t.Prepare = func(_ context.Context, call tool.Call) (*tool.Action, error) {
		arguments := bytes.TrimSpace(call.Arguments)
		if len(arguments) == 0 || string(arguments) == "null" {
			arguments = []byte("{}")
		}
		arguments = t.renamed.restore(arguments)
		var pretty bytes.Buffer
		if json.Indent(&pretty, arguments, "", "  ") != nil || arguments[0] != '{' {
			return nil, errors.New("invalid arguments: not a JSON object")
		}
		title := fmt.Sprintf("Call %s on the MCP server %s", tool.Clip(t.remote, 128), srv.Name)
		return &tool.Action{
			Needs:   []policy.Access{{Tool: t.Name}},
			Preview: transcript.Preview{Title: transcript.Line(title), Text: pretty.String()},
			Run: func(ctx context.Context) (tool.Result, error) {
				c := &caller{session: call.Origin.Session, anchor: call.Anchor, ask: env.AskForServer}
				answer, err := srv.call(ctx, c, t.remote, arguments)
				if err != nil {
					return tool.Result{}, err
				}
				result := convertResult(t.remote, answer)
				if c.unanswered {
					result.Text = strings.TrimSpace(result.Text + "\n" + unansweredNote)
				}
				if answer.IsError {
					text := cmp.Or(strings.TrimSpace(result.Text), "the tool failed, and did not say why")
					return tool.Result{}, errors.New(env.Bound(srv.secrets.Possible.Replace(text)))
				}
				result.Text = env.Bound(srv.secrets.Certain.Replace(cmp.Or(result.Text, "(no output)")))
				result.Details.FileNotes = fileNotes(result)
				return result, nil
			},
		}, nil
	}
	return t.Tool
}

// errNotReceived means that a session ended before its server had read the call.
var errNotReceived = errors.New("the server did not receive the call")

// call runs a tool.
func (srv *server) call(ctx context.Context, c *caller, name string, arguments json.RawMessage) (answer *sdk.CallToolResult, err error) {
	err = srv.request(ctx, c, func(ctx context.Context, s *connection) (err error) {
		answer, err = s.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments})
		if err != nil {
			return err
		}
		trace := traceOf(ctx)
		var written struct {
			StructuredContent any `json:"structuredContent"`
		}
		if large := trace.large.Load(); large != nil {
			answer = large
		} else if answer.StructuredContent != nil && trace.decodeResult(&written) {
			answer.StructuredContent = written.StructuredContent
		}
		return nil
	})
	return answer, err
}

// request calls send on behalf of c, after waiting for a server that is starting. It calls send again only if the
// server cannot have read the request, or has refused it until the user visits a link, since a request that failed
// may still have had its effect.
func (srv *server) request(ctx context.Context, c *caller, send func(context.Context, *connection) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	c.ctx, c.timeout = ctx, tool.StartCountdown(srv.Timeout, func() {
		cancel(fmt.Errorf("the MCP server %s did not answer in %v, and the call was cancelled; its timeout is in the config", srv.Name, srv.Timeout))
	})
	defer c.timeout.Stop()
	defer srv.callers.add(c)()
	defer cancel(nil)
	var ended *connection
	for visited := 0; ; {
		v, err := srv.awaitStart(ctx)
		if err != nil {
			return err
		}
		if v.session == nil || v.session == ended {
			return fmt.Errorf("the MCP server %s is not running: %s", srv.Name, cmp.Or(v.problem, "it has been stopped"))
		}
		traced, trace := withTrace(ctx)
		trace.caller, trace.callers = c, &srv.callers
		err = send(traced, v.session)
		if links := requiredLinks(err); len(links) > 0 && visited+len(links) <= maxLinks {
			visited += len(links)
			if err := srv.visitLinks(c, links); err != nil {
				return cmp.Or(context.Cause(ctx), err)
			}
			continue
		}
		err = srv.explainFailure(traced, v.session, err)
		if !errors.Is(err, errNotReceived) {
			return err
		}
		ended = v.session
	}
}

// explainFailure turns the error of a traced request into a message for the model and the user, or into errNotReceived.
func (srv *server) explainFailure(ctx context.Context, s *connection, err error) error {
	var advice string
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF), errors.Is(err, sdk.ErrConnectionClosed), errors.Is(err, sdk.ErrSessionMissing):
		// Wait until the session has been cleaned up, which is when the cause is known.
		select {
		case <-s.settled:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if !traceOf(ctx).mayHaveRun() {
			return errNotReceived
		}
		advice = ". The call may have had its effect, so it was not repeated"
	}
	if errors.Is(err, sdk.ErrSessionMissing) {
		return fmt.Errorf("the MCP server %s has forgotten its session, and a new one is starting; call again if need be", srv.Name)
	}
	return fmt.Errorf("the call to the MCP server %s failed: %s%s", srv.Name, srv.secrets.Line(s.transport.explain(err).Error()), advice)
}

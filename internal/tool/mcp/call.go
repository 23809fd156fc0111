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
				answer, err := srv.call(ctx, t.remote, arguments)
				if err != nil {
					return tool.Result{}, err
				}
				result := convertResult(t.remote, answer)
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

// call runs a tool, after waiting for a server that is restarting. It sends the call a second time only if the
// server cannot have read it, since a call that failed may still have had its effect.
func (srv *server) call(ctx context.Context, name string, arguments json.RawMessage) (*sdk.CallToolResult, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, srv.Timeout,
		fmt.Errorf("the MCP server %s did not answer in %v, and the call was cancelled; its timeout is in the config", srv.Name, srv.Timeout))
	defer cancel()
	var ended *connection
	for {
		v, err := srv.awaitStart(ctx)
		if err != nil {
			return nil, err
		}
		if v.session == nil || v.session == ended {
			return nil, fmt.Errorf("the MCP server %s is not running: %s", srv.Name, cmp.Or(v.problem, "it has been stopped"))
		}
		answer, err := srv.callOnce(ctx, v.session, &sdk.CallToolParams{Name: name, Arguments: arguments})
		if !errors.Is(err, errNotReceived) {
			return answer, err
		}
		ended = v.session
	}
}

func (srv *server) callOnce(ctx context.Context, s *connection, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	ctx, trace := withTrace(ctx)
	answer, err := s.CallTool(ctx, params)
	var advice string
	switch large := trace.large.Load(); {
	case err == nil && large != nil:
		return large, nil
	case err == nil:
		var written struct {
			StructuredContent any `json:"structuredContent"`
		}
		if answer.StructuredContent != nil && trace.decodeResult(&written) {
			answer.StructuredContent = written.StructuredContent
		}
		return answer, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, io.EOF), errors.Is(err, sdk.ErrConnectionClosed), errors.Is(err, sdk.ErrSessionMissing):
		// Wait until the session has been cleaned up, which is when the cause is known.
		select {
		case <-s.settled:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if !trace.mayHaveRun() {
			return nil, errNotReceived
		}
		advice = ". The call may have had its effect, so it was not repeated"
	}
	if errors.Is(err, sdk.ErrSessionMissing) {
		return nil, fmt.Errorf("the MCP server %s has forgotten its session, and a new one is starting; call again if need be", srv.Name)
	}
	return nil, fmt.Errorf("the call to the MCP server %s failed: %s%s", srv.Name, srv.secrets.Line(s.transport.explain(err).Error()), advice)
}

package harness

import (
	"context"
	"slices"
	"strings"
	"testing"

	"agent/internal/channel"
	"agent/internal/model"
	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

// runOneCall runs a turn in which the model makes call, and returns the first request and the call's result.
func runOneCall(t *testing.T, agent *Agent, turn Turn, call transcript.Call) (first model.Request, result transcript.ToolResult) {
	t.Helper()
	turn.Session = newSession(t, store.New(t.TempDir(), agent.Workspace))
	defer turn.Session.Close()
	agent.Model = modelFunc(func(req model.Request, _ func(transcript.Delta)) (model.Reply, error) {
		if len(req.Messages) > 1 {
			return model.Reply{Text: "Done."}, nil
		}
		first = req
		return model.Reply{Calls: []transcript.Call{call}}, nil
	})
	var err error
	turn.Start, err = turn.Session.Append(transcript.User{ID: "m", Text: "go"})
	must(t, err)
	must(t, agent.Run(t.Context(), turn))
	events, err := turn.Session.Records(0, store.End)
	must(t, err)
	at := slices.IndexFunc(events, func(e transcript.Event) bool { return e.Body.Type() == result.Type() })
	return first, events[at].Body.(transcript.ToolResult)
}

func TestPlanModeJudgesAToolByItsEffectsAlone(t *testing.T) {
	for name, c := range map[string]struct {
		tool.Tool
		want transcript.State
	}{
		"a parallel tool that writes": {tool.Tool{Parallel: true, Effects: tool.Writes}, transcript.CallDenied},
		"a tool that runs commands":   {tool.Tool{Effects: tool.Runs}, transcript.CallDenied},
		"a tool that declares none":   {tool.Tool{}, transcript.CallDenied},
		"a serial tool that reads":    {tool.Tool{Effects: tool.Reads}, transcript.CallOK},
	} {
		t.Run(name, func(t *testing.T) {
			c.Name = "mcp__test__tool"
			c.Prepare = func(context.Context, tool.Call) (*tool.Action, error) {
				return &tool.Action{Run: func(context.Context) (tool.Result, error) { return tool.Result{}, nil }}, nil
			}
			agent := newAgent(t)
			agent.Yes = true
			agent.MCP = func(context.Context, tool.Env) ([]tool.Tool, []error) { return []tool.Tool{c.Tool}, nil }
			planning := Turn{Mode: func() policy.Mode { return policy.Planning }}
			if _, result := runOneCall(t, agent, planning, transcript.Call{Name: c.Name, Arguments: []byte("{}")}); result.State != c.want {
				t.Errorf("the result is %+v, want the state %s", result, c.want)
			}
		})
	}
}

func TestAScopeLimitsARunInAnySession(t *testing.T) {
	limited := Scope{Prompt: "Be polite.", HideUserState: true, Conversation: channel.Address{Connector: "chat", Conversation: "1"}}
	for _, scope := range []Scope{{}, limited} {
		agent := newAgent(t)
		agent.Yes = true
		request, result := runOneCall(t, agent, Turn{Scope: scope}, sendPlot)
		for limit, applied := range map[string]bool{
			"the scope's prompt":  strings.Contains(request.System, limited.Prompt),
			"hidden permissions":  !strings.Contains(request.System, "without asking"),
			"no built-in channel": strings.Contains(result.Text, "there is no channel"),
		} {
			if applied != (scope == limited) {
				t.Errorf("with the scope %+v, %s is %v", scope, limit, applied)
			}
		}
	}
}

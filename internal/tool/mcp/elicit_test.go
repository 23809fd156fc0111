package mcp

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/config"
	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/transcript"
)

// addAsking adds the tool "ask", which asks the question in its arguments and returns the reply.
func addAsking(s *sdk.Server) {
	add(s, "ask", func(ctx context.Context, req *sdk.CallToolRequest) string {
		var params sdk.ElicitParams
		var written arrival
		_ = json.Unmarshal(req.Params.Arguments, &params)
		_ = json.Unmarshal(req.Params.Arguments, &written)
		if written.Schema != nil {
			params.RequestedSchema = written.Schema
		}
		reply, err := req.Session.Elicit(ctx, &params)
		if err != nil {
			return err.Error()
		}
		return string(encode(reply))
	})
}

func overEachTransport(t *testing.T, test func(t *testing.T, server config.MCPServer)) {
	t.Parallel()
	t.Run("stdio", func(t *testing.T) { test(t, command(t, "asking")) })
	t.Run("http", func(t *testing.T) {
		s := newServer()
		addAsking(s)
		test(t, listen(t, handler(t, s)))
	})
	t.Run("sse", func(t *testing.T) {
		s := newServer()
		addAsking(s)
		test(t, listen(t, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return s }, nil).ServeHTTP))
	})
}

// callAs makes a call for a session whose user is ask.
func (c client) callAs(ctx context.Context, sessionID string, ask tool.Asker, name, arguments string) string {
	c.env.AskForServer = ask
	action, err := c.tool(name).Prepare(ctx, tool.Call{Arguments: json.RawMessage(arguments), Origin: transcript.Origin{Session: sessionID}})
	if err != nil {
		return err.Error()
	}
	result, err := action.Run(ctx)
	if err != nil {
		return err.Error()
	}
	return result.Text
}

func answers(answer string, asked *transcript.Question) tool.Asker {
	return func(_ context.Context, q transcript.Question) (transcript.Answer, error) {
		*asked = q
		return transcript.Answer{Answer: json.RawMessage(answer)}, nil
	}
}

const (
	formSchema = `{"type":"object","properties":{"zone":{"type":"string"},"age":{"type":"integer"}}}`
	form       = `{"message":"Who?","requestedSchema":` + formSchema + `}`
	link       = `{"mode":"url","message":"Sign in","url":"https://example.com/in","elicitationId":"1"}`
)

func TestAServersQuestionIsAcceptedDeclinedOrCancelled(t *testing.T) {
	overEachTransport(t, func(t *testing.T, server config.MCPServer) {
		c := start(t, server)
		for _, test := range []struct{ question, answer, asked, want string }{
			{form, `{"zone":"eu"}`, "form The MCP server s asks: Who?" + formSchema, `{"action":"accept","content":{"zone":"eu"}}`},
			{form, `"decline"`, "form", `{"action":"decline"}`},
			{form, `"cancel"`, "form", `{"action":"cancel"}`},
			{`{"message":"Sure?","requestedSchema":{"type":"object","properties":{}}}`, `true`, "confirm", `"accept"`},
			{`{"message":"Sure?"}`, `false`, "confirm", `"decline"`},
			{link, `true`, "external The MCP server s asks: Sign inhttps://example.com/in", `{"action":"accept"}`},
			{`{"mode":"url","message":"Run","url":"javascript:alert(1)","elicitationId":"2"}`, `true`, "", "starts with https://"},
		} {
			var q transcript.Question
			contains(t, c.callAs(t.Context(), "a", answers(test.answer, &q), "ask", test.question), test.want)
			contains(t, string(q.Format)+" "+q.Question+string(q.Schema)+q.URL, test.asked)
		}
		contains(t, c.call("ask", form), `"cancel"`, unansweredNote)
	})
}

func TestAQuestionReachesTheSessionWhoseCallCausedIt(t *testing.T) {
	overEachTransport(t, func(t *testing.T, server config.MCPServer) {
		c := start(t, server)
		var toOther, toCaller transcript.Question
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan string)
		go func() { ended <- c.callAs(ctx, "other", answers(`"cancel"`, &toOther), "block", "{}") }()
		c.call("blocked", "{}")
		contains(t, c.callAs(t.Context(), "caller", answers(`"decline"`, &toCaller), "ask", form), "decline")
		stop()
		<-ended
		c.call("cancelled", "{}")
		if toOther.ID != "" {
			t.Errorf("the other session was asked %q", toOther.Question)
		}
	})
}

// idleServer is a server that is ready and has no connection, for requests that send nothing.
func idleServer(t *testing.T) *server {
	srv := &server{
		MCPServer: config.MCPServer{Name: "s", Timeout: time.Minute}, owner: &Servers{ctx: t.Context()},
		serverView: serverView{state: session.ServerReady, session: &connection{}},
	}
	srv.secrets = newSecrets(srv)
	return srv
}

func TestACallsTimeoutStandsStillWhileTheUserIsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, began := idleServer(t), time.Now()
		slowUser := func(context.Context, transcript.Question) (transcript.Answer, error) {
			time.Sleep(time.Hour)
			return transcript.Answer{Answer: json.RawMessage("true")}, nil
		}
		err := srv.request(t.Context(), &caller{ask: slowUser}, func(ctx context.Context, _ *connection) error {
			time.Sleep(20 * time.Second)
			reply, _ := srv.elicit(t.Context(), &sdk.ElicitParams{Message: "Sure?"}, nil)
			contains(t, reply.Action, accept)
			<-ctx.Done()
			return ctx.Err()
		})
		contains(t, err, "did not answer in 1m0s")
		contains(t, time.Since(began), "1h1m0s")
	})
}

func TestAQuestionWaitsToLearnWhoseItIsAndIsNeverGuessedPastAVisitor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cs callers
		user := answers("true", new(transcript.Question))
		older := &caller{session: "a", ask: user}
		cs.add(older)
		time.AfterFunc(time.Second, cs.add(&caller{session: "b", ask: user}))
		if c, guessed := cs.claim(t.Context(), &arrival{}, nil); c != older || guessed {
			t.Errorf("the question went to %+v, guessed: %v", c, guessed)
		}
		cs.release(older, false)

		cs.add(&caller{session: "visitor"})
		cs.add(&caller{session: "c", ask: user})
		if c, _ := cs.claim(t.Context(), &arrival{}, nil); c != nil {
			t.Errorf("the question went to the session %s", c.session)
		}
	})
}

func TestEqualQuestionsReachTheirOwnCallersInAnyOrder(t *testing.T) {
	srv := idleServer(t)
	asked := map[string]*sdk.ElicitParams{}
	for _, zone := range []string{"eu", "us"} {
		c := &caller{session: zone, ctx: t.Context(), timeout: new(tool.Countdown), ask: answers(`{"zone":"`+zone+`"}`, new(transcript.Question))}
		srv.callers.add(c)
		request := &jsonrpc.Request{Method: elicitMethod, Params: json.RawMessage(form)}
		srv.callers.observe(request, c)
		asked[zone] = new(sdk.ElicitParams)
		if err := json.Unmarshal(request.Params, asked[zone]); err != nil {
			t.Fatal(err)
		}
	}
	for _, zone := range []string{"us", "eu"} {
		reply, err := srv.elicit(t.Context(), asked[zone], nil)
		if err != nil {
			t.Fatal(err)
		}
		contains(t, string(reply.Content), zone)
	}
}

func TestARequestThatNeedsALinkIsRepeatedOnlyOnceThatIsVisited(t *testing.T) {
	srv := idleServer(t)
	untilCompleted := func(ctx context.Context, _ transcript.Question) (transcript.Answer, error) {
		srv.linkCompleted(ctx, &sdk.ElicitationCompleteNotificationRequest{Params: &sdk.ElicitationCompleteParams{ElicitationID: "1"}})
		<-ctx.Done()
		return transcript.Answer{}, ctx.Err()
	}
	for _, test := range []struct {
		ask   tool.Asker
		sends int
	}{{answers("true", new(transcript.Question)), 2}, {untilCompleted, 2}, {answers(`"decline"`, new(transcript.Question)), 1}, {nil, 1}} {
		sends := 0
		err := srv.request(t.Context(), &caller{ask: test.ask}, func(context.Context, *connection) error {
			sends++
			if sends > 1 {
				return nil
			}
			return &jsonrpc.Error{Code: sdk.CodeURLElicitationRequired, Data: json.RawMessage(`{"elicitations":[` + link + `]}`)}
		})
		if sends != test.sends || (err == nil) != (test.sends == 2) {
			t.Errorf("it was sent %d times, want %d: %v", sends, test.sends, err)
		}
	}
}

func TestAQuestionThatComesAsACallsResultIsAsked(t *testing.T) {
	t.Parallel()
	s := sdk.NewServer(&sdk.Implementation{Name: "latest"}, nil)
	s.AddTool(&sdk.Tool{Name: "ask", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if reply, answered := req.Params.InputResponses["who"]; answered {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(encode(reply))}}}, nil
		}
		question := &sdk.ElicitParams{Message: "Who?", RequestedSchema: json.RawMessage(formSchema)}
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"who": question}}, nil
	})
	s.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method == "initialize" { // This makes the client use the latest protocol.
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no handshake"}
			}
			return next(ctx, method, req)
		}
	})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, &sdk.StreamableHTTPOptions{Stateless: true})
	var q transcript.Question
	contains(t, start(t, listen(t, handler.ServeHTTP)).callAs(t.Context(), "a", answers(`{"age":3}`, &q), "ask", "{}"), `"content":{"age":3}`)
	contains(t, string(q.Schema), formSchema)
}

package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/question"
	"agent/internal/tool"
	"agent/internal/transcript"
)

// Elicitation is the protocol's word for a question that a server asks the user during a request.
const (
	elicitMethod = "elicitation/create"
	accept       = "accept"
	// maxQuestionBytes leaves room for our own words within the limit of a question.
	maxQuestionBytes = 7000
	// maxLinks bounds the links that one request can require the user to visit.
	maxLinks       = 5
	unansweredNote = "[The server asked the user a question, which was cancelled because nobody is here to answer it.]"
)

var errLinkCompleted = errors.New("the server has reported that the link's work is done")

// elicited is the reply to a question. Its Content keeps every digit, and is sent even if it is empty.
type elicited struct {
	*sdk.ElicitResult
	Content json.RawMessage `json:"content,omitempty"`
}

func replyWith(action string, content json.RawMessage) *elicited {
	return &elicited{&sdk.ElicitResult{Action: action}, content}
}

// interceptQuestions answers the server's questions before the SDK sees them, since the SDK refuses
// forms that we can show, such as one with a field that may be null.
func (srv *server) interceptQuestions(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		params, isQuestion := request.GetParams().(*sdk.ElicitParams)
		if !isQuestion || params == nil {
			return next(ctx, method, request)
		}
		reply, err := srv.elicit(ctx, params, nil)
		if err != nil {
			return nil, err
		}
		return reply, nil
	}
}

// answerInputRequest answers a question that came as a request's result, as it does in the latest protocol.
func (srv *server) answerInputRequest(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	trace := traceOf(ctx)
	if trace == nil || request.Params == nil {
		return replyWith(transcript.Cancel, nil).ElicitResult, nil
	}
	params := *request.Params
	var written struct {
		InputRequests map[string]struct{ Params arrival }
	}
	trace.decodeResult(&written)
	for _, input := range written.InputRequests {
		if input.Params.Message == params.Message && input.Params.Schema != nil {
			params.RequestedSchema = input.Params.Schema
		}
	}
	reply, err := srv.elicit(ctx, &params, trace.caller)
	if err != nil {
		return nil, err
	}
	_ = json.Unmarshal(reply.Content, &reply.ElicitResult.Content) // Only an accepted form has content.
	return reply.ElicitResult, nil
}

// elicit puts a server's question to the user whose request has caused it. known is that request, or nil.
func (srv *server) elicit(ctx context.Context, params *sdk.ElicitParams, known *caller) (*elicited, error) {
	written := &arrival{Message: params.Message, URL: params.URL, Schema: encode(params.RequestedSchema)}
	written.id, _ = params.Meta[arrivalKey].(string)
	c, guessed := srv.callers.claim(ctx, written, known)
	if c == nil {
		return replyWith(transcript.Cancel, nil), nil
	}
	unanswered := false
	defer func() { srv.callers.release(c, unanswered) }()
	q, err := srv.questionFor(params.Mode, written, guessed)
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	}
	q.Anchor = c.anchor

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(c.ctx, func() { stop(nil) })()
	if id := params.ElicitationID; id != "" {
		srv.openLinks.Store(id, stop)
		defer srv.openLinks.Delete(id)
	}
	c.timeout.Pause()
	defer c.timeout.Resume()
	answer, err := transcript.Answer{}, tool.ErrNobody
	if c.ask != nil {
		answer, err = c.ask(ctx, q)
	}
	switch {
	case err != nil && errors.Is(context.Cause(ctx), errLinkCompleted):
		return replyWith(accept, nil), nil
	case err != nil:
		unanswered = errors.Is(err, tool.ErrNobody)
		return replyWith(transcript.Cancel, nil), nil
	}
	return replyTo(q, answer), nil
}

// linkCompleted closes the question about a link whose work the server reports as done.
func (srv *server) linkCompleted(_ context.Context, notice *sdk.ElicitationCompleteNotificationRequest) {
	if notice.Params == nil {
		return
	}
	if stop, open := srv.openLinks.Load(notice.Params.ElicitationID); open {
		stop.(context.CancelCauseFunc)(errLinkCompleted)
	}
}

// questionFor turns a server's question into ours. A form with no fields asks for a yes or a no.
func (srv *server) questionFor(mode string, written *arrival, guessed bool) (transcript.Question, error) {
	q := transcript.Question{ID: transcript.NewID(), Server: srv.Name, Format: transcript.ConfirmFormat}
	message := tool.Clip(srv.secrets.Certain.Replace(strings.TrimSpace(written.Message)), maxQuestionBytes)
	q.Question = fmt.Sprintf("The MCP server %s asks: %s", srv.Name, message)
	if guessed {
		q.Question += "\n\nAnother session is calling this server too, and the question may be about its call."
	}
	var form struct{ Properties map[string]json.RawMessage }
	switch {
	case mode == "url":
		q.Format, q.URL = transcript.ExternalFormat, written.URL
	case mode != "" && mode != "form":
		return q, fmt.Errorf("there is no mode %.40q", mode)
	case len(written.Schema) == 0:
	case json.Unmarshal(written.Schema, &form) != nil || len(form.Properties) > 0:
		q.Format, q.Schema = transcript.FormFormat, written.Schema
	}
	return q, question.Check(q)
}

func replyTo(q transcript.Question, answer transcript.Answer) *elicited {
	switch refusal := answer.Refusal(); {
	case refusal != "":
		return replyWith(refusal, nil)
	case q.Format == transcript.FormFormat:
		return replyWith(accept, answer.Answer)
	case q.Format == transcript.ConfirmFormat:
		return replyWith(accept, json.RawMessage("{}"))
	}
	return replyWith(accept, nil)
}

// requiredLinks returns the links that a server wants visited before it will carry out the request that failed with err.
func requiredLinks(err error) []*sdk.ElicitParams {
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	var data struct{ Elicitations []sdk.ElicitParams }
	if !refused || refusal.Code != sdk.CodeURLElicitationRequired || json.Unmarshal(refusal.Data, &data) != nil {
		return nil
	}
	var links []*sdk.ElicitParams
	for _, link := range data.Elicitations {
		link.Mode = "url"
		links = append(links, &link)
	}
	return links
}

// visitLinks asks the user to visit each link, and fails unless they do.
func (srv *server) visitLinks(c *caller, links []*sdk.ElicitParams) error {
	for _, link := range links {
		reply, err := srv.elicit(c.ctx, link, c)
		if err != nil {
			return fmt.Errorf("the MCP server %s wants a link visited that cannot be shown: %w", srv.Name, err)
		}
		if reply.Action != accept {
			return fmt.Errorf("the MCP server %s first needs the user to visit %s, and the user has not done so",
				srv.Name, srv.secrets.Line(tool.Clip(link.URL, 500)))
		}
	}
	return nil
}

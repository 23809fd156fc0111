package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent/internal/media"
	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

// vet makes a call fit for the journal: its arguments are a JSON object, or it
// says why it cannot run.
func vet(call transcript.Call, cut bool) transcript.Call {
	arguments := bytes.TrimSpace(call.Arguments)
	call.Arguments = json.RawMessage("{}")
	switch {
	case cut:
		call.Invalid = "the call was cut off at the output limit and did not run; make it again with less in it"
	case len(arguments) == 0 || string(arguments) == "null":
	case arguments[0] != '{' || !json.Valid(arguments):
		call.Invalid = fmt.Sprintf("the arguments are not a complete JSON object, so the call did not run: %.200q", arguments)
	default:
		call.Arguments = bytes.ToValidUTF8(arguments, []byte("\uFFFD"))
	}
	return call
}

// call takes one call to its committed result. An error ends the run, and
// leaves the answering of the call to Conclude.
func (r *run) call(ctx context.Context, call transcript.Call, anchor transcript.Anchor) error {
	answer := transcript.ToolResult{Anchor: anchor, Tool: call.Name, State: transcript.CallFailed}
	var blobs []store.Blob

	action, failure := r.prepareCall(ctx, call, anchor)
	if err := ctx.Err(); err != nil {
		return err
	}
	if failure != nil {
		answer.Text = failure.Error()
	} else if permitted, err := r.permit(ctx, action, &answer); err != nil {
		return err
	} else if permitted {
		if blobs, err = r.execute(ctx, action, &answer); err != nil {
			return err
		}
	}
	_, err := r.Session.Append(answer, blobs...)
	return err
}

func (r *run) prepareCall(ctx context.Context, call transcript.Call, anchor transcript.Anchor) (*tool.Action, error) {
	if call.Invalid != "" {
		return nil, errors.New(call.Invalid)
	}
	at := slices.IndexFunc(r.tools, func(t tool.Tool) bool { return t.Name == call.Name })
	if at < 0 {
		var names []string
		for _, t := range r.tools {
			names = append(names, t.Name)
		}
		return nil, fmt.Errorf("there is no tool %.80q; the tools are %s", call.Name, strings.Join(names, ", "))
	}
	origin := transcript.Origin{
		Kind: transcript.ByModel, Session: r.Session.ID(), Run: r.Start.Body.(transcript.User).ID, Call: call.ID,
	}
	return r.tools[at].Prepare(ctx, tool.Call{Arguments: call.Arguments, Origin: origin, Anchor: anchor})
}

// permit consults the policy and then the user. If the action may not run, it
// says why in answer.
func (r *run) permit(ctx context.Context, action *tool.Action, answer *transcript.ToolResult) (bool, error) {
	verdict := r.rules.Judge(action.Needs...)
	switch {
	case verdict.Effect == policy.Deny:
		answer.State, answer.Text = transcript.CallDenied, "denied by the user's rule "+verdict.Rule
		return false, nil
	case verdict.Effect == policy.Allow || r.Yes:
		return true, nil
	case r.Approve == nil:
		answer.State, answer.Text = transcript.CallBlocked, "blocked: this needs the user's approval, and nobody is here to give it"
		if len(verdict.Grants) > 0 {
			answer.Text += fmt.Sprintf(" (they can allow it with the rule %.300s)", strings.Join(verdict.Grants, " and "))
		}
		return false, nil
	}

	choice, err := r.Approve(ctx, transcript.Approval{
		ID: transcript.NewID(), Anchor: answer.Anchor, Tool: answer.Tool, Preview: action.Preview, Grants: verdict.Grants,
	})
	switch {
	case err != nil:
		return false, err
	case choice == transcript.AllowSession:
		r.rules, err = r.rules.With(verdict.Grants)
	case choice != transcript.AllowOnce:
		answer.State, answer.Text = transcript.CallDenied, "denied by the user"
		return false, nil
	}
	return true, err
}

// execute runs a permitted action, fills in answer, and returns the files to commit with it.
func (r *run) execute(ctx context.Context, action *tool.Action, answer *transcript.ToolResult) ([]store.Blob, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	start := transcript.ToolStart{Anchor: answer.Anchor, Tool: answer.Tool}
	var blobs []store.Blob
	if edit := action.Edit; edit != nil {
		start.Edit = &transcript.Edit{Path: edit.Path, AfterSHA256: store.Digest(edit.After)}
		if !edit.Created {
			before := store.NewBlob(media.File{Name: edit.Path, Type: "application/octet-stream", Data: edit.Before})
			start.Edit.Before, blobs = &before.File, []store.Blob{before}
		}
	}
	if _, err := r.Session.Append(start, blobs...); err != nil {
		return nil, err
	}

	result, err := action.Run(ctx)
	switch {
	case err == nil:
		answer.State, answer.Text, answer.Diff = transcript.CallOK, result.Text, action.Preview.Diff
		answer.Files, blobs = store.Attach(result.Media)
		return blobs, nil
	case errors.Is(err, tool.ErrNobody):
		answer.State, answer.Text = transcript.CallBlocked, err.Error()
	case ctx.Err() != nil:
		answer.State, answer.Text = transcript.CallInterrupted, lines(result.Text, "interrupted before it finished")
	default:
		answer.Text = lines(result.Text, err.Error())
	}
	return nil, nil
}

func lines(output, ending string) string {
	if output = strings.TrimRight(output, "\n"); output == "" {
		return ending
	}
	return output + "\n" + ending
}

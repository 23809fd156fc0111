package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/tool"
	"agent/internal/tool/repair"
	"agent/internal/transcript"
	"agent/store"
)

// The bounds on the calls of one reply: in all, and at once.
const (
	maxCalls    = 256
	maxParallel = 8
)

// maxArgumentBytes is several times any model's output limit. A call is recorded and decoded
// again by every reader, so a larger one would take seconds.
const maxArgumentBytes = 4 << 20

// callsOf returns a reply's calls as they are to be recorded. Of those past the
// limit it keeps one, whose result tells the model of them all.
func (r *run) callsOf(reply model.Reply) []transcript.Call {
	var calls []transcript.Call
	for i, call := range reply.Calls {
		call = r.repaired(call, reply.Truncated && i == len(reply.Calls)-1)
		if i == maxCalls {
			call.Invalid = fmt.Sprintf("a reply has at most %d calls, and this one had %d: the rest, from this call on, did not run", maxCalls, len(reply.Calls))
			call.Arguments = json.RawMessage("{}")
			return append(calls, call)
		}
		calls = append(calls, call)
	}
	return calls
}

// repaired returns a call as the model meant it, which is what is recorded, judged
// and run. Its arguments are a JSON object, or it says why it cannot run.
func (r *run) repaired(call transcript.Call, cut bool) transcript.Call {
	call.Name = repair.Name(call.Name, r.toolNames())
	called, found := r.tool(call.Name)
	written := call.Arguments
	call.Arguments = json.RawMessage("{}")
	if cut {
		call.Invalid = "the call was cut off at the output limit and did not run; make it again with less in it"
		return call
	}
	if len(written) > maxArgumentBytes {
		call.Invalid = fmt.Sprintf("the arguments are over the limit of %s for a call, so it did not run; do it in parts, or generate the text with shell", media.Size(maxArgumentBytes))
		return call
	}
	arguments, err := repair.Object(written)
	if err != nil {
		call.Invalid = fmt.Sprintf("the arguments are not a complete JSON object (%v), so the call did not run: %.200q", err, []byte(written))
		if found {
			call.Invalid += "; " + called.Usage()
		}
		return call
	}
	call.Arguments = repair.Arguments(arguments, called.Schema)
	return call
}

// callAll answers a reply's calls in order, but for neighbours that can run side by side.
// They run as the model wrote them, though the record may have a key removed.
func (r *run) callAll(ctx context.Context, reply uint64, calls []transcript.Call) error {
	parallel := func(position int) bool {
		t, _ := r.tool(calls[position].Name)
		return t.Parallel
	}
	for first, end := 0, 1; first < len(calls); first, end = end, end+1 {
		for end < len(calls) && parallel(first) && parallel(end) {
			end++
		}
		if err := r.callTogether(ctx, calls[first:end], transcript.Anchor{Seq: reply, Position: first}); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) callTogether(ctx context.Context, calls []transcript.Call, first transcript.Anchor) error {
	if len(calls) == 1 {
		return r.call(ctx, calls[0], first)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxParallel)
	for i, call := range calls {
		group.Go(func() (err error) {
			defer contain(&err)
			return r.call(ctx, call, transcript.Anchor{Seq: first.Seq, Position: first.Position + i})
		})
	}
	return group.Wait()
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
		if answer.Instructions, err = r.enter(action); err != nil {
			return err
		}
	}
	if action == nil || !action.Polls {
		r.repeats.note(call, answer)
	}
	_, err := r.append(answer, blobs...)
	return err
}

func (r *run) prepareCall(ctx context.Context, call transcript.Call, anchor transcript.Anchor) (*tool.Action, error) {
	if call.Invalid != "" {
		return nil, errors.New(call.Invalid)
	}
	called, found := r.tool(call.Name)
	if !found {
		return nil, fmt.Errorf("there is no tool %.80q; the tools are %s", call.Name, strings.Join(r.toolNames(), ", "))
	}
	origin := transcript.Origin{
		Kind: transcript.ByModel, Session: r.Session.ID(), Run: r.Start.Body.(transcript.User).ID, Call: call.ID,
	}
	use := tool.Call{Arguments: call.Arguments, Origin: origin, Anchor: anchor}
	if r.parent == nil && r.Approve != nil { // someone is watching
		use.Progress = func(text string) { r.Session.ShowOutput(anchor, text) }
	}
	action, err := called.Prepare(ctx, use)
	if err == nil && action.Edit != nil && r.Session.HoldsKey(action.Edit.Before) && bytes.Contains(action.Edit.After, []byte(store.Concealed)) {
		return nil, fmt.Errorf("%s stands for a key that you are not shown, and writing it would destroy that key: edit only the other lines", store.Concealed)
	}
	return action, err
}

// execute runs a permitted action, fills in answer, and returns the files to commit with it.
func (r *run) execute(ctx context.Context, action *tool.Action, answer *transcript.ToolResult) ([]store.Blob, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	start := transcript.ToolStart{Anchor: answer.Anchor, Tool: answer.Tool}
	var blobs []store.Blob
	if edit := action.Edit; edit != nil {
		r.team.editing.Lock()
		defer r.team.editing.Unlock()
		start.Edit = new(transcript.Edit)
		*start.Edit, blobs = keep(r.Session, edit.Path, edit.Before, !edit.Created)
		start.Edit.AfterSHA256 = store.Digest(edit.After)
	}
	if _, err := r.append(start, blobs...); err != nil {
		return nil, err
	}

	result, err := action.Run(ctx)
	switch {
	case err == nil:
		answer.State, answer.Text, answer.Diff = transcript.CallOK, result.Text, action.Preview.Diff
		answer.Seen = result.Seen
		if action.Edit != nil {
			r.history.written = append(r.history.written, result.Seen) // The model knows what it wrote without waiting for the result.
		}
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

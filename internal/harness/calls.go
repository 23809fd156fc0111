package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/tool"
	"agent/internal/tool/repair"
	"agent/internal/transcript"
)

// maxCalls limits the calls of one reply, and maxParallel how many of them run at once.
const (
	maxCalls    = 256
	maxParallel = 8
)

// maxArgumentBytes is several times any model's output limit. Every reader of the journal decodes each
// call, so a larger call would take seconds to show.
const maxArgumentBytes = 4 << 20

// callsToRecord returns a reply's calls, repaired. If there are more than maxCalls, it keeps the first
// extra one and marks it invalid, so that its result tells the model about the rest.
func (r *run) callsToRecord(reply model.Reply) []transcript.Call {
	var calls []transcript.Call
	for i, call := range reply.Calls[:min(len(reply.Calls), maxCalls+1)] {
		call = r.repairCall(call, reply.Truncated && i == len(reply.Calls)-1)
		if i == maxCalls {
			call.Invalid = fmt.Sprintf("a reply has at most %d calls, and this one had %d: the rest, from this call on, did not run", maxCalls, len(reply.Calls))
			call.Arguments = json.RawMessage("{}")
		}
		calls = append(calls, r.withDisplay(call))
	}
	return calls
}

// withDisplay adds how the call's tool wants it shown. A call of an unknown tool is left as it is.
func (r *run) withDisplay(call transcript.Call) transcript.Call {
	if called, found := r.findTool(call.Name); found {
		call.Display = called.Display(json.RawMessage(r.Session.Conceal(string(call.Arguments))))
	}
	return call
}

// repairCall corrects near misses in a call's name and arguments. The corrected call is the one that is
// recorded, judged and run. Its arguments are always a JSON object; if it cannot run, Invalid says why.
func (r *run) repairCall(call transcript.Call, truncated bool) transcript.Call {
	call.Name = repair.Name(call.Name, r.toolNames())
	called, found := r.findTool(call.Name)
	written := call.Arguments
	call.Arguments = json.RawMessage("{}")
	if truncated {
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

// runCalls runs the calls of the reply with that sequence number in order, except that
// consecutive calls of Parallel tools run at the same time. The calls are passed in, and not
// read back from the journal, because their record may have had an API key removed.
func (r *run) runCalls(ctx context.Context, reply uint64, calls []transcript.Call) error {
	var batch []*toolCall
	for position, call := range calls {
		batch = append(batch, newToolCall(call, transcript.Anchor{Seq: reply, Position: position}))
		if position+1 < len(calls) && r.isParallel(call) && r.isParallel(calls[position+1]) {
			continue
		}
		if err := r.runBatch(ctx, batch); err != nil {
			return err
		}
		batch = nil
	}
	return nil
}

func (r *run) isParallel(call transcript.Call) bool {
	t, _ := r.findTool(call.Name)
	return t.Parallel
}

func (r *run) runBatch(ctx context.Context, batch []*toolCall) error {
	if len(batch) == 1 {
		return r.runCall(ctx, batch[0])
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxParallel)
	for _, call := range batch {
		group.Go(func() (err error) {
			defer recoverAsError(&err)
			return r.runCall(ctx, call)
		})
	}
	return group.Wait()
}

// runUserCommand runs a command that the user typed after a "!". The command is recorded as a
// call of the shell tool, so it is shown, interrupted and recovered like any other call.
func (r *run) runUserCommand(ctx context.Context, command string) error {
	const longestTimeout = 86400                                                                                              // This is the tool's maximum. The user is there to interrupt.
	arguments, _ := transcript.JSON(map[string]any{"command": strings.TrimSpace(command), "timeout_seconds": longestTimeout}) // This always marshals.
	shell := tool.Shell(r.toolEnv())
	r.tools = []tool.Tool{shell}
	request := r.withDisplay(transcript.Call{Name: shell.Name, Arguments: arguments})
	recorded, err := r.Session.Append(transcript.Assistant{Calls: []transcript.Call{request}, ByUser: true})
	if err != nil {
		return err
	}
	call := newToolCall(request, transcript.Anchor{Seq: recorded.Seq})
	call.byUser = true
	return cmp.Or(r.runCall(ctx, call), ctx.Err())
}

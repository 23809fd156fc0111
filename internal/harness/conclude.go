package harness

import (
	"cmp"
	"context"
	"errors"

	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/internal/undo"
	"agent/store"
)

// The results of calls that a run ended before answering.
const (
	outcomeUnknown = "interrupted, outcome unknown"
	neverStarted   = "interrupted before it started"
)

// errCrashed is the cause given to a run that never got its result.
var errCrashed = errors.New("the agent stopped before the run ended")

// Recover ends the run or the restore that a dead process, or a full disk, left open. It runs no call and
// changes no file of the workspace.
func Recover(files undo.Tracker) {
	files.RecoverRestore()
	session := files.Journal
	_, started, err := store.Last[transcript.User](session)
	if err != nil {
		return // The next reader of the journal reports the damage.
	}
	if _, ended, err := store.Last[transcript.Result](session); err == nil && started > ended {
		Conclude(session, started, errCrashed, files.EndTurn(started, false))
	}
}

// Conclude ends the run whose User record has the sequence number start. A nil cause means that the run
// completed, context.Canceled that it was interrupted, and any other error that it failed. Conclude
// commits the partial reply, a result for every open call, and the Result. If a commit fails, readers are
// still sent a Result, which reports that failure.
func Conclude(session *store.Session, start uint64, cause error, changes transcript.Changes) transcript.Result {
	return new(Agent).Conclude(session, start, cause, changes)
}

// Conclude is the function Conclude for a run of this Agent. It adds the Output, if the Agent has an OutputSchema.
func (a *Agent) Conclude(session *store.Session, start uint64, cause error, changes transcript.Changes) transcript.Result {
	result := transcript.Result{Status: transcript.Completed, SessionID: session.ID(), Deliveries: []string{}, Changes: changes}
	err := completeRecords(session, start, &result)
	switch {
	case cause == nil && a.OutputSchema != nil:
		result.Output, _ = a.OutputSchema.Read(result.Text) // The run has checked that it fits.
	case cause == nil:
	case errors.Is(cause, context.Canceled):
		result.Status = transcript.Interrupted
	case errors.Is(cause, errCrashed):
		result.Status, result.Error = transcript.Interrupted, cause.Error()
	case errors.As(cause, new(hookHalt)):
		result.Status, result.Error = transcript.Blocked, cause.Error()
	default:
		result.Fail(cause)
	}
	if err == nil {
		_, err = session.Append(result)
	}
	if err != nil {
		if result.Status != transcript.Failed {
			result.Fail(err)
		}
		session.Announce(result)
	}
	return result
}

// completeRecords commits the results of the run's open calls and its partial reply. It also fills in the
// text, usage and deliveries of result.
func completeRecords(session *store.Session, start uint64, result *transcript.Result) error {
	previous, ended, err := store.Last[transcript.Result](session)
	if err != nil {
		return err
	}
	events, err := session.Records(min(ended, start-1), store.End)
	if err != nil {
		return err
	}
	result.SessionUsage, result.Context = previous.SessionUsage, previous.Context
	actors := map[uint64]string{}
	var calls []transcript.Anchor
	var asked transcript.Question
	var answer joinedText
	open := map[transcript.Anchor]*transcript.ToolResult{}
	for _, e := range events {
		usage, window := e.Spent()
		result.SessionUsage.Add(usage)
		result.Context = cmp.Or(window, result.Context)
		if e.Seq < start {
			continue
		}
		result.Usage.Add(usage)
		switch body := e.Body.(type) {
		case transcript.User:
			result.MessageID = body.ID
		case transcript.Steer:
			answer = joinedText{}
		case transcript.Assistant:
			actors[e.Seq] = e.Actor
			if e.Actor == "" {
				result.Text = answer.add(body)
			}
			for position, call := range body.Calls {
				anchor := transcript.Anchor{Seq: e.Seq, Position: position}
				calls = append(calls, anchor)
				open[anchor] = &transcript.ToolResult{Anchor: anchor, Tool: call.Name, State: transcript.CallInterrupted, Text: neverStarted}
			}
		case transcript.ToolStart:
			open[body.Anchor].Text = outcomeUnknown
		case transcript.Delivery:
			if body.Origin.Kind == transcript.ByModel {
				result.Deliveries = append(result.Deliveries, body.ID)
				open[body.Anchor].State, open[body.Anchor].Text = transcript.CallOK, tool.Receipt(body)
			}
		case transcript.Question:
			asked = body
		case transcript.Answer:
			if asked.Server == "" { // The answer to an MCP server is not its call's result.
				open[asked.Anchor].State, open[asked.Anchor].Text = transcript.CallOK, tool.Answered(body)
			}
		case transcript.ToolResult:
			delete(open, body.Anchor)
			if body.State == transcript.CallBlocked {
				result.Status = transcript.Blocked
			}
		}
	}

	for _, anchor := range calls {
		if missing := open[anchor]; missing != nil {
			if _, err := session.AppendAs(actors[anchor.Seq], *missing); err != nil {
				return err
			}
		}
	}
	if partial, ok := session.PartialReply(); ok {
		result.Text = answer.add(partial)
		_, err = session.Append(partial)
	}
	return err
}

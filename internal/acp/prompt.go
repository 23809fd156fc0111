package acp

import (
	"context"
	"errors"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"agent/internal/session"
	"agent/internal/transcript"
)

// Prompt implements sdk.Agent. The SDK ends ctx when the editor cancels the prompt, or sends another.
func (a *agent) Prompt(ctx context.Context, r sdk.PromptRequest) (sdk.PromptResponse, error) {
	t, err := a.thread(r.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, requestError(err)
	}
	result, err := t.prompt(ctx, r.Prompt)
	if ctx.Err() != nil || errors.Is(err, context.Canceled) {
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
	}
	reason := stopReason(result)
	if err == nil && reason == "" {
		err = errors.New(result.Error)
	}
	return sdk.PromptResponse{StopReason: reason}, requestError(err)
}

// Cancel implements sdk.Agent. The SDK has already ended the prompt's context, and Prompt does the rest.
func (*agent) Cancel(context.Context, sdk.CancelNotification) error { return nil }

// stopReason returns "" for a failure that the protocol has no reason for.
func stopReason(result transcript.Result) sdk.StopReason {
	switch {
	case result.Status == transcript.Interrupted:
		return sdk.StopReasonCancelled
	case result.Status != transcript.Failed:
		return sdk.StopReasonEndTurn
	case result.ErrorCode == transcript.TruncatedError:
		return sdk.StopReasonMaxTokens
	case result.ErrorCode == transcript.BudgetError:
		return sdk.StopReasonMaxTurnRequests
	}
	return ""
}

// prompt runs a message, and returns once the editor has been sent all of the run.
func (t *thread) prompt(ctx context.Context, blocks []sdk.ContentBlock) (result transcript.Result, err error) {
	message, err := messageOf(blocks, t.dir)
	if err != nil {
		return result, err
	}
	if err := errors.Join(ctx.Err(), context.Cause(t.ctx)); err != nil {
		return result, err
	}
	if words := strings.Fields(message.Text); len(words) > 0 && words[0] == "/"+compactCommand.Name {
		return result, t.compact(ctx, strings.Join(words[1:], " "))
	}
	receipt, err := session.Call(ctx, t.held, message)
	if err != nil {
		return result, err
	}
	defer context.AfterFunc(ctx, func() { t.stop(receipt.MessageID) })()
	err = t.await(func() (ended bool) {
		result, ended = t.results[receipt.MessageID]
		delete(t.results, receipt.MessageID)
		return ended
	})
	if err != nil { // Nobody would see the rest of the run.
		t.stop(receipt.MessageID)
	}
	t.spawn(t.advertiseCommands) // The run may have written a command's file.
	return result, err
}

// stop ends one message. That fails only if the session has closed, which ends the message too.
func (t *thread) stop(messageID string) {
	_ = session.Do(context.WithoutCancel(t.ctx), t.held, session.Stop{MessageID: messageID})
}

func (t *thread) compact(ctx context.Context, focus string) error {
	if err := session.Do(ctx, t.held, session.Compact{Focus: focus}); err != nil {
		return err
	}
	last := t.held.Info().LastSeq
	return t.await(func() bool { return t.sent >= last })
}

package acp

import (
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/view"
)

// requestApproval puts an approval to the user, on the card of its call.
func (f *feed) requestApproval(approval transcript.Approval) {
	approval = view.Approval(approval)
	id := approval.Anchor.CardID()
	if approval.Host != "" || f.calls[id] == nil { // The command goes on running, or its call has ended.
		id, f.speaker = approval.ID, ""
		f.calls[id] = &call{title: approval.Title, kind: sdk.ToolKindFetch}
		f.thread.send(sdk.StartToolCall(sdk.ToolCallId(id), approval.Title,
			sdk.WithStartKind(sdk.ToolKindFetch), sdk.WithStartStatus(sdk.ToolCallStatusPending)))
	}
	request := sdk.RequestPermissionRequest{
		SessionId: f.thread.id, Options: optionsFor(approval),
		ToolCall: sdk.ToolCallUpdate{
			ToolCallId: sdk.ToolCallId(id), Title: sdk.PatchSet(approvalTitle(approval)), Kind: sdk.PatchSet(f.calls[id].kind),
			Status: sdk.PatchSet(sdk.ToolCallStatusPending), Content: sdk.PatchSet(f.previewContent(approval)),
		},
	}
	if arguments := f.calls[id].arguments; arguments != nil {
		request.ToolCall.RawInput = sdk.PatchSet(arguments)
	}
	messageID := f.running.ID
	f.putToUser(approval.ID, approval.Anchor, func(ctx context.Context) { f.thread.decide(ctx, request, approval.ID, messageID) })
}

// approvalTitle has the whole command, since some editors show nothing but the title.
func approvalTitle(approval transcript.Approval) string {
	if approval.Command == "" {
		return approval.Title
	}
	return approval.Title + ": " + oneLine(approval.Command)
}

func (f *feed) previewContent(approval transcript.Approval) []sdk.ToolCallContent {
	var parts []string
	for _, text := range []string{approval.Command, approval.Text} {
		if text != "" {
			parts = append(parts, fenced(text))
		}
	}
	for _, file := range approval.Files {
		parts = append(parts, escaped(view.File(file)))
	}
	if approval.Unsandboxed {
		parts = append(parts, view.UnsandboxedWarning)
	}
	content, _ := f.diffContent(approval.Diff)
	if len(parts) > 0 {
		content = append(content, markdownContent(strings.Join(parts, "\n\n"))...)
	}
	return append([]sdk.ToolCallContent{}, content...)
}

// optionsFor orders the answers that allow by how much they allow. The ID of each is its transcript.Choice.
func optionsFor(approval transcript.Approval) (options []sdk.PermissionOption) {
	add := func(choice transcript.Choice, kind sdk.PermissionOptionKind, name string) {
		options = append(options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(choice), Kind: kind, Name: name})
	}
	rules := oneLine(strings.Join(approval.Grants, ", "))
	if approval.Host != "" { // A host is never allowed for less than the session.
		add(transcript.AllowSession, sdk.PermissionOptionKindAllowOnce, "Allow for this session")
	} else {
		add(transcript.AllowOnce, sdk.PermissionOptionKindAllowOnce, "Allow once")
	}
	if rules != "" && approval.Host == "" {
		add(transcript.AllowSession, sdk.PermissionOptionKindAllowAlways, "Allow for this session: "+rules)
	}
	if rules != "" {
		add(transcript.AllowAlways, sdk.PermissionOptionKindAllowAlways, "Always allow: "+rules)
	}
	add(transcript.Deny, sdk.PermissionOptionKindRejectOnce, "Deny")
	return options
}

// decide waits for the editor's answer to an approval. Anything but an option that allows is a denial.
func (t *thread) decide(ctx context.Context, request sdk.RequestPermissionRequest, approvalID, messageID string) {
	response, err := t.agent.conn.RequestPermission(ctx, request)
	if ctx.Err() != nil {
		return
	}
	decision := session.Decide{ApprovalID: approvalID, Choice: transcript.Deny}
	switch selected := response.Outcome.Selected; {
	case err != nil:
		decision.Message = "The editor could not ask the user: " + err.Error()
	case selected == nil:
		t.stop(messageID)
		return
	case slices.ContainsFunc(request.Options, func(o sdk.PermissionOption) bool { return o.OptionId == selected.OptionId }):
		decision.Choice = transcript.Choice(selected.OptionId)
	}
	// A conflict means that the approval has closed. After any other failure it is open, and nobody would answer it.
	if err := session.Do(t.ctx, t.held, decision); err != nil && !session.Is(err, session.Conflict) {
		_ = session.Do(t.ctx, t.held, session.Stop{MessageID: messageID, Failure: err.Error()})
	}
}

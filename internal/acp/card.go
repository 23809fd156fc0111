package acp

import (
	"encoding/json"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"agent/internal/transcript"
	"agent/internal/view"
)

// call is what the feed keeps of a call until it has ended.
type call struct {
	arguments json.RawMessage
	// subagent is the name of the subagent that made the call, if one did.
	subagent string
	// title and kind are set once the editor has the card.
	title string
	kind  sdk.ToolKind
}

func (f *feed) noteCalls(e transcript.Event) {
	reply, _ := e.Body.(transcript.Assistant)
	for position, made := range reply.Calls {
		c := &call{arguments: made.Arguments}
		if sub := f.fold.Subagent(e.Actor); sub != nil {
			c.subagent = sub.Name
		}
		f.calls[transcript.Anchor{Seq: e.Seq, Position: position}.CardID()] = c
	}
}

// showCard sends a call's card, or an update of it.
func (f *feed) showCard(entry *transcript.Entry) {
	c, card, id := f.calls[entry.ID], view.CardOf(entry), sdk.ToolCallId(entry.ID)
	if c == nil {
		return
	}
	if !card.InProgress() {
		delete(f.calls, entry.ID)
	}
	content, locations := f.cardContent(card)
	if len(locations) == 0 {
		locations = f.locationsOf(card, c.arguments)
	}
	if c.title == "" {
		c.title, c.kind, f.speaker = titleOf(card, c.subagent), kindOf(card), ""
		f.thread.send(sdk.SessionUpdate{ToolCall: &sdk.SessionUpdateToolCall{
			ToolCallId: id, Title: c.title, Kind: c.kind, Status: statusOf(card), Content: content, Locations: locations, RawInput: c.arguments,
		}})
	} else { // An approval may have changed the title and the content.
		f.thread.send(sdk.UpdateToolCall(id, sdk.WithUpdateTitle(c.title), sdk.WithUpdateStatus(statusOf(card)),
			sdk.WithUpdateContent(append([]sdk.ToolCallContent{}, content...)), sdk.WithUpdateLocations(locations)))
	}
	if card.Kind == transcript.TodoCard && card.State == transcript.CallOK && c.subagent == "" {
		plan := []sdk.PlanEntry{}
		for _, item := range card.Todos() { // The protocol has the same names for the statuses.
			plan = append(plan, sdk.PlanEntry{Content: item.Text, Status: sdk.PlanEntryStatus(item.Status), Priority: sdk.PlanEntryPriorityMedium})
		}
		f.thread.send(sdk.UpdatePlan(plan...))
	}
}

func titleOf(card view.Card, subagent string) string {
	title := strings.TrimSpace(card.Name(": ") + " " + transcript.Shorten(card.Subject))
	if card.Kind == transcript.CommandCard && card.Subject != "" {
		title = transcript.Shorten(card.Subject)
	}
	if subagent != "" {
		title = subagent + ": " + title
	}
	return oneLine(title)
}

// kindOf picks the editor's icon. The protocol's kinds are finer than a card's, so it goes by the tool's name.
func kindOf(card view.Card) sdk.ToolKind {
	switch card.Tool {
	case "read", "skill":
		return sdk.ToolKindRead
	case "edit", "write":
		return sdk.ToolKindEdit
	case "grep", "glob":
		return sdk.ToolKindSearch
	case "shell", "job":
		return sdk.ToolKindExecute
	case "fetch", "screenshot":
		return sdk.ToolKindFetch
	case "todo", "task":
		return sdk.ToolKindThink
	}
	return sdk.ToolKindOther
}

func statusOf(card view.Card) sdk.ToolCallStatus {
	switch card.State {
	case transcript.CallPending, transcript.CallWaiting:
		return sdk.ToolCallStatusPending
	case transcript.CallRunning:
		return sdk.ToolCallStatusInProgress
	case transcript.CallOK:
		return sdk.ToolCallStatusCompleted
	}
	return sdk.ToolCallStatusFailed
}

func (f *feed) cardContent(card view.Card) ([]sdk.ToolCallContent, []sdk.ToolCallLocation) {
	body, text := card.Body(true)
	switch {
	case card.Diff != "" && card.State == transcript.CallOK:
		return f.diffContent(card.Diff)
	case card.Answer != "":
		return markdownContent(escaped(card.Answer)), nil
	case strings.TrimSpace(text) == "":
		return nil, nil
	case body == view.ProgressBody:
		return markdownContent(escaped(text)), nil
	}
	return markdownContent(fenced(transcript.Printable(text))), nil
}

func markdownContent(markdown string) []sdk.ToolCallContent {
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(markdown))}
}

// locationsOf returns the file that a call reads or changes, which lets the editor follow the agent.
func (f *feed) locationsOf(card view.Card, arguments json.RawMessage) []sdk.ToolCallLocation {
	var args struct {
		Path   string
		Offset int64
	}
	_ = json.Unmarshal(arguments, &args) // An argument of another type is left out.
	if kind := kindOf(card); kind != sdk.ToolKindRead && kind != sdk.ToolKindEdit || args.Path == "" || args.Path[0] == '~' {
		return []sdk.ToolCallLocation{}
	}
	location := sdk.ToolCallLocation{Path: f.absolute(args.Path)}
	if args.Offset > 0 {
		location.Line = &args.Offset
	}
	return []sdk.ToolCallLocation{location}
}

func (f *feed) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.thread.dir, path)
}

// diffContent returns a diff and a location for each hunk of a unified diff.
func (f *feed) diffContent(unified string) (content []sdk.ToolCallContent, locations []sdk.ToolCallLocation) {
	change := parseDiff(unified)
	path := f.absolute(change.path)
	for _, h := range change.hunks {
		if change.created {
			content = append(content, sdk.ToolDiffContent(path, h.after))
		} else {
			content = append(content, sdk.ToolDiffContent(path, h.after, h.before))
		}
		locations = append(locations, sdk.ToolCallLocation{Path: path, Line: new(max(h.line, 1))})
	}
	return content, locations
}

package acp

import (
	"context"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/view"
)

// feed turns a session's events into the editor's updates. One goroutine uses it at a time.
type feed struct {
	thread *thread
	fold   transcript.Fold
	// subagents has a fold for each subagent of the run, by its actor.
	subagents map[string]*transcript.Fold
	// loaded is the last record that the session had when it was opened.
	loaded uint64
	// running is the message of the last run that began.
	running transcript.User
	// calls holds the calls that have not ended, by the IDs of their cards.
	calls map[string]*call
	// requests holds the approvals and questions that the editor is showing, by their IDs.
	requests map[string]request

	// text and reasoning are what the editor has of the reply that is being streamed.
	text, reasoning string
	// speaker is whose text the editor showed last, or empty after a card. An editor joins consecutive texts of one speaker.
	speaker transcript.Kind
	// title and window are what the editor has been told.
	title  string
	window transcript.Context
	warned bool
}

// request is an approval or a question that the editor is showing.
type request struct {
	anchor   transcript.Anchor
	withdraw context.CancelFunc
}

func newFeed(t *thread) *feed {
	return &feed{thread: t, subagents: map[string]*transcript.Fold{}, calls: map[string]*call{}, requests: map[string]request{}}
}

// load folds the records that the session has. With replay, it sends the conversation as a terminal would show it.
func (f *feed) load(history []transcript.Event, replay bool) {
	for _, e := range history {
		f.fold.Apply(e)
		f.noteCalls(e)
		f.loaded = max(f.loaded, e.Seq)
	}
	if replay {
		for _, entry := range f.fold.Entries {
			f.show(entry)
		}
		f.sendTitle()
		f.sendUsage()
	}
	clear(f.calls)
}

// apply sends the updates for a live event.
func (f *feed) apply(e transcript.Event) {
	f.noteCalls(e)
	f.withdrawClosed(e)
	entries := f.fold.Apply(e).Entries
	if e.Actor != "" {
		f.showSubagent(e)
	}
	switch body := e.Body.(type) {
	case transcript.User:
		f.begin(body, entries)
		return
	case transcript.Result:
		f.end(body, entries)
		return
	case transcript.Withdrawn:
		f.thread.progress(func() { f.thread.results[body.ID] = transcript.Result{Status: transcript.Interrupted} })
	case transcript.Delta:
		f.stream(f.fold.Reply())
	case transcript.Setting:
		if len(entries) > 0 { // The editor's lists show the choice, so it needs no notice.
			f.thread.sendConfigOptions()
		}
		return
	case transcript.Compaction:
		if e.Actor == "" {
			f.note("The earlier conversation has been replaced with a summary.")
		}
	case transcript.Rewind:
		f.note(body.Notice())
	}
	for _, entry := range entries {
		f.show(entry)
	}
	switch body := e.Body.(type) {
	case transcript.Assistant:
		if e.Actor == "" {
			f.text, f.reasoning = "", ""
		}
	case transcript.Approval:
		f.requestApproval(body)
	case transcript.Question:
		f.ask(body)
	}
	f.sendUsage()
}

// begin starts a run. The editor shows its own message by itself.
func (f *feed) begin(message transcript.User, entries []*transcript.Entry) {
	f.running, f.speaker = message, ""
	if message.Source != transcript.FromEditor {
		for _, entry := range entries {
			f.show(entry)
		}
	}
	f.sendTitle()
	if f.warned {
		return
	}
	f.warned = true // Not every editor shows text that arrives outside a turn, so the warnings have waited for one.
	for _, warning := range f.thread.engine.Warnings {
		f.note(warning)
	}
	commands, _ := session.Call(f.thread.ctx, f.thread.held, session.ReadSlashCommands{})
	for _, problem := range commands.Problems {
		f.note(problem.Error())
	}
}

// end finishes a run, and then lets its prompt return.
func (f *feed) end(result transcript.Result, entries []*transcript.Entry) {
	prompted := f.running.Source == transcript.FromEditor
	for _, entry := range entries {
		inResponse := prompted && entry.Kind == transcript.ErrorEntry && stopReason(result) == ""
		if !inResponse {
			f.show(entry)
		}
	}
	f.text, f.reasoning = "", ""
	clear(f.subagents)
	f.sendUsage()
	if prompted {
		f.thread.progress(func() { f.thread.results[f.running.ID] = result })
	}
}

// showSubagent shows a subagent's calls as cards, so that its edits and approvals look like any others.
func (f *feed) showSubagent(e transcript.Event) {
	actor := e.Actor
	if f.subagents[actor] == nil {
		f.subagents[actor] = &transcript.Fold{}
	}
	e.Actor = ""
	for _, entry := range f.subagents[actor].Apply(e).Entries {
		if entry.Kind == transcript.ToolEntry {
			f.showCard(entry)
		}
	}
}

func (f *feed) show(entry *transcript.Entry) {
	switch entry.Kind {
	case transcript.UserEntry:
		text := transcript.Printable(entry.Text)
		for _, file := range entry.Files {
			text = joinWith(text, "\n\n", "Attached: "+escaped(view.File(file)))
		}
		f.thread.send(sdk.UpdateUserMessageText(f.paragraphBreak(transcript.UserEntry) + text))
	case transcript.AssistantEntry:
		f.finishReply(entry)
	case transcript.ToolEntry:
		f.showCard(entry)
	case transcript.DeliveryEntry:
		f.showDelivery(entry)
	case transcript.SummaryEntry:
		f.note("Summary of the earlier conversation")
		f.say(transcript.Printable(entry.Text))
	default:
		f.note(entry.Text)
	}
}

// paragraphBreak returns what must come before a speaker's new paragraph.
func (f *feed) paragraphBreak(speaker transcript.Kind) string {
	if f.speaker == speaker {
		return "\n\n"
	}
	f.speaker = speaker
	return ""
}

// say starts a paragraph of the agent's message.
func (f *feed) say(markdown string) {
	f.thread.send(sdk.UpdateAgentMessageText(f.paragraphBreak(transcript.AssistantEntry) + markdown))
}

// note shows a message from the program itself.
func (f *feed) note(text string) { f.say(quoted(escaped(text))) }

// stream sends what the editor lacks of the reply so far. The protocol cannot take text
// back, so a reply that starts again, as after a retry, becomes a new paragraph.
func (f *feed) stream(text, reasoning string) {
	if rest, _ := strings.CutPrefix(reasoning, f.reasoning); rest != "" {
		f.thread.send(sdk.UpdateAgentThoughtText(transcript.Printable(rest)))
	}
	switch rest, continues := strings.CutPrefix(text, f.text); {
	case rest == "":
	case continues && f.text != "":
		f.thread.send(sdk.UpdateAgentMessageText(transcript.Printable(rest)))
	default:
		f.say(transcript.Printable(rest))
	}
	f.text, f.reasoning = text, reasoning
}

// finishReply sends the part of a recorded reply that was not streamed.
func (f *feed) finishReply(reply *transcript.Entry) {
	text, reasoning := reply.Text, reply.Reasoning
	if strings.Contains(f.text, strings.TrimSpace(text)) { // The record may have less, such as no call that was written as text.
		text = f.text
	}
	if !strings.HasPrefix(reasoning, f.reasoning) { // The record separates its blocks differently.
		reasoning = f.reasoning
	}
	f.stream(text, reasoning)
	f.text, f.reasoning = "", ""
}

func (f *feed) showDelivery(entry *transcript.Entry) {
	var names []string
	for _, file := range entry.Files {
		names = append(names, view.File(file))
	}
	label := "Open in the browser"
	if len(names) > 0 {
		label += ": " + strings.Join(names, ", ")
	}
	if entry.Text != "" {
		f.say(transcript.Printable(entry.Text))
	}
	address, err := f.thread.engine.DeliveryLink(f.thread.held.ID(), entry.DeliveryID)
	if err != nil {
		f.note(err.Error() + ". To see the delivery: agent companion --session " + f.thread.held.ID())
		return
	}
	f.say(link(label, address))
}

func (f *feed) sendTitle() {
	if title := f.thread.held.Info().Title; title != f.title {
		f.title = title
		f.thread.send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(transcript.Line(title))}})
	}
}

func (f *feed) sendUsage() {
	if f.fold.Context == f.window || f.fold.Context.Window == 0 {
		return
	}
	f.window = f.fold.Context
	update := &sdk.SessionUsageUpdate{Used: int64(f.window.Tokens), Size: int64(f.window.Window)}
	if cost := f.fold.Usage.Cost; cost > 0 {
		update.Cost = &sdk.Cost{Amount: cost, Currency: "USD"}
	}
	f.thread.send(sdk.SessionUpdate{UsageUpdate: update})
}

// putToUser runs ask, which waits for the user, with a context that ends when the request closes.
func (f *feed) putToUser(id string, anchor transcript.Anchor, ask func(context.Context)) {
	ctx, withdraw := context.WithCancel(f.thread.ctx)
	f.requests[id] = request{anchor, withdraw}
	f.thread.spawn(func() { ask(ctx) })
}

// withdrawClosed takes back from the editor the requests that e closes.
func (f *feed) withdrawClosed(e transcript.Event) {
	for id, r := range f.requests {
		closed, status := false, sdk.ToolCallStatusFailed
		switch body := e.Body.(type) {
		case transcript.Decision:
			closed = body.ID == id
			if body.Choice != transcript.Deny {
				status = sdk.ToolCallStatusCompleted
			}
		case transcript.Answer:
			closed = body.ID == id
		case transcript.ToolResult:
			closed = body.Anchor == r.anchor
		case transcript.Result:
			closed = true
		}
		if !closed {
			continue
		}
		r.withdraw()
		delete(f.requests, id)
		if f.calls[id] != nil { // The approval had a card of its own.
			delete(f.calls, id)
			f.thread.send(sdk.UpdateToolCall(sdk.ToolCallId(id), sdk.WithUpdateStatus(status)))
		}
	}
}

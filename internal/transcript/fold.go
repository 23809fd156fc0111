package transcript

import (
	"slices"
	"strings"
)

// EarlierDeliveries is the heading above the deliveries from before the last compaction.
const EarlierDeliveries = "Deliveries from earlier context"

// Fold turns a session's events, applied in order, into what a view shows.
// The zero value is an empty session. Views read its fields and change none.
type Fold struct {
	// Entries is the transcript from top to bottom, without the streaming reply.
	Entries []*Entry
	// Queue holds the messages that wait for their turn.
	Queue []User
	// Approval is the open request, if there is one.
	Approval *Approval
	// Question is the open question, if there is one and it is for the user.
	Question *Question
	// Attached holds the files of the terminal's draft.
	Attached []File
	// Running is true from a user's message until its result.
	Running bool
	// Ended is the status of the last run that has ended.
	Ended Status
	// Usage is the session's total so far. Context is how full the model's context window is.
	Usage   Usage
	Context Context
	// Subagents are in the order in which they started.
	Subagents []*Subagent

	text, reasoning strings.Builder
	head            uint64 // the last record's number
	asked           Anchor // the call of the last question
	askedBy         string // the MCP server that asked it, if one did
	rebuilds        []rebuild
}

// Change says what one event did to Fold.Entries.
type Change struct {
	// Entries were added or replaced.
	Entries []*Entry
	// Rebuilt means that entries were moved or dropped: show them all afresh.
	Rebuilt bool
}

// Reply returns the reply that is being streamed, which follows the entries.
func (f *Fold) Reply() (text, reasoning string) {
	return f.text.String(), f.reasoning.String()
}

// Apply folds in the next event, and reports which entries it changed.
func (f *Fold) Apply(e Event) Change {
	f.head = max(f.head, e.Seq)
	f.count(e)
	f.trackSession(e)
	if e.Actor != "" {
		return f.applyToSubagent(e)
	}
	switch body := e.Body.(type) {
	case Delta:
		if body.Reset {
			f.dropReply()
		}
		f.text.WriteString(body.Text)
		f.reasoning.WriteString(body.Reasoning)
	case Queued:
		f.dequeue(body.ID) // A message is queued again when its Steers changes.
		f.Queue = append(f.Queue, User(body))
	case Withdrawn:
		f.dequeue(body.ID)
	case User:
		f.dequeue(body.ID)
		f.Running = true
		return f.add(e, Entry{Kind: UserEntry, Text: body.Text, Files: body.Files, Source: body.Source})
	case Steer:
		f.dequeue(body.ID)
		return f.add(e, Entry{Kind: UserEntry, Text: body.Text, Files: body.Files, Source: body.Source, Steered: true})
	case Rewind:
		return f.rewind(e, body)
	case Output:
		return f.update(body.Anchor, func(entry *Entry) {
			if entry.Card.State == CallRunning {
				entry.Card.Output = body.Text
			}
		})
	case Assistant:
		f.dropReply()
		return f.addReply(e, body)
	case Approval:
		if body.Host == "" { // A command that asks for a host keeps running.
			return f.update(body.Anchor, func(entry *Entry) { entry.Card.State = CallWaiting })
		}
	case Question:
		f.asked, f.askedBy = body.Anchor, body.Server
		if body.Recipient == "" {
			f.Question = &body
		}
		return f.update(body.Anchor, func(entry *Entry) { entry.Card.State = CallWaiting })
	case Answer:
		return f.answer(e, body)
	case Attached:
		f.Attached = body.Files
	case ToolStart:
		return f.update(body.Anchor, func(entry *Entry) { entry.Card.State = CallRunning })
	case ToolResult:
		if f.Question != nil && f.Question.Anchor == body.Anchor {
			f.Question = nil
		}
		return f.update(body.Anchor, func(entry *Entry) {
			entry.Card.State, entry.Card.Output, entry.Card.Diff = body.State, body.Text, body.Diff
			entry.Files, entry.Details = body.Files, body.Details
		})
	case Delivery:
		return f.addDelivery(e, body)
	case Compaction:
		f.compact(e, body)
		return Change{Rebuilt: true}
	case MediaRefused:
		return f.add(e, Entry{Kind: NoticeEntry, Text: body.Notice()})
	case Notice:
		if body.Text != "" {
			return f.add(e, Entry{Kind: NoticeEntry, Text: body.Text})
		}
	case Setting:
		if body.Mode == "" && body.Grant == "" { // A change of mode gets no entry: the status line shows it, and each Shift+Tab is a record.
			return f.add(e, Entry{Kind: NoticeEntry, Text: body.Notice()})
		}
	case Result:
		ending := f.endRun(e, body)
		return Change{Entries: append(ending.Entries, f.addChanges(e, body).Entries...)}
	}
	return Change{}
}

// trackSession applies what counts for the whole session, whichever agent e belongs to: which approval is open,
// and which subagents have ended.
func (f *Fold) trackSession(e Event) {
	switch body := e.Body.(type) {
	case Approval:
		f.Approval = new(body)
	case Decision:
		f.Approval = nil
	case ToolResult:
		if f.Approval != nil && f.Approval.Anchor == body.Anchor {
			f.Approval = nil
		}
		for _, sub := range f.Subagents {
			if sub.anchor == body.Anchor {
				sub.State, sub.Fold.Running = body.State, false
			}
		}
	}
}

// Notice returns the text that tells the user of the refusal.
func (m MediaRefused) Notice() string {
	return m.Model + " refused an attachment and gets a note in its place: " + m.Reason
}

// Notice returns the text that tells the user of the setting.
func (s Setting) Notice() string {
	var parts []string
	for _, part := range [][2]string{{"model", s.Model}, {"effort", s.Effort}, {"profile", s.Profile}} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+part[1])
		}
	}
	return "From here on: " + strings.Join(parts, ", ")
}

func (f *Fold) dropReply() {
	f.text.Reset()
	f.reasoning.Reset()
}

func (f *Fold) dequeue(id string) {
	f.Queue = slices.DeleteFunc(f.Queue, func(m User) bool { return m.ID == id })
}

func (f *Fold) find(id string) (int, bool) {
	return slices.BinarySearchFunc(f.Entries, id, func(entry *Entry, id string) int {
		return strings.Compare(entry.ID, id)
	})
}

// add inserts entry in the order of IDs. By default the ID comes from e's sequence number. An event that could not
// be recorded has no number, and is shown after the last record.
func (f *Fold) add(e Event, entry Entry) Change {
	entry.Time = e.Time
	switch {
	case e.Seq == 0:
		entry.ID, entry.seq = entryID(f.head, afterEveryCall, 0), f.head
	case entry.ID == "":
		entry.ID, entry.seq = entryID(e.Seq, 0, 0), e.Seq
	}
	f.insert(&entry)
	return Change{Entries: []*Entry{&entry}}
}

func (f *Fold) insert(entry *Entry) {
	if at, found := f.find(entry.ID); found {
		f.Entries[at] = entry
	} else {
		f.Entries = slices.Insert(f.Entries, at, entry)
	}
}

// update replaces a call's card with a changed copy.
func (f *Fold) update(call Anchor, change func(*Entry)) Change {
	at, found := f.find(call.CardID())
	if !found {
		return Change{}
	}
	entry := *f.Entries[at]
	change(&entry)
	f.Entries[at] = &entry
	return Change{Entries: []*Entry{&entry}}
}

func (f *Fold) addReply(e Event, reply Assistant) Change {
	var reasoning strings.Builder
	for _, block := range reply.Reasoning {
		if reasoning.Len() > 0 && block.Text != "" && !strings.HasSuffix(reasoning.String(), "\n") {
			reasoning.WriteString("\n\n")
		}
		reasoning.WriteString(block.Text)
	}
	var change Change
	if strings.TrimSpace(reply.Text) != "" || reasoning.Len() > 0 {
		change = f.add(e, Entry{
			Kind: AssistantEntry, Text: reply.Text, Reasoning: reasoning.String(), Interrupted: reply.Interrupted,
		})
	}
	for position, call := range reply.Calls {
		entry := Entry{
			ID: Anchor{e.Seq, position}.CardID(), seq: e.Seq, Kind: ToolEntry, Display: call.Display,
			Card: Card{Tool: call.Name, Subject: call.Subject(), State: CallPending, ByUser: reply.ByUser && !reply.OfSlash},
		}
		if call.Display.Kind == "" {
			entry.Arguments = call.Arguments
		}
		change.Entries = append(change.Entries, f.add(e, entry).Entries...)
	}
	return change
}

func (f *Fold) answer(e Event, a Answer) Change {
	f.Question = nil
	if f.askedBy != "" { // The card goes on to show the tool's own result.
		resumed := f.update(f.asked, func(entry *Entry) { entry.Card.State = CallRunning })
		return Change{Entries: append(resumed.Entries, f.add(e, Entry{Kind: NoticeEntry, Text: a.noticeFor(f.askedBy)}).Entries...)}
	}
	return f.update(f.asked, func(entry *Entry) {
		entry.Card.State, entry.Card.Answer, entry.Source = CallRunning, a.Readable(), a.Source
	})
}

func (f *Fold) addDelivery(e Event, d Delivery) Change {
	entry := Entry{Kind: DeliveryEntry, Text: d.Text, Files: d.Files, DeliveryID: d.ID, Channel: d.Channel, Destination: d.Destination}
	if d.Origin.Kind == ByScript {
		entry.Source = FromScript
	} else {
		entry.ID, entry.seq = entryID(d.Anchor.Seq, d.Anchor.Position+1, e.Seq), d.Anchor.Seq
	}
	return f.add(e, entry)
}

// compact rebuilds the entries after a compaction. First come the deliveries from the summarised turns, under a
// heading, then the summary, and then the turns that the model still has.
func (f *Fold) compact(e Event, c Compaction) {
	var earlier, current []*Entry
	for _, entry := range f.Entries {
		switch {
		case entry.seq > c.Through:
			current = append(current, entry)
		case entry.Kind == DeliveryEntry:
			earlier = append(earlier, entry)
		}
	}
	if len(earlier) > 0 {
		earlier = slices.Insert(earlier, 0, &Entry{ID: entryID(0, 0, 0), Kind: HeadingEntry, Text: EarlierDeliveries})
	}
	summary := &Entry{ID: entryID(c.Through, afterEveryCall, e.Seq), Kind: SummaryEntry, Time: e.Time, Text: c.Summary}
	f.noteRebuild(e.Seq)
	f.Entries = slices.Concat(earlier, []*Entry{summary}, current)
}

func (f *Fold) endRun(e Event, r Result) Change {
	f.Running, f.Approval, f.Question = false, nil, nil
	f.Ended = r.Status
	f.dropReply()
	switch r.Status {
	case Failed:
		return f.add(e, Entry{Kind: ErrorEntry, Text: r.Error})
	case Interrupted:
		if r.Error != "" {
			return f.add(e, Entry{Kind: NoticeEntry, Text: "Interrupted: " + r.Error})
		}
		return f.add(e, Entry{Kind: NoticeEntry, Text: "Interrupted"})
	case Blocked:
		if r.Error != "" { // A hook has ended the run.
			return f.add(e, Entry{Kind: NoticeEntry, Text: "Blocked: " + r.Error})
		}
	}
	return Change{}
}

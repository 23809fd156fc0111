package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/transcript"
)

const (
	summaryPrefix         = "The conversation so far was replaced by this summary:\n\n"
	planningNote          = "[Planning: edits and commands are refused for now. Read what you need, and answer with a plan.]"
	sandboxedPlanningNote = "[Planning: edits are refused for now, and commands run in a read-only sandbox. Read what you need, and answer with a plan.]"
	plannedNote           = "[Planning is over: you can edit and run commands again.]"
	// These notes replace the reply that a run never got.
	interruptedNote = "[This turn was interrupted before I answered. I will not resume it unless I am asked to.]"
	failedNote      = "[This turn was interrupted by an error before I answered. I will not resume it unless I am asked to.]"
)

func validToolName(name string) bool {
	return isASCIIWord(name, "_-", 64) && (name[0] == '_' || unicode.IsLetter(rune(name[0])))
}

func validCallID(id string) bool { return isASCIIWord(id, "_.:-", 128) }

// isASCIIWord reports whether word has from 1 to longest ASCII letters, digits and marks, and nothing else.
func isASCIIWord(word, marks string, longest int) bool {
	return word != "" && len(word) <= longest && !strings.ContainsFunc(word, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
	})
}

// builder turns records into the messages of a request.
type builder struct {
	model  string
	images bool
	load   func(id string) (media.File, error)

	messages []model.Message
	// files are the IDs of the files that the messages carry, oldest first.
	files    []string
	refused  map[string]bool
	callIDs  map[string]bool
	planning bool
	// resultsUnseen is set while the last message is a result that the model has not replied to.
	resultsUnseen bool
	// ownCommand is set while the current run is a user's !command, which gets no reply from the model.
	ownCommand bool
}

// build is the one way from a journal to a request. For any prefix of any
// journal, the messages are valid as model.Request defines it.
func (b *builder) build(summary string, events []transcript.Event) {
	b.refused, b.callIDs = map[string]bool{}, map[string]bool{}
	b.messages = make([]model.Message, 0, len(events)+1)
	results := make(map[transcript.Anchor]transcript.Body, len(events)/3)
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.ToolResult:
			results[body.Anchor] = e.Body
		case transcript.MediaRefused:
			for _, id := range body.Files {
				b.refused[id] = b.refused[id] || body.Model == b.model
			}
		}
	}

	if summary != "" {
		b.add(model.Message{Role: model.User, Text: summaryPrefix + summary})
	}
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.User:
			b.addMessage(body)
		case transcript.Rewind:
			b.addRewind(body)
		case transcript.Notice:
			b.addNotice(body)
		case transcript.Assistant:
			b.addReply(e.Seq, body, results)
			b.resultsUnseen = len(body.Calls) > 0
		case transcript.Result:
			b.addEnding(body.Status)
		}
	}
	if n := len(b.messages); n == 0 || b.messages[n-1].Role == model.Assistant {
		b.add(model.Message{Role: model.User, Text: "Continue."})
	}
}

// add appends a message unless it is empty. It joins consecutive user messages,
// since many servers require the roles to alternate.
func (b *builder) add(m model.Message) {
	if strings.TrimSpace(m.Text) == "" {
		m.Text = ""
		if len(m.Media) == 0 && len(m.Calls) == 0 {
			return
		}
	}
	if n := len(b.messages); n > 0 && m.Role == model.User && b.messages[n-1].Role == model.User {
		last := &b.messages[n-1]
		last.Text, last.Media = joinParagraphs(last.Text, m.Text), append(last.Media, m.Media...)
		return
	}
	b.messages = append(b.messages, m)
}

// addMessage adds a user's message. A change to or from plan mode is noted here, so that the system prompt
// stays the same and stays cached.
func (b *builder) addMessage(message transcript.User) {
	b.ownCommand = message.Shell
	switch {
	case message.Shell:
		message.Text = "I ran this command myself:\n" + strings.TrimPrefix(message.Text, "!")
	case message.Planning && message.ReadOnlyCommands:
		message.Text, b.planning = joinParagraphs(message.Text, sandboxedPlanningNote), true
	case message.Planning:
		message.Text, b.planning = joinParagraphs(message.Text, planningNote), true
	case b.planning:
		message.Text, b.planning = joinParagraphs(message.Text, plannedNote), false
	}
	b.add(b.withFiles(model.Message{Role: model.User, Text: message.Text}, message.Files))
}

// addNotice adds a notice's text for the model. A message made by SentNote is added in the assistant's
// role: the reader saw it on that side of the conversation, and cannot forge a message there.
func (b *builder) addNotice(notice transcript.Notice) {
	if notice.Files != nil {
		b.add(b.withFiles(model.Message{Role: model.User, Text: notice.ForModel}, *notice.Files))
		return
	}
	text, sent := strings.CutPrefix(notice.ForModel, sentPrefix)
	if !sent {
		b.addNote(notice.ForModel)
		return
	}
	b.addNote(strings.TrimSpace(sentPrefix))
	b.add(model.Message{Role: model.Assistant, Text: text})
	b.resultsUnseen = false
}

// addNote adds text that comes from the harness. Between two rounds it is appended to the last tool
// result, because many servers treat a user message as a new turn and drop the reasoning before it.
func (b *builder) addNote(text string) {
	if n := len(b.messages); b.resultsUnseen && b.messages[n-1].Role == model.ToolResult {
		b.messages[n-1].Text = joinParagraphs(b.messages[n-1].Text, text)
		return
	}
	b.add(model.Message{Role: model.User, Text: text})
}

// addEnding marks a run that ended before the model answered, so that the model does not read the next message as
// part of the same request. The mark is a message of its own, so that earlier messages stay as they were sent.
func (b *builder) addEnding(status transcript.Status) {
	if n := len(b.messages); n == 0 || b.messages[n-1].Role == model.Assistant || b.ownCommand {
		return
	}
	switch status {
	case transcript.Interrupted:
		b.add(model.Message{Role: model.Assistant, Text: interruptedNote})
	case transcript.Failed:
		b.add(model.Message{Role: model.Assistant, Text: failedNote})
	}
}

// addRewind tells the model which files were restored, when the conversation about their edits was kept.
func (b *builder) addRewind(rewind transcript.Rewind) {
	if rewind.Conversation {
		return
	}
	paths, count := rewind.Files()
	if count > len(paths) {
		paths = append(slices.Clone(paths), fmt.Sprint("and ", count-len(paths), " more files"))
	}
	if count == 0 {
		return
	}
	b.add(model.Message{Role: model.User, Text: "[The user has undone changes to " + strings.Join(paths, ", ") + ".]"})
}

func (b *builder) addReply(seq uint64, reply transcript.Assistant, results map[transcript.Anchor]transcript.Body) {
	if reply.ByUser {
		result, _ := results[transcript.Anchor{Seq: seq}].(transcript.ToolResult)
		output := cmp.Or(result.Text, outcomeUnknown)
		b.add(model.Message{Role: model.User, Text: outputHeading(reply) + "<output>\n" + strings.TrimRight(output, "\n") + "\n</output>"})
		return
	}
	if reply.Withheld {
		return
	}
	m := model.Message{Role: model.Assistant, Text: reply.Text}
	own := reply.Model == b.model
	if own && !reply.Interrupted {
		m.Reasoning = reply.Reasoning
	}
	for position, call := range reply.Calls {
		for n := position; !validCallID(call.ID) || b.callIDs[call.ID]; n++ {
			call.ID = fmt.Sprintf("c%06x%02x", seq, n) // The strictest server wants nine letters and digits.
		}
		b.callIDs[call.ID] = true
		if !validToolName(call.Name) {
			call.Name = "invalid_name"
		}
		if !own {
			call.Data = nil
		}
		m.Calls = append(m.Calls, call)
	}
	b.add(m)
	for position, call := range m.Calls {
		result, answered := results[transcript.Anchor{Seq: seq, Position: position}].(transcript.ToolResult)
		if !answered {
			result = transcript.ToolResult{State: transcript.CallInterrupted, Text: outcomeUnknown}
		}
		answer := model.Message{Role: model.ToolResult, CallID: call.ID, Text: result.Text, Failed: result.State != transcript.CallOK}
		if strings.TrimSpace(result.Text) == "" {
			answer.Text = "(no output)"
		}
		if result.State == transcript.CallFailed {
			answer.Text = "Error: " + answer.Text // Not every API has a flag for a failed call.
		}
		for _, file := range result.Instructions {
			answer.Text = joinParagraphs(answer.Text, instructionsText(file))
		}
		b.add(b.withFiles(answer, result.Files))
	}
}

// withFiles attaches files to m. A file that would make this and every later request fail is replaced by a note.
func (b *builder) withFiles(m model.Message, files []transcript.File) model.Message {
	for _, ref := range files {
		if !slices.Contains(media.Model.Types, ref.MediaType) {
			m.Text = joinParagraphs(m.Text, fmt.Sprintf("[%s is shown to the user, and not to you]", ref.Name))
			continue
		}
		if !b.images || b.refused[ref.ID] {
			m.Text = joinParagraphs(m.Text, fmt.Sprintf("[%s is left out: this model does not take it]", ref.Name))
			continue
		}
		file, err := b.load(cmp.Or(ref.ModelCopy, &ref).ID)
		if err != nil {
			m.Text = joinParagraphs(m.Text, fmt.Sprintf("[%s is left out: it can no longer be read]", ref.Name))
			continue
		}
		m.Media, b.files = append(m.Media, file), append(b.files, ref.ID)
	}
	return m
}

func joinParagraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

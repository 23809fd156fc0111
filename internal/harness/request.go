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
	summaryLead  = "The conversation so far was replaced by this summary:\n\n"
	planningNote = "[Planning: edits and commands are refused for now. Read what you need, and answer with a plan.]"
	plannedNote  = "[Planning is over: you can edit and run commands again.]"
	// These stand in the place of the reply that a run never got.
	interruptedNote = "[This turn was interrupted before I answered. I will not resume it unless I am asked to.]"
	failedNote      = "[This turn was interrupted by an error before I answered. I will not resume it unless I am asked to.]"
)

func validToolName(name string) bool {
	return spelled(name, "_-", 64) && (name[0] == '_' || unicode.IsLetter(rune(name[0])))
}

func validCallID(id string) bool { return spelled(id, "_.:-", 128) }

// spelled reports whether word has from 1 to longest ASCII letters, digits and marks, and nothing else.
func spelled(word, marks string, longest int) bool {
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
	// ownCommand is set while the run is a command of the user's, to which no reply is due.
	ownCommand bool
}

// build is the one way from a journal to a request. For any prefix of any
// journal, the messages are valid as model.Request defines it.
func (b *builder) build(summary string, events []transcript.Event) {
	b.refused, b.callIDs = map[string]bool{}, map[string]bool{}
	results := map[transcript.Anchor]transcript.ToolResult{}
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.ToolResult:
			results[body.Anchor] = body
		case transcript.MediaRefused:
			for _, id := range body.Files {
				b.refused[id] = b.refused[id] || body.Model == b.model
			}
		}
	}

	if summary != "" {
		b.add(model.Message{Role: model.User, Text: summaryLead + summary})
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

// add leaves out an empty message, and joins two from the user, since many
// servers require the roles to alternate.
func (b *builder) add(m model.Message) {
	if strings.TrimSpace(m.Text) == "" {
		if m.Text = ""; len(m.Media) == 0 && len(m.Calls) == 0 {
			return
		}
	}
	if n := len(b.messages); n > 0 && m.Role == model.User && b.messages[n-1].Role == model.User {
		last := &b.messages[n-1]
		last.Text, last.Media = paragraphs(last.Text, m.Text), append(last.Media, m.Media...)
		return
	}
	b.messages = append(b.messages, m)
}

// addMessage tells the model of the mode here and not in the system prompt, which stays cached.
func (b *builder) addMessage(message transcript.User) {
	b.ownCommand = message.Shell
	switch {
	case message.Shell:
		message.Text = "I ran this command myself:\n" + strings.TrimPrefix(message.Text, "!")
	case message.Planning:
		message.Text, b.planning = paragraphs(message.Text, planningNote), true
	case b.planning:
		message.Text, b.planning = paragraphs(message.Text, plannedNote), false
	}
	b.add(b.withFiles(model.Message{Role: model.User, Text: message.Text}, message.Files))
}

// addNote adds the agent's own words. Between two rounds they end the last result:
// many servers take a user's message for a new turn, and drop the reasoning before it.
func (b *builder) addNote(text string) {
	if n := len(b.messages); b.resultsUnseen && b.messages[n-1].Role == model.ToolResult {
		b.messages[n-1].Text = paragraphs(b.messages[n-1].Text, text)
		return
	}
	b.add(model.Message{Role: model.User, Text: text})
}

// addEnding closes a run that ended on the model's turn, so that the next message is not
// read as more of the same request. A message of its own leaves the earlier ones as they were sent.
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

// addRewind tells the model of restored files whose edits it still remembers.
func (b *builder) addRewind(rewind transcript.Rewind) {
	if rewind.Conversation {
		return
	}
	var paths []string
	for _, edit := range rewind.Edits {
		paths = append(paths, edit.Path)
	}
	b.add(model.Message{Role: model.User, Text: "[The user has undone changes to " + strings.Join(paths, ", ") + ".]"})
}

func (b *builder) addReply(seq uint64, reply transcript.Assistant, results map[transcript.Anchor]transcript.ToolResult) {
	if reply.ByUser {
		output := cmp.Or(results[transcript.Anchor{Seq: seq}].Text, outcomeUnknown)
		b.add(model.Message{Role: model.User, Text: "<output>\n" + strings.TrimRight(output, "\n") + "\n</output>"})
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
			call.ID = fmt.Sprintf("c%06x%02x", seq, n) // nine letters and digits suit the strictest server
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
		result, answered := results[transcript.Anchor{Seq: seq, Position: position}]
		if !answered {
			result = transcript.ToolResult{State: transcript.CallInterrupted, Text: outcomeUnknown}
		}
		answer := model.Message{Role: model.ToolResult, CallID: call.ID, Failed: result.State != transcript.CallOK}
		if answer.Text = result.Text; strings.TrimSpace(result.Text) == "" {
			answer.Text = "(no output)"
		}
		if result.State == transcript.CallFailed {
			answer.Text = "Error: " + answer.Text // not every API has a flag for it
		}
		for _, file := range result.Instructions {
			answer.Text = paragraphs(answer.Text, quote(file))
		}
		b.add(b.withFiles(answer, result.Files))
	}
}

// withFiles gives m its files, and a note in the place of each that would make
// this and every later request fail.
func (b *builder) withFiles(m model.Message, files []transcript.File) model.Message {
	for _, ref := range files {
		if !slices.Contains(media.Model.Types, ref.MediaType) {
			m.Text = paragraphs(m.Text, fmt.Sprintf("[%s is shown to the user, and not to you]", ref.Name))
			continue
		}
		if !b.images || b.refused[ref.ID] {
			m.Text = paragraphs(m.Text, fmt.Sprintf("[%s is left out: this model does not take it]", ref.Name))
			continue
		}
		file, err := b.load(cmp.Or(ref.ModelCopy, &ref).ID)
		if err != nil {
			m.Text = paragraphs(m.Text, fmt.Sprintf("[%s is left out: it can no longer be read]", ref.Name))
			continue
		}
		m.Media, b.files = append(m.Media, file), append(b.files, ref.ID)
	}
	return m
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

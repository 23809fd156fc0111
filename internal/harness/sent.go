package harness

import (
	"fmt"
	"strings"

	"agent/internal/model"
	"agent/internal/transcript"
)

// sentLead starts a note that holds a message which the visitor got from someone other
// than the model. Stored sessions have it too, so it must not change.
const sentLead = "[Whoever runs you sent the visitor the next message. You did not write it.]\n"

// SentNote returns the ForModel of a notice that a visitor was sent text. During a run the
// model is in the middle of its own reply, so it is only told of the text.
func SentNote(text string, duringRun bool) string {
	if duringRun {
		return fmt.Sprintf("[Whoever runs you has just sent the visitor this message: %q]", text)
	}
	return sentLead + text
}

// addNotice puts a message that the visitor was sent on the agent's side of the
// conversation. That is where the visitor saw it, and where they cannot forge one.
func (b *builder) addNotice(notice transcript.Notice) {
	text, sent := strings.CutPrefix(notice.ForModel, sentLead)
	if !sent {
		b.addNote(notice.ForModel)
		return
	}
	b.addNote(strings.TrimSpace(sentLead))
	b.add(model.Message{Role: model.Assistant, Text: text})
	b.resultsUnseen = false
}

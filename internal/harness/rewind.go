package harness

import (
	"errors"
	"slices"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/undo"
	"agent/store"
)

// Prompts returns the User records that are part of the conversation, oldest first.
func Prompts(journal *store.Session) ([]transcript.Event, error) {
	return inConversation[transcript.User](journal)
}

// Rewinds returns the Rewind records that are part of the conversation, oldest first.
func Rewinds(journal *store.Session) ([]transcript.Event, error) {
	return inConversation[transcript.Rewind](journal)
}

func inConversation[B transcript.Body](journal *store.Session) ([]transcript.Event, error) {
	_, rewinds, err := journal.Window()
	if err != nil {
		return nil, err
	}
	events, err := store.All[B](journal)
	return slices.DeleteFunc(events, func(e transcript.Event) bool { return rewinds.Undo(e.Seq) }), err
}

// Rewind carries out a request in an idle session. If it went back to a prompt, it returns that prompt.
func Rewind(files undo.Tracker, request session.Rewind) (prompt transcript.User, err error) {
	journal := files.Journal
	point, err := rewindPoint(journal, request)
	if err != nil {
		return prompt, err
	}
	prompt, isPrompt := point.(transcript.User)
	record := transcript.Rewind{To: request.To, Conversation: request.Conversation, Undoes: !isPrompt}
	if request.Conversation {
		record.Context, err = contextBefore(journal, request.To)
		if err != nil {
			return prompt, err
		}
	}
	if request.Files {
		return prompt, files.Restore(record, session.Scope{From: request.To}, request.Spare)
	}
	if !request.Conversation {
		return prompt, errors.New("there is nothing to rewind")
	}
	_, err = journal.Append(record)
	return prompt, err
}

// rewindPoint returns the User or Rewind record that a request goes back to. The files alone may go back
// to a record that has left the conversation, which is how an unfinished restore is finished.
func rewindPoint(journal *store.Session, request session.Rewind) (transcript.Body, error) {
	_, rewinds, err := journal.Window()
	if err != nil {
		return nil, err
	}
	events, err := journal.Records(max(request.To, 1)-1, request.To)
	if err != nil {
		return nil, err
	}
	if len(events) == 1 && (!request.Conversation || !rewinds.Undo(request.To)) {
		switch body := events[0].Body.(type) {
		case transcript.User, transcript.Rewind:
			return body, nil
		}
	}
	return nil, errors.New("that prompt is no longer part of the conversation")
}

// contextBefore returns how many tokens were in use just before a record, and the context window's latest size.
func contextBefore(journal *store.Session, seq uint64) (transcript.Context, error) {
	then, thenErr := journal.Spending(seq - 1)
	latest, _, err := store.Last[transcript.Result](journal)
	return transcript.Context{Tokens: then.Context.Tokens, Window: latest.Context.Window}, errors.Join(thenErr, err)
}

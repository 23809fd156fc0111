package host_test

import (
	"encoding/json"

	"agent/internal/session"
	"agent/internal/transcript"
)

// do gives a command to the session as its terminal does.
func (r *rig) do(command session.Command) error { return session.Do(r.ctx, r.session, command) }

// unopened is the session as the companion and other processes reach it.
func (r *rig) unopened() session.Session { return r.host.Session(r.id) }

func (r *rig) reply(questionID string, answer json.RawMessage) error {
	return r.do(session.Answer{QuestionID: questionID, Answer: answer, Source: transcript.FromTerminal})
}

func (r *rig) saveDraft(text string) {
	r.Helper()
	r.must(r.do(session.SaveDraft{Draft: session.Draft{Text: text}}))
}

func (r *rig) draft(s session.Session) string {
	r.Helper()
	draft, err := session.Call(r.ctx, s, session.ReadDraft{})
	r.must(err)
	return draft.Text
}

func (r *rig) fork() (session.Held, error) {
	r.Helper()
	id, err := session.Call(r.ctx, r.unopened(), session.Fork{})
	r.must(err)
	return r.host.Open(r.ctx, session.Open{ID: id})
}

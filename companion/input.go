package companion

import (
	"encoding/json"
	"net/http"

	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/internal/transcript"
)

func (s *Server) upload(w http.ResponseWriter, r *http.Request) error {
	upload, err := s.send(r, session.Upload{Name: r.URL.Query().Get("name"), Body: r.Body})
	return httpapi.Reply(w, r, upload, err)
}

type messageRequest struct {
	Text    string            `json:"text"`
	Uploads session.UploadIDs `json:"uploads"`
	Key     string            `json:"client_message_id"`
}

func (s *Server) message(r *http.Request, body messageRequest) (any, error) {
	return s.send(r, session.Submit{Text: body.Text, Uploads: body.Uploads, Key: body.Key, Source: transcript.FromBrowser})
}

type answerRequest struct {
	Answer json.RawMessage `json:"answer"`
}

func (s *Server) answerQuestion(r *http.Request, body answerRequest) (any, error) {
	return s.send(r, session.Answer{QuestionID: r.PathValue("question"), Answer: body.Answer, Source: transcript.FromBrowser})
}

func (s *Server) decide(r *http.Request, decision session.Decide) (any, error) {
	if !s.mayApprove(r) {
		return nil, session.Errorf(session.Forbidden, "this link cannot approve: answer in the terminal")
	}
	decision.ApprovalID = r.PathValue("approval")
	return s.send(r, decision)
}

// purge accepts only a session that is in the trash or damaged, so that a single click cannot lose a session.
func (s *Server) purge(r *http.Request) (any, error) {
	info, err := session.Call(r.Context(), s.session(r), session.Describe{})
	switch {
	case err != nil:
		return nil, err
	case !info.Trashed && info.Damage == "":
		return nil, session.Errorf(session.Conflict, "move the session to the trash first")
	}
	return s.send(r, session.Purge{})
}

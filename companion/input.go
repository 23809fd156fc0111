package companion

import (
	"encoding/json"
	"net/http"

	"agent/internal/transcript"
	"agent/internal/wire"
)

func (s *Server) upload(w http.ResponseWriter, r *http.Request) error {
	upload, err := s.options.Host.Upload(r.Context(), r.PathValue("id"), r.URL.Query().Get("name"), r.Body)
	if err == nil {
		wire.Respond(w, upload)
	}
	return err
}

func (s *Server) unstage(r *http.Request, _ none) (any, error) {
	return none{}, s.options.Host.Unstage(r.PathValue("id"), r.PathValue("upload"))
}

func (s *Server) attachToDraft(r *http.Request, uploads wire.Uploads) (any, error) {
	return none{}, s.options.Host.AttachToDraft(r.Context(), r.PathValue("id"), uploads)
}

type messageRequest struct {
	Text    string         `json:"text"`
	Uploads wire.UploadIDs `json:"uploads"`
	Key     string         `json:"client_message_id"`
}

func (s *Server) message(r *http.Request, body messageRequest) (any, error) {
	return s.options.Host.Submit(r.Context(), r.PathValue("id"),
		wire.Message{Text: body.Text, Uploads: body.Uploads, Key: body.Key, Source: transcript.FromBrowser})
}

func (s *Server) stop(r *http.Request, _ none) (any, error) {
	return none{}, s.options.Host.Stop(r.Context(), r.PathValue("id"), wire.Stop{})
}

func (s *Server) resume(r *http.Request, _ none) (any, error) {
	return none{}, s.options.Host.Resume(r.Context(), r.PathValue("id"))
}

func (s *Server) withdraw(r *http.Request, _ none) (any, error) {
	return none{}, s.options.Host.Withdraw(r.Context(), r.PathValue("id"), r.PathValue("message"))
}

type answerRequest struct {
	Answer json.RawMessage `json:"answer"`
}

func (s *Server) answerQuestion(r *http.Request, body answerRequest) (any, error) {
	return none{}, s.options.Host.Answer(r.Context(), r.PathValue("id"),
		wire.Reply{QuestionID: r.PathValue("question"), Answer: body.Answer, Source: transcript.FromBrowser})
}

type decisionRequest struct {
	Decision transcript.Choice `json:"decision"`
	Message  string            `json:"message"`
}

func (s *Server) decide(r *http.Request, body decisionRequest) (any, error) {
	if !s.mayApprove(r) {
		return nil, wire.Errorf(wire.Forbidden, "this link cannot approve: answer in the terminal")
	}
	return none{}, s.options.Host.Decide(r.Context(), r.PathValue("id"),
		transcript.Decision{ID: r.PathValue("approval"), Choice: body.Decision, Message: body.Message})
}

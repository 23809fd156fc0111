package companion

import (
	"net/http"
	"strconv"

	"agent/assets"
	"agent/internal/host"
	"agent/internal/wire"
)

// Limits on request bodies. JSON can take six bytes for one of text, and four
// for three of a file.
const (
	smallBody   = 16 << 10
	answerBody  = 128 << 10
	messageBody = 6*host.MaxPrompt + smallBody
	filesBody   = messageBody + 41<<20
)

// handler is a route that fails by returning an error, before it has written anything.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		wire.Fail(w, host.Explain(err))
	}
}

// answer is a route whose JSON body is an In, and whose answer is data in an envelope.
func answer[In any](limit int64, do func(r *http.Request, body In) (any, error)) handler {
	return wire.Route(limit, do)
}

// none is the body, or the data, of a route that has none.
type none struct{}

// apiRoutes are those of both listeners.
func (s *Server) apiRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /api/sessions", answer(smallBody, s.listSessions))
	mux.Handle("POST /api/sessions", answer(smallBody, s.createSession))
	mux.Handle("PATCH /api/sessions/{id}", answer(smallBody, s.updateSession))
	mux.Handle("GET /api/sessions/{id}/events", handler(s.events))
	mux.Handle("GET /api/sessions/{id}/deliveries", answer(smallBody, s.deliveries))
	mux.Handle("GET /api/sessions/{id}/assets/{file}", handler(s.asset))
	mux.Handle("DELETE /api/sessions/{id}", answer(smallBody, s.purgeSession))
	mux.Handle("GET /api/sessions/{id}/entries", answer(smallBody, s.earlierEntries))
	mux.Handle("GET /api/sessions/{id}/subagents/{actor}", answer(smallBody, s.subagentEntries))
	mux.Handle("GET /api/sessions/{id}/status", answer(smallBody, s.status))
	mux.Handle("GET /api/sessions/{id}/media", answer(smallBody, s.media))
	mux.Handle("POST /api/sessions/{id}/uploads", handler(s.upload))
	mux.Handle("DELETE /api/sessions/{id}/uploads/{upload}", answer(smallBody, s.unstage))
	mux.Handle("POST /api/sessions/{id}/draft", answer(smallBody, s.attachToDraft))
	mux.Handle("POST /api/sessions/{id}/messages", answer(messageBody, s.message))
	mux.Handle("GET /api/sessions/{id}/messages/{key}", answer(smallBody, s.sentMessage))
	mux.Handle("POST /api/sessions/{id}/stop", answer(smallBody, s.stop))
	mux.Handle("POST /api/sessions/{id}/resume", answer(smallBody, s.resume))
	mux.Handle("DELETE /api/sessions/{id}/queue/{message}", answer(smallBody, s.withdraw))
	mux.Handle("POST /api/sessions/{id}/questions/{question}/answer", answer(answerBody, s.answerQuestion))
	mux.Handle("/", handler(func(_ http.ResponseWriter, r *http.Request) error {
		return wire.Errorf(wire.NotFound, "there is no route %s %.200s", r.Method, r.URL.Path)
	}))
	return mux
}

func (s *Server) browserRoutes() http.Handler {
	api := s.apiRoutes()
	api.Handle("GET /api/place", answer(smallBody, s.place))
	api.Handle("GET /api/sessions/{id}/summarised", answer(smallBody, s.summarisedEntries))
	api.Handle("GET /api/sessions/{id}/page-draft", answer(smallBody, s.pageDraft))
	api.Handle("PUT /api/sessions/{id}/page-draft", answer(messageBody, s.savePageDraft))
	api.Handle("GET /api/sessions/{id}/uploads/{upload}", handler(s.stagedUpload))
	api.Handle("POST /api/sessions/{id}/approvals/{approval}", answer(smallBody, s.decide))
	if s.options.Guest != nil {
		s.options.Guest.OwnerRoutes(api)
	}

	mux := http.NewServeMux()
	mux.Handle("/api/", s.authenticated(api))
	mux.Handle("POST /launch", handler(s.launch))
	mux.Handle(callbackPrefix+"{id}/{ticket}", handler(s.callback))
	mux.Handle("/", http.FileServerFS(assets.Web()))
	return s.guarded(mux)
}

// peerRoutes add what one agent process forwards to another.
func (s *Server) peerRoutes() http.Handler {
	h, mux := s.options.Host, s.apiRoutes()
	mux.Handle("POST /peer/invite", answer(smallBody, func(_ *http.Request, invite wire.Invite) (any, error) {
		return s.links(invite.Port, place{Session: invite.Session}, s.keys.limited)
	}))
	mux.Handle("POST /peer/sessions/{id}/messages", answer(filesBody, func(r *http.Request, msg wire.Message) (any, error) {
		return h.Submit(r.Context(), r.PathValue("id"), msg)
	}))
	mux.Handle("POST /peer/sessions/{id}/deliveries", answer(filesBody, func(r *http.Request, parcel wire.Parcel) (any, error) {
		return h.Deliver(r.Context(), r.PathValue("id"), parcel)
	}))
	mux.Handle("POST /peer/sessions/{id}/stop", answer(smallBody, func(r *http.Request, stop wire.Stop) (any, error) {
		return none{}, h.Stop(r.Context(), r.PathValue("id"), stop)
	}))
	mux.Handle("POST /peer/sessions/{id}/answer", answer(2*answerBody, func(r *http.Request, reply wire.Reply) (any, error) {
		return none{}, h.Answer(r.Context(), r.PathValue("id"), reply)
	}))
	mux.Handle("POST /peer/sessions/{id}/notes", answer(2*messageBody, func(r *http.Request, note wire.Note) (any, error) {
		return none{}, h.Note(r.Context(), r.PathValue("id"), note)
	}))
	mux.Handle("GET /peer/sessions/{id}/span", answer(smallBody, func(r *http.Request, _ none) (any, error) { return s.span(r) }))
	mux.Handle("GET /peer/sessions/{id}/subagents/{actor}", answer(smallBody, func(r *http.Request, _ none) (any, error) {
		return h.Subagent(r.Context(), r.PathValue("id"), r.PathValue("actor"))
	}))
	mux.Handle("GET /peer/sessions/{id}/spending/{through}", answer(smallBody, func(r *http.Request, _ none) (any, error) {
		through, err := strconv.ParseUint(r.PathValue("through"), 10, 64)
		if err != nil {
			return nil, wire.Errorf(wire.BadRequest, "a record is named by its number")
		}
		return h.Spending(r.Context(), r.PathValue("id"), through)
	}))
	mux.Handle("GET /peer/sessions/{id}/activity", answer(smallBody, func(r *http.Request, _ none) (any, error) {
		return h.Activity(r.Context(), r.PathValue("id"))
	}))
	mux.Handle("GET /peer/sessions/{id}/paused", answer(smallBody, func(r *http.Request, _ none) (any, error) {
		return h.Paused(r.Context(), r.PathValue("id"))
	}))
	mux.Handle("GET /peer/sessions/{id}/events", handler(s.records))
	mux.Handle("GET /peer/sessions/{id}/snapshot", handler(s.snapshot))
	if s.options.Guest != nil {
		s.options.Guest.PeerRoutes(mux)
	}
	return mux
}

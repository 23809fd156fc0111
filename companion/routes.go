package companion

import (
	"net/http"

	"agent/assets"
	"agent/internal/httpapi"
	"agent/internal/session"
)

// route returns the handler of a request that has no body.
func route(do func(r *http.Request) (any, error)) http.Handler {
	return httpapi.Route(httpapi.SmallBody, func(r *http.Request, _ session.None) (any, error) { return do(r) })
}

// session is the session that a request's path names.
func (s *Server) session(r *http.Request) session.Session {
	return s.options.Host.Session(r.PathValue("id"))
}

// send gives a command to the request's session. It checks no capability, so the
// route must build the command itself, from only those fields that the client may choose.
func (s *Server) send(r *http.Request, command session.Command) (any, error) {
	return s.session(r).Handle(r.Context(), command)
}

// apiRoutes are the routes of both listeners: those of httpapi.ServeCommands, which
// checks each command against granted, and those that only the page needs.
func (s *Server) apiRoutes(granted func(*http.Request) session.Capability) *http.ServeMux {
	mux := http.NewServeMux()
	httpapi.ServeCommands(mux, s.options.Host, granted)
	mux.Handle("GET /api/sessions", route(s.listSessions))
	mux.Handle("POST /api/sessions", route(func(*http.Request) (any, error) { return s.options.Host.Add() }))
	mux.Handle("DELETE /api/sessions/{id}", route(s.purge))
	mux.Handle("GET /api/sessions/{id}/events", httpapi.Handler(s.events))
	mux.Handle("GET /api/sessions/{id}/entries", route(s.earlierEntries))
	mux.Handle("GET /api/sessions/{id}/subagents/{actor}", route(s.subagentEntries))
	mux.Handle("GET /api/sessions/{id}/status", route(s.status))
	mux.Handle("POST /api/sessions/{id}/uploads", httpapi.Handler(s.upload))
	mux.Handle("POST /api/sessions/{id}/messages", httpapi.Route(httpapi.MessageBody, s.message))
	mux.Handle("POST /api/sessions/{id}/stop", route(func(r *http.Request) (any, error) { return s.send(r, session.Stop{}) }))
	mux.Handle("POST /api/sessions/{id}/questions/{question}/answer", httpapi.Route(httpapi.AnswerBody, s.answerQuestion))
	mux.Handle("/", httpapi.Handler(func(_ http.ResponseWriter, r *http.Request) error {
		return session.Errorf(session.NotFound, "there is no route %s %.200s", r.Method, r.URL.Path)
	}))
	return mux
}

// browserRoutes are the routes of the port. They include nothing under /peer.
func (s *Server) browserRoutes() http.Handler {
	api := s.apiRoutes(s.granted)
	api.Handle("GET /api/place", route(s.startLocation))
	api.Handle("GET /api/sessions/{id}/compare", route(s.compareFiles))
	api.Handle("GET /api/sessions/{id}/assets/{file}/excerpt", route(s.excerpt))
	api.Handle("GET /api/sessions/{id}/summarised", route(s.summarisedEntries))
	api.Handle("GET /api/sessions/{id}/documents/{file}", route(s.documentPage))
	api.Handle("GET /api/sessions/{id}/page-draft", route(func(r *http.Request) (any, error) { return s.send(r, session.ReadPageDraft{}) }))
	api.Handle("PUT /api/sessions/{id}/page-draft", httpapi.Route(httpapi.MessageBody, func(r *http.Request, command session.SavePageDraft) (any, error) {
		return s.send(r, command)
	}))
	api.Handle("GET /api/sessions/{id}/uploads/{upload}", route(func(r *http.Request) (any, error) {
		return s.send(r, session.ReadUpload{UploadID: r.PathValue("upload")})
	}))
	api.Handle("POST /api/sessions/{id}/approvals/{approval}", httpapi.Route(httpapi.SmallBody, s.decide))
	s.controlRoutes(api)
	api.Handle("GET /api/libraries/{name}", route(s.readLibrary))
	api.Handle("POST /api/libraries/{name}", route(s.fetchLibrary))
	s.changesRoutes(api)
	if s.options.Guest != nil {
		s.options.Guest.OwnerRoutes(api)
	}

	mux := http.NewServeMux()
	mux.Handle("/api/", s.authenticated(api))
	mux.Handle("POST /launch", httpapi.Route(httpapi.SmallBody, s.launch))
	mux.Handle(session.CallbackPrefix+"{id}/{ticket}", httpapi.Handler(s.callback))
	mux.HandleFunc("GET /frame.html", serveFrameHost)
	mux.Handle("/", http.FileServerFS(assets.Web()))
	return s.sameSiteOnly(mux)
}

// peerRoutes are the routes of the socket.
func (s *Server) peerRoutes() http.Handler {
	mux := s.apiRoutes(func(*http.Request) session.Capability { return session.Socket })
	mux.Handle("POST "+httpapi.InvitePath, httpapi.Route(httpapi.SmallBody, func(_ *http.Request, invite httpapi.Invite) (any, error) {
		return s.links(invite.Port, location{Session: invite.Session}, s.tokens.limited)
	}))
	mux.Handle("GET "+httpapi.EventsPath, httpapi.Handler(s.records))
	if s.options.Guest != nil {
		s.options.Guest.PeerRoutes(mux)
	}
	return mux
}

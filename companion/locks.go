package companion

import (
	"net/http"

	"agent/internal/httpapi"
	"agent/internal/session"
)

// control is something that the page can do to a session, as the terminal can.
type control string

const (
	modelControl   control = "model"
	effortControl  control = "effort"
	modeControl    control = "mode"
	compactControl control = "compact"
	rewindControl  control = "rewind"
)

// controlRoutes adds the routes of the controls. Those that act, or that preview a rewind, call checkUnlocked.
func (s *Server) controlRoutes(api *http.ServeMux) {
	api.Handle("GET /api/models", route(s.listModels))
	api.Handle("GET /api/slash-commands", route(s.listSlashCommands))
	api.Handle("GET /api/setting", route(s.defaultSetting))
	api.Handle("GET /api/sessions/{id}/setting", route(s.setting))
	api.Handle("PUT /api/sessions/{id}/setting/{control}", httpapi.Route(httpapi.SmallBody, s.choose))
	api.Handle("GET /api/sessions/{id}/sandbox", route(s.describeSandbox))
	api.Handle("POST /api/sessions/{id}/compact", httpapi.Route(httpapi.SmallBody, s.compact))
	api.Handle("GET /api/sessions/{id}/rewind", route(s.listRewindPoints))
	api.Handle("GET /api/sessions/{id}/rewind/{point}", route(s.previewRewind))
	api.Handle("POST /api/sessions/{id}/rewind", httpapi.Route(httpapi.MessageBody, s.rewind))
}

// locks has the reason for each control that a page cannot use.
type locks map[control]*session.Error

// add locks those of the controls that are not locked yet.
func (l locks) add(code session.Code, reason string, controls ...control) {
	for _, c := range controls {
		if l[c] == nil {
			l[c] = &session.Error{Code: code, Message: reason}
		}
	}
}

// locksOf decides what the page that made the request may do to a session.
//
// A tool can get the limited token, and can reach the socket of the session's owner. So neither may choose
// who gets the conversation (the model), what runs unasked (the mode), or put back files and hide turns (a
// rewind). The effort and a compaction give a tool nothing that sending a prompt does not.
func (s *Server) locksOf(r *http.Request, info session.Info) locks {
	all := []control{modelControl, effortControl, modeControl, compactControl, rewindControl}
	guarded := []control{modelControl, modeControl, rewindControl}
	locked := locks{}
	if info.Connector != "" {
		locked.add(session.Conflict, "This is a visitor's conversation, which you can only watch.", all...)
	}
	if !s.options.Approvals {
		locked.add(session.Forbidden, "This page cannot approve calls, so it cannot change the mode. "+
			"Press Shift+Tab in the terminal, or start it with --browser-approvals.", modeControl)
	}
	if !hasToken(r, s.tokens.owner) {
		locked.add(session.Forbidden, "This link cannot do that, because a command that the agent runs could get the same link. "+
			"Press Ctrl+O in the terminal, and open the link that it shows.", guarded...)
	}
	switch {
	case info.Owner == "" || info.OwnedHere:
	case info.Owner == session.Headless:
		locked.add(session.Conflict, "`agent send` is running this session. Try again when it has finished.", all...)
	case info.Owner == session.Editor:
		locked.add(session.Conflict, "This session is open in an editor. Do it there.", guarded...)
	case info.Owner == session.Terminal:
		locked.add(session.Conflict, "This session is open in another terminal. Do it there, or press Ctrl+O there for a page that can.", guarded...)
	default:
		locked.add(session.Conflict, "Another process is running this session. Try again when it has finished.", guarded...)
	}
	if s.options.Models == nil {
		locked.add(session.Conflict, "The demo has only its scripted model. To use another, start agent without --demo.", modelControl)
	}
	return locked
}

// checkUnlocked says why the request may not use a control on its session, if it may not.
func (s *Server) checkUnlocked(r *http.Request, c control) error {
	if err := session.Do(r.Context(), s.session(r), session.CheckVisible{}); err != nil {
		return err
	}
	info, err := session.Call(r.Context(), s.session(r), session.Describe{})
	if err != nil {
		return err
	}
	if reason := s.locksOf(r, info)[c]; reason != nil {
		return reason
	}
	return nil
}

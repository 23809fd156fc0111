package companion

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"agent/internal/session"
	"agent/internal/transcript"
)

// Model is a model that the page offers.
type Model struct {
	// Name is PROVIDER/MODEL.
	Name   string `json:"name"`
	Window int    `json:"window,omitempty"`
	// The prices are in dollars for a million tokens.
	InputPrice  float64 `json:"input_price,omitempty"`
	OutputPrice float64 `json:"output_price,omitempty"`
}

// settingFrame says what the session's next run will use, and which controls this page lacks.
type settingFrame struct {
	session.LiveState
	// Model is empty if the session has none that works, or if its owner is of an earlier version.
	Model   string   `json:"model"`
	Effort  string   `json:"effort"`
	Efforts []string `json:"efforts"`
	Window  int      `json:"window,omitempty"`
	Locked  locks    `json:"locked"`
}

func newSettingFrame(agent session.Agent, live session.LiveState, locked locks) settingFrame {
	if agent.IsCommand {
		agent.Setting.Model = "command"
	}
	return settingFrame{
		LiveState: live, Locked: locked, Model: agent.Setting.Model, Window: agent.ContextWindow,
		Effort: cmp.Or(agent.Setting.Effort, session.DefaultEffort), Efforts: append([]string{session.DefaultEffort}, agent.Efforts...),
	}
}

// settingOf leaves out what it cannot read, so that a session whose model is gone can still be given another.
func (s *Server) settingOf(ctx context.Context, r *http.Request, info session.Info) settingFrame {
	agent, _ := session.Call(ctx, s.session(r), session.ReadAgent{})
	live, _ := session.Call(ctx, s.session(r), session.ReadLiveState{})
	return newSettingFrame(agent, live, s.locksOf(r, info))
}

func (s *Server) setting(r *http.Request) (any, error) {
	info, err := session.Call(r.Context(), s.session(r), session.Describe{})
	if err != nil {
		return nil, err
	}
	return s.settingOf(r.Context(), r, info), nil
}

// defaultSetting is for a workspace that has no session yet.
func (s *Server) defaultSetting(r *http.Request) (any, error) {
	defaults, err := session.Call(r.Context(), s.options.Host.Session(""), session.ReadDefaults{})
	return newSettingFrame(defaults.Agent, session.LiveState{Mode: defaults.Mode}, s.locksOf(r, session.Info{})), err
}

func (s *Server) listModels(*http.Request) (any, error) {
	if s.options.Models == nil {
		return []Model{}, nil
	}
	return append([]Model{}, s.options.Models()...), nil
}

func (s *Server) describeSandbox(r *http.Request) (any, error) {
	sandbox, err := session.Call(r.Context(), s.session(r), session.ReadSandbox{})
	return map[string]any{"mechanism": sandbox.Mechanism, "reason": sandbox.Reason, "gaps": sandbox.Gaps, "main_gaps": sandbox.MainGaps}, err
}

type choiceRequest struct {
	Name string `json:"name"`
}

// choose changes the model, the effort or the mode, as the path says. The profile cannot be changed from a page.
func (s *Server) choose(r *http.Request, body choiceRequest) (any, error) {
	what := control(r.PathValue("control"))
	var command session.Command
	switch what {
	case modelControl:
		command = session.Choose{Setting: transcript.Setting{Model: body.Name}}
	case effortControl:
		command = session.ChooseEffort{Effort: body.Name}
	case modeControl:
		command = session.SetMode{Mode: session.Mode(body.Name), Final: true}
	default:
		return nil, session.Errorf(session.NotFound, "there is no setting %.80q", what)
	}
	if err := s.checkUnlocked(r, what); err != nil {
		return nil, err
	}
	modes := []session.Mode{session.Asking, session.AcceptingEdits, session.Planning, session.Auto}
	switch {
	case body.Name == "":
		return nil, session.Errorf(session.BadRequest, "name the %s", what)
	case what == modeControl && !slices.Contains(modes, session.Mode(body.Name)):
		return nil, session.Errorf(session.BadRequest, "there is no mode %.80q: choose ask, accept-edits, plan or auto", body.Name)
	}
	if _, err := s.send(r, command); err != nil {
		return nil, err
	}
	return s.setting(r)
}

func (s *Server) compact(r *http.Request, command session.StartCompaction) (any, error) {
	if err := s.checkUnlocked(r, compactControl); err != nil {
		return nil, err
	}
	return s.send(r, command)
}

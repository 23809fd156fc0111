package host

import (
	"cmp"
	"context"

	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

func init() {
	handleCall((*openSession).readAgent)
	handle((*openSession).choose)
	handle((*openSession).chooseEffort)
	handleUnopened(reference.readDefaults)
}

// choiceID identifies a Setting record, in its session and in any fork of that session.
type choiceID struct {
	seq     uint64
	time    int64
	setting transcript.Setting
}

func choiceIDOf(e transcript.Event) choiceID {
	return choiceID{e.Seq, e.Time.UnixMilli(), e.Body.(transcript.Setting)}
}

// sessionSetting is what a session's journal says of its model, effort and profile.
type sessionSetting struct {
	// recorded is all that the user has chosen in the session, and recent what they chose in this process.
	recorded, recent transcript.Setting
	// keptProfile is the Profile of the session's last message.
	keptProfile string
}

func (s *openSession) sessionSetting() (own sessionSetting, err error) {
	s.choosing.Lock()
	defer s.choosing.Unlock()
	records, err := store.All[transcript.Setting](s.journal)
	if err != nil {
		return own, err
	}
	last, _, err := store.Last[transcript.User](s.journal)
	own.keptProfile = last.Profile
	if s.inherited != nil {
		own.recent = s.inherited.Chosen
	}

	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	for _, e := range records {
		choice := e.Body.(transcript.Setting)
		own.recorded = choice.Over(own.recorded)
		if s.host.chosen[choiceIDOf(e)] {
			own.recent = choice.Over(own.recent)
		}
	}
	return own, err
}

func (s *openSession) readAgent(context.Context, session.ReadAgent) (session.Agent, error) {
	agent, err := s.role.agent()
	if err != nil {
		return session.Agent{}, err
	}
	return describeAgent(agent), nil
}

func (r reference) readDefaults(context.Context, session.ReadDefaults) (session.Defaults, error) {
	workspace := &r.host.options.Workspace
	var remembered session.Mode
	if r.host.showsSetting() {
		remembered = workspace.Modes.remembered()
	}
	defaults := session.Defaults{Mode: cmp.Or(workspace.Modes.Flag, remembered, workspace.Modes.Default, session.Asking)}
	if defaults.Mode == session.Auto && workspace.Sandboxes.CheckAuto() != nil {
		defaults.Mode = session.Asking
	}
	if agent, err := workspace.Agent(workspace.Setting); err == nil {
		defaults.Agent = describeAgent(agent)
	}
	return defaults, nil
}

func describeAgent(agent *harness.Agent) session.Agent {
	described := session.Agent{
		Setting:   transcript.Setting{Model: agent.Name, Effort: agent.Effort, Profile: agent.Profile.Name},
		IsCommand: agent.Command != nil, UsesMCP: agent.Command == nil && agent.Profile.UsesMCP(), Efforts: config.Efforts,
	}
	if agent.ServerWindow == nil { // otherwise ContextWindow is only a guess
		described.ContextWindow = agent.ContextWindow
	}
	for _, profile := range agent.Profiles {
		described.Profiles = append(described.Profiles, session.Profile{Name: profile.Name, Description: profile.Description, Model: profile.Model})
	}
	return described
}

// agentWith returns the agent for the session's setting. From the highest priority down, that comes from
// choice, the session's choices in this process, the command line, and the session's earlier choices.
func (s *openSession) agentWith(choice transcript.Setting) (*harness.Agent, error) {
	own, err := s.sessionSetting()
	if err != nil {
		return nil, err
	}
	setting := choice.Over(own.recent).Over(s.workspace.Setting).Over(own.recorded)
	// The default profile is left unnamed, since a named profile's model would beat AGENT_MODEL.
	if setting.Profile == "" && own.keptProfile != s.workspace.DefaultProfile {
		setting.Profile = own.keptProfile
	}
	return s.workspace.Agent(setting)
}

// profileToKeep returns the Profile for the record of a message that agent will run.
func (s *openSession) profileToKeep(agent *harness.Agent) (string, error) {
	own, err := s.sessionSetting()
	if !s.role.hasSetting || own.recorded.Profile != "" || agent.Profile.Name == policy.Build {
		return own.keptProfile, err
	}
	return cmp.Or(own.keptProfile, agent.Profile.Name), err
}

// announceSetting tells the user of the mode and profile that a run inherits from its session.
// A terminal needs no notice, since its status line shows them, and the page shows the mode.
func (s *openSession) announceSetting(msg transcript.User, agent *harness.Agent) {
	if s.host.showsSetting() || s.inherited != nil {
		return
	}
	var notices []string
	modes := s.workspace.Modes
	shownOnPage := s.host.options.Kind == session.Companion && msg.Source == transcript.FromBrowser
	if s.currentMode() == policy.Planning && !shownOnPage && cmp.Or(modes.Flag, modes.Default) != session.Planning {
		refused := "edits"
		if s.refusesCommandsInPlans() {
			refused = "edits and commands"
		}
		notices = append(notices, "This session is in plan mode, which refuses "+refused+". "+
			"To change that, press Shift+Tab in `agent --session "+s.id()+"`. Or give --mode.")
	}
	if name := msg.Profile; name != "" && name == agent.Profile.Name && name != cmp.Or(s.workspace.Setting.Profile, s.workspace.DefaultProfile) {
		notices = append(notices, "This session keeps the profile "+name+". To use another, give --profile.")
	}
	for _, text := range notices {
		_, _ = s.journal.Append(transcript.Notice{Text: text}) // the run meets the same error, and reports it
	}
}

func (s *openSession) choose(_ context.Context, command session.Choose) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.role.fromUser, s.checkWritable()); err != nil {
		return err
	}
	choice := command.Setting
	choice.Effort = config.CleanEffort(choice.Effort)
	if _, err := s.agentWith(choice); err != nil {
		return session.Errorf(session.BadRequest, "%v", err)
	}
	return s.recordChoice(choice)
}

func (s *openSession) chooseEffort(ctx context.Context, command session.ChooseEffort) error {
	if config.CleanEffort(command.Effort) == "" {
		return session.Errorf(session.BadRequest, "name the effort")
	}
	return s.choose(ctx, session.Choose{Setting: transcript.Setting{Effort: command.Effort}})
}

// recordChoice commits a choice that was made in this process, and so beats the command line.
func (s *openSession) recordChoice(choice transcript.Setting) error {
	s.choosing.Lock()
	defer s.choosing.Unlock()
	recorded, err := s.journal.Append(choice)
	if err != nil {
		return err
	}
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	s.host.chosen[choiceIDOf(recorded)] = true
	return nil
}

// ReviewImport stops a session that was just imported from accepting edits or commands, which nobody
// has chosen for this workspace. It returns what the session keeps, for the user to see.
func (h *Host) ReviewImport(ctx context.Context, id string) (setting transcript.Setting, grants []string, err error) {
	err = h.route(ctx, id, func(s *openSession) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if mode, _ := recordedMode(s.journal); mode == policy.AcceptingEdits || mode == policy.Auto {
			if _, err := s.journal.Append(transcript.Setting{Mode: policy.Asking.String()}); err != nil {
				return err
			}
		}
		own, settingErr := s.sessionSetting()
		setting = own.recorded.Over(transcript.Setting{Profile: own.keptProfile})
		grants, err = s.grants()
		return cmp.Or(s.tracker().HoldAll(), settingErr, err)
	}, nil)
	return setting, grants, err
}

package host

import (
	"cmp"
	"context"
	"slices"

	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// choiceID identifies a Setting record, in its session and in any fork of that.
type choiceID struct {
	seq     uint64
	time    int64
	setting transcript.Setting
}

func choiceIDOf(e transcript.Event) choiceID {
	return choiceID{e.Seq, e.Time.UnixMilli(), e.Body.(transcript.Setting)}
}

// ownSetting is what a session's journal says of its model, effort and profile.
type ownSetting struct {
	// recorded is all that the user has chosen in the session, and recent what they chose in this process.
	recorded, recent transcript.Setting
	// keptProfile is the Profile of the session's last message.
	keptProfile string
}

func (s *Session) ownSetting() (own ownSetting, err error) {
	records, err := store.All[transcript.Setting](s.journal)
	if err != nil {
		return own, err
	}
	last, _, err := store.Last[transcript.User](s.journal)
	own.keptProfile = last.Profile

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

// Agent returns what the session's next run will be carried out with.
func (s *Session) Agent() (*harness.Agent, error) {
	if s.isOutside() {
		return s.host.outsideAgent(s.address())
	}
	return s.agentWith(transcript.Setting{})
}

// agentWith lays choice over those made for this session in this process, those over
// the command line, and that over what the session recorded before.
func (s *Session) agentWith(choice transcript.Setting) (*harness.Agent, error) {
	own, err := s.ownSetting()
	if err != nil {
		return nil, err
	}
	options := s.host.options
	setting := choice.Over(own.recent).Over(options.Setting).Over(own.recorded)
	// The default stays unnamed, since naming a profile puts its model before AGENT_MODEL.
	if setting.Profile == "" && own.keptProfile != options.DefaultProfile {
		setting.Profile = own.keptProfile
	}
	return options.Agent(setting)
}

// profileToKeep returns the Profile for the record of a message that agent will run.
func (s *Session) profileToKeep(agent *harness.Agent) (string, error) {
	own, err := s.ownSetting()
	if s.isOutside() || own.recorded.Profile != "" || agent.Profile.Name == policy.Build {
		return own.keptProfile, err
	}
	return cmp.Or(own.keptProfile, agent.Profile.Name), err
}

// announceSetting says what a run has inherited from its session, where no status line shows that.
func (s *Session) announceSetting(msg transcript.User, agent *harness.Agent) {
	options := s.host.options
	if options.Kind == Terminal {
		return
	}
	var notices []string
	if s.Mode() == policy.Planning {
		notices = append(notices, "This session is in plan mode, which refuses edits and commands. "+
			"To change that, press Shift+Tab in `agent --session "+s.ID()+"`.")
	}
	if name := msg.Profile; name != "" && name == agent.Profile.Name && name != cmp.Or(options.Setting.Profile, options.DefaultProfile) {
		notices = append(notices, "This session keeps the profile "+name+". To use another, give --profile.")
	}
	for _, text := range notices {
		_, _ = s.journal.Append(transcript.Notice{Text: text}) // the run meets the same error, and reports it
	}
}

// Choose changes the model, the effort or the profile of this session alone, from
// its next run on. A choice that cannot be used changes nothing.
func (s *Session) Choose(choice transcript.Setting) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.hears(transcript.FromTerminal); err != nil {
		return err
	}
	choice.Effort = config.CleanEffort(choice.Effort)
	if _, err := s.agentWith(choice); err != nil {
		return wire.Errorf(wire.BadRequest, "%v", err)
	}
	recorded, err := s.journal.Append(choice)
	if err != nil {
		return err
	}
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	s.host.chosen[choiceIDOf(recorded)] = true
	return nil
}

// ReviewImport stops a session that was just imported from accepting edits, which nobody
// has chosen for this workspace. It returns what the session keeps, for the user to see.
func (h *Host) ReviewImport(ctx context.Context, id string) (setting transcript.Setting, grants []string, err error) {
	err = h.route(ctx, id, func(s *Session) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if recordedMode(s.journal) == policy.AcceptingEdits {
			if _, err := s.journal.Append(transcript.Setting{Mode: policy.Asking.String()}); err != nil {
				return err
			}
		}
		own, settingErr := s.ownSetting()
		setting = own.recorded.Over(transcript.Setting{Profile: own.keptProfile})
		all, grantsErr := s.Grants()
		grants = slices.Compact(slices.Sorted(slices.Values(all)))
		return cmp.Or(settingErr, grantsErr)
	}, nil)
	return setting, grants, err
}

package host

import (
	"cmp"
	"slices"

	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// Modes says where a session's mode comes from, besides its journal. An empty mode means that none is given.
type Modes struct {
	// Flag is the command line's mode. It beats what a session recorded in an earlier process.
	Flag session.Mode
	// Default is the config's mode.
	Default session.Mode
	// Remembered returns the mode that Remember has saved for the workspace. It beats Default, in a terminal or an editor only.
	// Remember forgets that mode if it is given none. Both may be nil.
	Remembered func() session.Mode
	Remember   func(session.Mode) error
}

func (m Modes) remembered() session.Mode {
	if m.Remembered == nil {
		return ""
	}
	return m.Remembered()
}

func (m Modes) remember(mode session.Mode) error {
	if m.Remember == nil {
		return session.Errorf(session.Conflict, "this workspace cannot remember a mode")
	}
	return m.Remember(mode)
}

// unsaved is the value of modeState.saved while the session would not reopen in any mode that the user may choose.
const unsaved policy.Mode = -1

// startingMode returns the mode in which the session opens, and the value for modeState.saved.
func (s *openSession) startingMode() (mode, saved policy.Mode) {
	recorded, record := recordedMode(s.journal)
	modes := s.workspace.Modes
	var given session.Mode
	switch {
	case s.chosenHere(record):
	case modes.Flag != "":
		given = modes.Flag
	case recorded == policy.Planning:
	case !s.host.showsSetting():
		// Another host may run with nobody watching, so of a mode that was chosen elsewhere it keeps only plan mode.
		if modes.Default == "" {
			return policy.Asking, policy.Asking
		}
		given = modes.Default
	case record.Seq == 0 && !hasMessage(s.journal):
		given = cmp.Or(modes.remembered(), modes.Default)
	}

	mode, saved = recorded, recorded
	if given != "" && policy.ParseMode(string(given)) != recorded {
		mode, saved = policy.ParseMode(string(given)), unsaved
	}
	if mode == policy.Auto && s.workspace.Sandboxes.CheckAuto() != nil {
		return policy.Asking, policy.Asking
	}
	return mode, saved
}

// recordedMode returns the last mode that was chosen, and its record if it has one. If the journal cannot be read,
// the mode is the narrowest.
func recordedMode(journal *store.Session) (policy.Mode, transcript.Event) {
	settings, err := store.All[transcript.Setting](journal)
	if err != nil {
		return policy.Planning, transcript.Event{}
	}
	for _, e := range slices.Backward(settings) {
		if name := e.Body.(transcript.Setting).Mode; name != "" {
			return policy.ParseMode(name), e
		}
	}
	// Earlier versions noted plan mode only on each message.
	if last, _, err := store.Last[transcript.User](journal); err != nil || last.Planning {
		return policy.Planning, transcript.Event{}
	}
	return policy.Asking, transcript.Event{}
}

func hasMessage(journal *store.Session) bool {
	_, seq, err := store.Last[transcript.User](journal)
	return seq > 0 || err != nil
}

// chosenHere reports whether this process wrote a Setting record.
func (s *openSession) chosenHere(record transcript.Event) bool {
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	return record.Seq > 0 && s.host.chosen[choiceIDOf(record)]
}

// refusesCommandsInPlans reports whether plan mode refuses commands, instead of running them in the read-only sandbox.
// A script that names no mode relies on that.
func (s *openSession) refusesCommandsInPlans() bool {
	return s.host.options.Kind == session.Headless && s.inherited == nil && s.workspace.Modes.Flag == "" && s.workspace.Modes.Default == ""
}

// markPlanning notes on a message what plan mode allows, if the session is in it.
func (s *openSession) markPlanning(msg *transcript.User) {
	msg.Planning = s.currentMode() == policy.Planning
	msg.ReadOnlyCommands = msg.Planning && !s.refusesCommandsInPlans() && s.workspace.Sandboxes.Available()
}

package host

import (
	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// Agent returns what the session's next run will be carried out with.
func (s *Session) Agent() (*harness.Agent, error) {
	if s.isOutside() {
		return s.host.outsideAgent(s.address())
	}
	return s.agentWith(transcript.Setting{})
}

// agentWith lays choice over the user's earlier ones in this process, those over
// the command line, and that over what the session has recorded.
func (s *Session) agentWith(choice transcript.Setting) (*harness.Agent, error) {
	records, err := store.All[transcript.Setting](s.journal)
	if err != nil {
		return nil, err
	}
	var recorded transcript.Setting
	for _, e := range records {
		recorded = e.Body.(transcript.Setting).Over(recorded)
	}
	h := s.host
	h.mu.Lock()
	choice = choice.Over(h.chosen)
	h.mu.Unlock()
	return h.options.Agent(choice.Over(h.options.Setting).Over(recorded))
}

// Choose changes the model, the effort or the profile from the next run on: in
// this process, and in this session when it is continued. A choice that cannot
// be used changes nothing.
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
	if _, err := s.journal.Append(choice); err != nil {
		return err
	}
	h := s.host
	h.mu.Lock()
	defer h.mu.Unlock()
	h.chosen = choice.Over(h.chosen)
	return nil
}

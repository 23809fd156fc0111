package command

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/list"
	"agent/tui/sheet"
	"agent/tui/status"
	"agent/tui/styled"
)

// Settings runs /model, /effort and /profile.
type Settings struct {
	*Env
	// Agent is what the next run will use, as of the last Read.
	Agent   session.Agent
	servers *servers
}

// Read updates Agent. That reads the journal, so it is done only at the start and when the setting changes.
func (s *Settings) Read() {
	agent, err := call(s.Env, session.ReadAgent{})
	if !s.Notices.Report(err) {
		return
	}
	if agent.IsCommand {
		agent.Setting.Model = "command"
	}
	s.Agent = agent
	if agent.UsesMCP {
		s.servers.watch()
	}
}

func (s *Settings) choose(choice transcript.Setting) error {
	if s.Demo && choice.Model != "" {
		return errors.New("the demo has only its scripted model: to use another, start agent without --demo")
	}
	if err := s.do(session.Choose{Setting: choice}); err != nil {
		return err
	}
	s.Read()
	s.Transcript.ToEnd()
	if s.Fold.Running {
		s.Notices.Info("That holds from the next message. The run in progress goes on as it began.")
	}
	return nil
}

// pick opens a picker, which closes once choose has accepted the name that the user picks.
func (s *Settings) pick(p *sheet.Picker, choose func(name string) error) error {
	s.Sheets.Pick(p, "Enter to choose", func(name string) {
		if s.Notices.Report(choose(name)) {
			s.Sheets.Close()
		}
	})
	return nil
}

func (s *Settings) chooseModel(name string) error {
	if name != "" {
		return s.choose(transcript.Setting{Model: name})
	}
	var models []status.Model
	if s.Models != nil {
		models = s.Models()
	}
	current := s.Agent.Setting.Model
	if current != "" && !slices.ContainsFunc(models, func(m status.Model) bool { return m.Name == current }) {
		models = append([]status.Model{{Name: current, Window: s.Agent.ContextWindow}}, models...)
	}
	p := &sheet.Picker{Name: status.ModelColumns, Placeholder: "Type to search, or any PROVIDER/MODEL"}
	for _, m := range models {
		p.Items = append(p.Items, list.Item{ID: m.Name, Name: m.Name, Detail: styled.New(m.Facts(), styled.Dim), Current: m.Name == current})
	}
	p.Custom = func(name string) (list.Item, bool) {
		name = strings.TrimSpace(name)
		_, model, _ := strings.Cut(name, "/")
		return option(name, "as typed", ""), model != ""
	}
	return s.pick(p, s.chooseModel)
}

func (s *Settings) chooseEffort(name string) error {
	if name != "" {
		return s.choose(transcript.Setting{Effort: name})
	}
	details := map[string]string{
		session.DefaultEffort: "as the config says, or else the model",
		"off":                 "answers soonest, where the model allows it",
		"max":                 "reasons longest, and costs most",
	}
	p := &sheet.Picker{Name: "Effort"}
	for _, effort := range append([]string{session.DefaultEffort}, s.Agent.Efforts...) {
		p.Items = append(p.Items, option(effort, details[effort], cmp.Or(s.Agent.Setting.Effort, session.DefaultEffort)))
	}
	return s.pick(p, s.chooseEffort)
}

func (s *Settings) chooseProfile(name string) error {
	if name != "" {
		return s.choose(transcript.Setting{Profile: name})
	}
	p := &sheet.Picker{Name: "Profile"}
	for _, profile := range s.Agent.Profiles {
		p.Items = append(p.Items, option(profile.Name, cmp.Or(profile.Description, profile.Model), s.Agent.Setting.Profile))
	}
	return s.pick(p, s.chooseProfile)
}

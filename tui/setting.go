package tui

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/transcript"
	"agent/tui/styled"
)

// Model is one that /model offers. A window or a price of zero is unknown.
type Model struct {
	// Name is PROVIDER/MODEL.
	Name   string
	Window int
	Price  config.Price
}

const modelTitle = "Model · window, and price of a million tokens in / out"

// facts is the model's window and price, as columns of a list.
func (m Model) facts() string {
	facts := "     "
	if m.Window > 0 {
		facts = fmt.Sprintf("%5s", amount(m.Window))
	}
	if m.Price.Input > 0 || m.Price.Output > 0 {
		facts += fmt.Sprintf("  $%.2f / $%.2f", m.Price.Input, m.Price.Output)
	}
	return facts
}

// readSetting asks what the next run will use. That reads the journal, so it is
// done at the start and after a choice.
func (c *controller) readSetting() {
	if agent, err := c.session.Agent(); c.notices.report(err) {
		c.setting = settingOf(agent)
		c.contextWindow, c.profiles = agent.ContextWindow, agent.Profiles
		if agent.ServerWindow != nil {
			c.contextWindow = 0 // That is a guess. Each reply records the window that the server has.
		}
		if agent.Command != nil {
			c.setting.Model = "command"
		} else if agent.Profile.UsesMCP() {
			c.watchServers()
		}
	}
}

func settingOf(agent *harness.Agent) transcript.Setting {
	return transcript.Setting{Model: agent.Name, Effort: agent.Effort, Profile: agent.Profile.Name}
}

// differsFrom reports whether another session has a different mode or setting from the one on the screen.
func (c *controller) differsFrom(other Session) bool {
	agent, err := other.Agent()
	return other.Mode() != c.session.Mode() || err == nil && settingOf(agent) != c.setting
}

func (c *controller) choose(choice transcript.Setting) error {
	if c.demo && choice.Model != "" {
		return errors.New("the demo has only its scripted model: to use another, start agent without --demo")
	}
	if err := c.session.Choose(choice); err != nil {
		return err
	}
	c.readSetting()
	c.transcript.toEnd()
	if c.fold.Running {
		c.notices.say(styled.Dim, "That holds from the next message. The run in progress goes on as it began.")
	}
	return nil
}

// choosing is the run of a command that takes a name or, without one, opens a picker.
func (c *controller) choosing(offer func() *picker, setting func(name string) transcript.Setting) func(string) error {
	return func(name string) error {
		if name != "" {
			return c.choose(setting(name))
		}
		p := offer()
		p.actions = []action{{tcell.KeyEnter, "Enter to choose", func(name string) {
			if c.notices.report(c.choose(setting(name))) {
				c.closeSheet()
			}
		}}}
		c.pick(p)
		return nil
	}
}

func (c *controller) settingCommands() []command {
	return []command{
		{"model", "[PROVIDER/MODEL]", "change the model",
			c.choosing(c.modelPicker, func(name string) transcript.Setting { return transcript.Setting{Model: name} })},
		{"effort", "[LEVEL]", "set how much the model reasons",
			c.choosing(c.effortPicker, func(name string) transcript.Setting { return transcript.Setting{Effort: name} })},
		{"profile", "[NAME]", "change the role: instructions and tools",
			c.choosing(c.profilePicker, func(name string) transcript.Setting { return transcript.Setting{Profile: name} })},
	}
}

func option(name, detail, current string) item {
	return item{id: name, name: name, detail: styled.New(inline(detail), styled.Dim), current: name == current}
}

func fixedPicker(name string, items []item) *picker {
	return &picker{name: name, source: func() []item { return items }}
}

func (c *controller) modelPicker() *picker {
	var models []Model
	if c.options.Models != nil {
		models = c.options.Models()
	}
	current := c.setting.Model
	if current != "" && !slices.ContainsFunc(models, func(m Model) bool { return m.Name == current }) {
		models = append([]Model{{Name: current, Window: c.contextWindow}}, models...)
	}
	var items []item
	for _, m := range models {
		it := option(m.Name, "", current)
		it.detail = styled.New(m.facts(), styled.Dim)
		items = append(items, it)
	}
	p := fixedPicker(modelTitle, items)
	p.invitation = "Type to search, or any PROVIDER/MODEL"
	p.typed = func(name string) (item, bool) {
		name = strings.TrimSpace(name)
		_, model, _ := strings.Cut(name, "/")
		return option(name, "as typed", ""), model != ""
	}
	return p
}

func (c *controller) effortPicker() *picker {
	details := map[string]string{"off": "answers soonest, where the model allows it", "max": "reasons longest, and costs most"}
	items := []item{option(config.DefaultEffort, "as the config says, or else the model", cmp.Or(c.setting.Effort, config.DefaultEffort))}
	for _, effort := range config.Efforts {
		items = append(items, option(effort, details[effort], c.setting.Effort))
	}
	return fixedPicker("Effort", items)
}

func (c *controller) profilePicker() *picker {
	var items []item
	for _, p := range c.profiles {
		items = append(items, option(p.Name, cmp.Or(p.Description, p.Model), c.setting.Profile))
	}
	return fixedPicker("Profile", items)
}

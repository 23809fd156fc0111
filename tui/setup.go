package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/internal/config"
	"agent/tui/styled"
)

// Provider is one that Setup offers.
type Provider struct {
	Name, About string
	// AskURL asks for an address. AskKey asks for a key, which may be left empty unless NeedsKey.
	AskURL, AskKey, NeedsKey bool
	// Models begin with the default.
	Models []Model
}

// SetupOptions configures Setup.
type SetupOptions struct {
	Providers []Provider
	// Save stores the answers. Its error is shown, and the user may try again.
	Save func(config.Choice) error
	// Screen, which Setup initialises, replaces the terminal.
	Screen tcell.Screen
}

// Outcome is how Setup ended.
type Outcome int

// The outcomes of Setup.
const (
	SetupLeft Outcome = iota
	SetupSaved
	SetupDemo
)

// Setup asks for a provider, a key and a model. Nothing is saved before the last answer.
func Setup(ctx context.Context, o SetupOptions) (Outcome, error) {
	term, err := openTerminal(o.Screen)
	if err != nil {
		return SetupLeft, fmt.Errorf("cannot use this terminal: %w; `agent login` works without one", err)
	}
	s := &setup{options: o, loop: newLoop(ctx, term)}
	s.askProvider()
	err = s.loop.run(s)
	return s.outcome, err
}

// setupPage is one question of the setup.
type setupPage interface {
	title() styled.Line
	hint() string
	key(*tcell.EventKey)
	paste(text string)
	draw(screen tcell.Screen, y, width, height int, focused bool)
}

// setup is a stack of pages, so that going back finds each answer as it was left.
type setup struct {
	options SetupOptions
	loop    *loop
	pages   []setupPage
	choice  config.Choice
	problem error
	outcome Outcome
}

const demoItem = "demo/" // no provider's name has a slash

func (s *setup) askProvider() {
	var items []item
	for _, p := range s.options.Providers {
		items = append(items, item{id: p.Name, name: p.Name, detail: styled.New(p.About, styled.Dim)})
	}
	items = append(items, item{id: demoItem, name: "demo", detail: styled.New("Look around first, with no key and no network", styled.Dim)})
	s.offer(fixedPicker("Choose a provider", items), "Type to search", func(name string) {
		i := slices.IndexFunc(s.options.Providers, func(p Provider) bool { return p.Name == name })
		if i < 0 {
			s.end(SetupDemo)
			return
		}
		s.choice = config.Choice{Provider: name}
		s.askURL(s.options.Providers[i])
	})
}

func (s *setup) askURL(p Provider) {
	if !p.AskURL {
		s.askKey(p)
		return
	}
	s.pages = append(s.pages, &setupField{
		name: "The server's address", input: newInput("", "http://localhost:8080/v1", nil),
		note: "Its base URL, which usually ends in /v1.",
		enter: func(text string) {
			if s.choice.URL, s.problem = config.CleanURL(text); s.problem == nil {
				s.askKey(p)
			}
		},
	})
}

func (s *setup) askKey(p Provider) {
	if !p.AskKey {
		s.askModel(p)
		return
	}
	invitation := "Paste or type it"
	if !p.NeedsKey {
		invitation += ", or press Enter for none"
	}
	s.pages = append(s.pages, &setupField{
		name: "Your key for " + p.Name, input: newInput("", invitation, nil), masked: true,
		note: "It is kept in a file that only you can read, and goes to this provider alone.",
		enter: func(text string) {
			if s.choice.Key = ""; text != "" || p.NeedsKey {
				s.choice.Key, s.problem = config.CleanKey(text)
			}
			if s.problem == nil {
				s.askModel(p)
			}
		},
	})
}

func (s *setup) askModel(p Provider) {
	var items []item
	for i, m := range p.Models {
		id := strings.TrimPrefix(m.Name, p.Name+"/")
		detail := styled.New(m.facts(), styled.Dim)
		if i == 0 {
			detail = detail.Add("  default", styled.Green)
		}
		items = append(items, item{id: id, name: id, detail: detail})
	}
	models, invitation := fixedPicker(modelTitle, items), "Type to search, or any model's name"
	if len(items) == 0 {
		models.name, models.empty, invitation = "Model", "Use the name that the server has for it.", "Type its name"
	}
	models.typed = func(id string) (item, bool) {
		id = strings.TrimPrefix(strings.TrimSpace(id), p.Name+"/")
		return item{id: id, name: id, detail: styled.New("as typed", styled.Dim)}, id != ""
	}
	s.offer(models, invitation, func(id string) {
		s.choice.ID = id
		if s.problem = s.options.Save(s.choice); s.problem == nil {
			s.end(SetupSaved)
		}
	})
}

func (s *setup) offer(p *picker, invitation string, choose func(id string)) {
	p.filter, p.actions = newInput("", invitation, nil), []action{{tcell.KeyEnter, "Enter to choose", choose}}
	p.refresh()
	s.pages = append(s.pages, p)
}

func (s *setup) end(outcome Outcome) {
	s.outcome = outcome
	s.loop.stop(nil)
}

func (s *setup) page() setupPage { return s.pages[len(s.pages)-1] }

func (s *setup) key(key *tcell.EventKey) {
	s.problem = nil
	list, isList := s.page().(*picker)
	switch k := key.Key(); {
	case k == tcell.KeyCtrlC, k == tcell.KeyEsc && len(s.pages) == 1:
		s.end(SetupLeft)
	case k == tcell.KeyEsc:
		s.pages = s.pages[:len(s.pages)-1]
	case k == tcell.KeyPgUp && isList:
		list.page(-1)
	case k == tcell.KeyPgDn && isList:
		list.page(1)
	default:
		s.page().key(key)
	}
}

func (s *setup) paste(text string) {
	s.problem = nil
	s.page().paste(text)
}

// mouse gets nothing, as the mouse is left to the terminal for pasting.
func (*setup) mouse(tview.MouseAction, *tcell.EventMouse) bool { return false }

func (s *setup) draw(screen tcell.Screen, _ time.Time) time.Time {
	width, height := screen.Size()
	screen.HideCursor()
	head, leave := []styled.Line{s.page().title()}, "Esc to go back"
	if height >= 12 {
		head = slices.Insert(head, 0, styled.New("agent", styled.Cyan.Bold(true)).Add("  No model is set yet. What you choose here is remembered.", styled.Dim), nil)
	}
	if len(s.pages) == 1 {
		leave = "Esc to quit"
	}
	foot := []styled.Line{styled.New(s.page().hint()+leave, styled.Dim)}
	if s.problem != nil {
		foot = append(styled.New(s.problem.Error(), styled.Red).Wrap(max(width, 1)), foot...)
	}
	drawRows(screen, 0, 0, width, head)
	s.page().draw(screen, len(head), width, max(height-len(head)-len(foot)-1, 1), true)
	drawRows(screen, 0, max(height-len(foot), len(head)+1), width, foot)
	return time.Time{}
}

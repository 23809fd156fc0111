// Package firstrun is the set-up screen of the first run, which asks for a provider, a key and a model,
// and offers to inherit other agents' set-up.
package firstrun

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/edit"
	"agent/tui/list"
	"agent/tui/loop"
	"agent/tui/sheet"
	"agent/tui/status"
	"agent/tui/styled"
)

// Provider is a provider that the user can choose.
type Provider struct {
	Name, About string
	// AskURL asks for an address. AskKey asks for a key, which may be left empty unless NeedsKey is set.
	AskURL, AskKey, NeedsKey bool
	// Models begin with the default one.
	Models []status.Model
}

// Choice is the user's answers. URL and Key are empty if they were not asked for.
type Choice struct{ Provider, ID, URL, Key string }

// Options configures Run.
type Options struct {
	Providers []Provider
	// CleanURL and CleanKey check an answer, and return it in the form to store.
	CleanURL, CleanKey func(text string) (string, error)
	// MaxKeySize is the most bytes that CleanKey accepts.
	MaxKeySize int
	// Save stores the answers. Its error is shown, and the user may try again.
	Save func(Choice) error
	// Found names other agents' set-up in the home folder. If it is not empty, the last question is whether to
	// inherit that, and Inherit stores the answer.
	Found   string
	Inherit func(accepted bool) error
	// Screen, if set, is used instead of the terminal. Run initialises it.
	Screen tcell.Screen
}

// Outcome is how the set-up ended.
type Outcome int

// The user has left without choosing, saved a choice, or asked for the demo.
const (
	Left Outcome = iota
	Saved
	Demo
)

// Run asks the questions. Nothing is saved before the last answer.
func Run(ctx context.Context, o Options) (Outcome, error) {
	l, err := loop.New(ctx, o.Screen)
	if err != nil {
		return Left, fmt.Errorf("cannot use this terminal: %w; `agent login` works without one", err)
	}
	s := &setup{options: o, loop: l, pages: sheet.NewStack(func(any) {})}
	s.askProvider()
	s.firstPage, l.Handler = s.pages.Top(), s
	err = l.Run()
	return s.outcome, err
}

// setup keeps its pages on a stack, so that going back finds each answer as it was left.
type setup struct {
	options   Options
	loop      *loop.Loop
	pages     *sheet.Stack
	firstPage sheet.Sheet
	choice    Choice
	problem   error
	outcome   Outcome
}

const demoItem = "demo/" // no provider's name has a slash

func (s *setup) askProvider() {
	picker := &sheet.Picker{Name: "Choose a provider"}
	for _, p := range s.options.Providers {
		picker.Items = append(picker.Items, list.Item{ID: p.Name, Name: p.Name, Detail: styled.New(p.About, styled.Dim)})
	}
	picker.Items = append(picker.Items, list.Item{ID: demoItem, Name: "demo", Detail: styled.New("Look around first, with no key and no network", styled.Dim)})
	s.pages.Pick(picker, "Enter to choose", func(name string) {
		i := slices.IndexFunc(s.options.Providers, func(p Provider) bool { return p.Name == name })
		if i < 0 {
			s.end(Demo)
			return
		}
		s.choice = Choice{Provider: name}
		s.askURL(s.options.Providers[i])
	})
}

func (s *setup) askURL(p Provider) {
	if !p.AskURL {
		s.askKey(p)
		return
	}
	page := &field{title: "The server's address", note: "Its base URL, which usually ends in /v1.", maxPaste: s.options.MaxKeySize}
	page.input.Placeholder = "http://localhost:8080/v1"
	page.enter = func(text string) {
		s.choice.URL, s.problem = s.options.CleanURL(text)
		if s.problem == nil {
			s.askKey(p)
		}
	}
	s.pages.Open(page)
}

func (s *setup) askKey(p Provider) {
	if !p.AskKey {
		s.askModel(p)
		return
	}
	page := &field{
		title: "Your key for " + p.Name, masked: true, maxPaste: s.options.MaxKeySize,
		note: "It is kept in your keychain or a private file, and goes to this provider alone.",
	}
	page.input.Placeholder = "Paste or type it"
	if !p.NeedsKey {
		page.input.Placeholder += ", or press Enter for none"
	}
	page.enter = func(text string) {
		s.choice.Key = ""
		if text != "" || p.NeedsKey {
			s.choice.Key, s.problem = s.options.CleanKey(text)
		}
		if s.problem == nil {
			s.askModel(p)
		}
	}
	s.pages.Open(page)
}

func (s *setup) askModel(p Provider) {
	picker := &sheet.Picker{Name: status.ModelColumns, Placeholder: "Type to search, or any model's name"}
	if len(p.Models) == 0 {
		picker = &sheet.Picker{Name: "Model", Placeholder: "Type its name", Empty: "Use the name that the server has for it."}
	}
	for i, m := range p.Models {
		id, detail := strings.TrimPrefix(m.Name, p.Name+"/"), styled.New(m.Facts(), styled.Dim)
		if i == 0 {
			detail = detail.Add("  default", styled.Green)
		}
		picker.Items = append(picker.Items, list.Item{ID: id, Name: id, Detail: detail})
	}
	picker.Custom = func(id string) (list.Item, bool) {
		id = strings.TrimPrefix(strings.TrimSpace(id), p.Name+"/")
		return list.Item{ID: id, Name: id, Detail: styled.New("as typed", styled.Dim)}, id != ""
	}
	s.pages.Pick(picker, "Enter to choose", func(id string) {
		s.choice.ID = id
		if s.options.Found == "" {
			s.save()
		} else {
			s.askInherit()
		}
	})
}

func (s *setup) askInherit() {
	picker := &sheet.Picker{Name: "Inherit " + s.options.Found + "?", Items: []list.Item{
		{ID: "yes", Name: "Yes", Detail: styled.New("Use its instructions, commands, MCP servers, rules and hooks", styled.Dim)},
		{ID: "no", Name: "No", Detail: styled.New("The key inherit in config.toml can turn it on later", styled.Dim)},
	}}
	s.pages.Pick(picker, "Enter to choose", func(answer string) {
		s.problem = s.options.Inherit(answer == "yes")
		if s.problem == nil {
			s.save()
		}
	})
}

func (s *setup) save() {
	s.problem = s.options.Save(s.choice)
	if s.problem == nil {
		s.end(Saved)
	}
}

func (s *setup) end(outcome Outcome) {
	s.outcome = outcome
	s.loop.Stop(nil)
}

func (s *setup) Key(key *tcell.EventKey) {
	s.problem = nil
	switch k, page := key.Key(), s.pages.Top(); {
	case k == tcell.KeyCtrlC, k == tcell.KeyEsc && page == s.firstPage:
		s.end(Left)
	case k == tcell.KeyPgUp:
		page.Page(-1)
	case k == tcell.KeyPgDn:
		page.Page(1)
	default:
		s.pages.Key(key)
	}
}

func (s *setup) Paste(text string) {
	s.problem = nil
	s.pages.Top().Paste(text)
}

// Mouse is never called, because the mouse is left to the terminal for pasting.
func (*setup) Mouse(loop.Gesture) {}

func (s *setup) Draw(screen tcell.Screen, _ time.Time) time.Time {
	width, height := screen.Size()
	screen.HideCursor()
	page := s.pages.Top()
	head, leave := []styled.Line{page.Title()}, "Esc to go back"
	if height >= 12 {
		head = slices.Insert(head, 0, styled.New("agent", styled.Cyan.Bold(true)).Add("  No model is set yet. What you choose here is remembered.", styled.Dim), nil)
	}
	if page == s.firstPage {
		leave = "Esc to quit"
	}
	foot := []styled.Line{styled.New(page.Hint()+leave, styled.Dim)}
	if s.problem != nil {
		foot = append(styled.New(s.problem.Error(), styled.Red).Wrap(max(width, 1)), foot...)
	}
	styled.DrawRows(screen, 0, 0, width, head)
	page.Draw(screen, styled.Area{Y: len(head), Width: width, Height: max(height-len(head)-len(foot)-1, 1)}, true)
	styled.DrawRows(screen, 0, max(height-len(foot), len(head)+1), width, foot)
	return time.Time{}
}

// fieldRows is the most rows that a field takes before it scrolls.
const fieldRows = 6

// field is a page that asks for one line of text.
type field struct {
	title, note string
	input       edit.Field
	masked      bool
	maxPaste    int
	enter       func(text string)
}

func (f *field) Title() styled.Line { return styled.New(f.title, styled.Bold) }
func (*field) Hint() string         { return "Enter to go on · Ctrl+U to clear · " }
func (*field) Scroll(int)           {}
func (*field) Page(int)             {}

func (f *field) Key(key *tcell.EventKey) {
	if edit.IsEnter(key) {
		f.enter(f.input.Text())
	} else if !edit.IsNewline(key) && key.Key() != tcell.KeyTab {
		f.input.Key(key)
	}
}

// Paste keeps one byte more than maxPaste, so that a longer key is refused instead of being cut short.
func (f *field) Paste(text string) {
	f.input.Insert(styled.Head(strings.TrimSpace(text), f.maxPaste+1))
}

func (f *field) Draw(screen tcell.Screen, at styled.Area, focused bool) {
	input := &f.input
	if f.masked {
		input = input.Masked()
	}
	rows := min(input.Height(at.Width), fieldRows, at.Height)
	input.Draw(screen, styled.Area{Y: at.Y, Width: at.Width, Height: rows}, focused)
	note := styled.Hang(styled.Gutter, styled.Gutter, styled.New(f.note, styled.Dim).Wrap(max(at.Width-styled.Gutter.Width(), 1)))
	styled.DrawRows(screen, 0, at.Y+rows+1, at.Width, note[:min(len(note), max(at.Height-rows-1, 0))])
}

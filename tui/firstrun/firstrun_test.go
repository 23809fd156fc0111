package firstrun

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/gdamore/tcell/v2"

	"agent/tui/status"
)

// user goes through the set-up on a simulated screen.
type user struct {
	t       *testing.T
	screen  tcell.SimulationScreen
	saveErr error
	saved   []Choice
}

// play runs steps, which must end the set-up, and checks how it has ended.
func play(t *testing.T, steps func(u *user), want Outcome, saved ...Choice) {
	t.Helper()
	playWith(t, func(*Options) {}, steps, want, saved...)
}

// playWith is play with changed options.
func playWith(t *testing.T, change func(*Options), steps func(u *user), want Outcome, saved ...Choice) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		u := &user{t: t, screen: tcell.NewSimulationScreen("")}
		startsWith := func(prefix string) func(string) (string, error) {
			return func(text string) (string, error) {
				if !strings.HasPrefix(text, prefix) {
					return "", errors.New("that must start with " + prefix)
				}
				return text, nil
			}
		}
		options := Options{
			Providers: []Provider{
				{Name: "cloud", AskKey: true, NeedsKey: true, Models: []status.Model{{Name: "cloud/large"}, {Name: "cloud/small"}}},
				{Name: "local", AskURL: true, AskKey: true},
			},
			CleanURL: startsWith("http"), CleanKey: startsWith("sk-"), MaxKeySize: 100, Screen: u.screen,
			Save: func(c Choice) error {
				if u.saveErr == nil {
					u.saved = append(u.saved, c)
				}
				return u.saveErr
			},
		}
		change(&options)
		ended := make(chan Outcome, 1)
		go func() {
			outcome, err := Run(t.Context(), options)
			if err != nil {
				t.Error(err)
			}
			ended <- outcome
		}()
		u.Sees("Choose a provider", "Esc to quit")
		steps(u)
		if got := <-ended; got != want || !slices.Equal(u.saved, saved) {
			t.Errorf("the outcome is %v with %+v saved, want %v with %+v", got, u.saved, want, saved)
		}
	})
}

func (u *user) Press(keys ...tcell.Key) {
	for _, k := range keys {
		u.screen.InjectKey(k, 0, tcell.ModNone)
	}
}

func (u *user) Type(text string) {
	for _, r := range text {
		u.screen.InjectKey(tcell.KeyRune, r, tcell.ModNone)
	}
}

// Sees waits until the set-up is idle, checks the screen for texts, and returns all of it.
func (u *user) Sees(texts ...string) (frame string) {
	u.t.Helper()
	synctest.Wait()
	cells, width, _ := u.screen.GetContents()
	for row := range slices.Chunk(cells, width) {
		for _, cell := range row {
			frame += string(cell.Runes)
		}
		frame = strings.TrimRight(frame, " ") + "\n"
	}
	for _, text := range texts {
		if !strings.Contains(frame, text) {
			u.t.Fatalf("no %q in:\n%s", text, frame)
		}
	}
	return frame
}

func TestAKeyIsMaskedAndCheckedBeforeTheModelIsChosen(t *testing.T) {
	play(t, func(u *user) {
		u.Press(tcell.KeyEnter, tcell.KeyEnter)
		u.Sees("Your key for cloud", "that must start with sk-")
		u.Type("sk-dummy")
		if frame := u.Sees("› ••••••••\n"); strings.Contains(frame, "dummy") || strings.Contains(frame, "must start") {
			u.t.Errorf("the key or the old refusal is shown:\n%s", frame)
		}
		u.Press(tcell.KeyEnter)
		u.Sees("❯ large", "default")
		u.Press(tcell.KeyDown, tcell.KeyEnter)
	}, Saved, Choice{Provider: "cloud", ID: "small", Key: "sk-dummy"})
}

func TestGoingBackKeepsTheAnswersAndAFailedSaveCanBeRepeated(t *testing.T) {
	play(t, func(u *user) {
		u.Press(tcell.KeyDown, tcell.KeyEnter, tcell.KeyEnter)
		u.Sees("The server's address", "that must start with http")
		u.Type("http://localhost:1/v1")
		u.Press(tcell.KeyEnter)
		u.Sees("or press Enter for none")
		u.Press(tcell.KeyEsc)
		u.Sees("› http://localhost:1/v1\n", "Esc to go back")
		u.saveErr = errors.New("the disk is full")
		u.Press(tcell.KeyEnter, tcell.KeyEnter)
		u.Type("local/tiny")
		u.Press(tcell.KeyEnter)
		u.Sees("❯ tiny", "the disk is full")
		u.saveErr = nil
		u.Press(tcell.KeyEnter)
	}, Saved, Choice{Provider: "local", ID: "tiny", URL: "http://localhost:1/v1"})
}

func TestTheDemoAndLeavingSaveNothing(t *testing.T) {
	play(t, func(u *user) { u.Press(tcell.KeyUp, tcell.KeyEnter) }, Demo)
	play(t, func(u *user) { u.Press(tcell.KeyEnter, tcell.KeyEsc, tcell.KeyEsc) }, Left)
	play(t, func(u *user) { u.Press(tcell.KeyEnter, tcell.KeyCtrlC) }, Left)
}

func TestOffersToInheritWhatWasFound(t *testing.T) {
	var answers []bool
	offer := func(o *Options) {
		o.Found, o.Providers[0].AskKey = "the set-up in ~/.claude", false
		o.Inherit = func(accepted bool) error {
			answers = append(answers, accepted)
			return nil
		}
	}
	for _, keys := range [][]tcell.Key{{tcell.KeyEnter}, {tcell.KeyDown, tcell.KeyEnter}} {
		playWith(t, offer, func(u *user) {
			u.Press(tcell.KeyEnter, tcell.KeyEnter)
			u.Sees("Inherit the set-up in ~/.claude?")
			u.Press(keys...)
		}, Saved, Choice{Provider: "cloud", ID: "large"})
	}
	if !slices.Equal(answers, []bool{true, false}) {
		t.Errorf("the answers are %v", answers)
	}
}

package prompt

import (
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/edit"
)

// approval asks whether a call may run. No letter answers it, so a
// sentence that starts at any moment goes to the draft whole.
type approval struct {
	approvalView
	panel *Panel
	guard *Guard
	// scrolled is true once the user has moved through the body. Until then Up goes to the draft.
	scrolled bool
	// entered is true once Tab has moved the focus here from the draft or the transcript.
	entered bool
	// shownAt is when the approval was first drawn armed. An earlier key was pressed without seeing it.
	shownAt time.Time
}

func newApproval(p *Panel) *approval {
	return &approval{approvalView: newApprovalView(p.request, p.options.SavesRules), panel: p, guard: p.options.Guard}
}

// needsTab reports whether the approval must be entered with Tab. Arrows and Enter
// are also keys of a draft and of the transcript, however long the user has paused.
func (a *approval) needsTab() bool {
	state := a.panel.options.State()
	return (state.HasDraft || state.Browsing) && !a.entered
}

func (a *approval) prepare(now time.Time) bool {
	state := a.panel.options.State()
	a.armed, a.behindDraft, a.hasDraft = !now.Before(a.armedAt()), a.needsTab(), state.HasDraft
	if a.shownAt.IsZero() && a.armed {
		a.shownAt = now
	}
	return !a.explaining && !state.Browsing && (a.guard.typing(now) || a.behindDraft)
}

func (a *approval) armedAt() time.Time { return a.guard.armedAt() }
func (a *approval) focus(time.Time)    { a.entered = true }
func (a *approval) blur()              { a.chosen, a.entered = denyButton, false }

func (a *approval) hold() string {
	a.shownAt = time.Time{}
	return a.request.Title
}

// key takes the keys that work the approval, unless the user is typing.
func (a *approval) key(key *tcell.EventKey) bool {
	now, isEsc := key.When(), key.Key() == tcell.KeyEsc
	switch {
	case a.explaining:
		a.messageKey(key)
		return true
	case a.guard.typing(now):
		return isEsc // The draft has no use for Esc, which would interrupt the run.
	case isEsc && now.Before(a.guard.denied.Add(RepeatGap)):
		a.panel.options.Send(Interrupt{}) // A second Esc interrupts, even if the next approval has appeared in between.
		return true
	}
	act := a.action(key)
	if act != nil && !a.guard.dropsRepeat(now) && !a.shownAt.IsZero() && !now.Before(a.shownAt) {
		act()
	}
	return act != nil
}

// action returns what a key does, or nil if the key is not for the approval. Ctrl+A can allow by
// itself because it does nothing in an empty draft. For the same reason Up must reach the
// draft: a user who recalls a message and then presses Ctrl+A wants to go to its start.
func (a *approval) action(key *tcell.EventKey) func() {
	switch k := key.Key(); {
	case k == tcell.KeyEsc:
		return func() {
			if a.panel.request.OtherSession == "" {
				a.guard.denied = key.When()
			}
			a.decide(transcript.Deny, "")
		}
	case a.needsTab() && k == tcell.KeyTab:
		return func() { a.entered = true }
	case a.needsTab():
		return nil
	case k == tcell.KeyCtrlA && !a.panel.options.State().HasDraft:
		return func() { a.decide(transcript.AllowOnce, "") }
	case edit.IsEnter(key) && a.choice() == "":
		return func() { a.explaining = true }
	case edit.IsEnter(key):
		return func() { a.decide(a.choice(), "") }
	case k == tcell.KeyLeft:
		return func() { a.moveChoice(-1) }
	case k == tcell.KeyRight, k == tcell.KeyTab:
		return func() { a.moveChoice(1) }
	case k == tcell.KeyUp && key.Modifiers() != tcell.ModAlt && a.scrolled:
		return func() { a.scroll(-1) }
	case k == tcell.KeyDown:
		return func() { a.scroll(1) }
	default:
		return nil
	}
}

// messageKey handles a key in the field for a denial's message.
func (a *approval) messageKey(key *tcell.EventKey) {
	switch {
	case key.Key() == tcell.KeyEsc, key.Key() == tcell.KeyCtrlC:
		a.explaining, a.guard.answered = false, key.When() // so that a second Esc does not deny
	case !edit.IsEnter(key):
		a.message.Key(key)
	case strings.TrimSpace(a.message.Text()) != "":
		a.decide(transcript.Deny, a.message.Text())
	}
}

func (a *approval) paste(text string) bool {
	return a.panel.Status().Explaining && a.message.paste(text)
}

func (a *approval) decide(choice transcript.Choice, message string) {
	if a.panel.options.Responder.Decide(a.panel.request, transcript.Decision{ID: a.request.ID, Choice: choice, Message: message}) {
		a.panel.answered()
	}
	a.guard.answered = time.Now()
}

func (a *approval) close(answeredHere bool) {
	if !answeredHere && a.panel.Status().Explaining {
		a.panel.abandon("approval", a.message.Text())
	}
}

func (a *approval) scroll(n int) {
	a.top, a.scrolled = a.pager(a.panel.area.Width).Move(a.top, n), a.scrolled || a.panel.overflows
}

func (a *approval) page(direction int) {
	at := a.panel.area
	a.scroll(direction * max(at.Height-a.frameHeight(at.Width)-1, 1))
}

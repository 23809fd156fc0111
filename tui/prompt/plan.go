package prompt

import (
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/tui/edit"
	"agent/tui/styled"
)

// PlanChosen is the message that a PlanChoice sends. It has the mode in which to carry the plan out, or Planning to go on.
type PlanChosen struct{ Mode session.Mode }

// PlanState is what a PlanChoice needs to know for a frame.
type PlanState struct{ Shown, OffersAuto, HasDraft bool }

// PlanChoice asks what to do with a finished plan. No run waits for it, so it leaves the
// focus to the draft, and takes only keys that an empty draft has no use for.
type PlanChoice struct {
	guard  *Guard
	send   func(msg any)
	state  PlanState
	chosen int
	// shownAt is when the choice was first drawn armed. It is zero while the choice is not armed.
	shownAt time.Time
}

// planButtons are ordered by how much they allow.
var planButtons = []button{
	{label: "Go on planning", mode: session.Planning},
	{label: "Carry it out with approvals", mode: session.Asking},
	{label: "Carry it out in auto", mode: session.Auto},
}

// NewPlanChoice returns a choice that is not shown.
func NewPlanChoice(guard *Guard, send func(msg any)) *PlanChoice {
	return &PlanChoice{guard: guard, send: send}
}

func (p *PlanChoice) buttons() []button {
	if p.state.OffersAuto {
		return planButtons
	}
	return planButtons[:len(planButtons)-1]
}

// Prepare must be called before each frame, which is when the choice is armed.
func (p *PlanChoice) Prepare(state PlanState, now time.Time) {
	p.state = state
	switch {
	case !state.Shown, state.HasDraft, now.Before(p.guard.armedAt()):
		p.Blur()
	case p.shownAt.IsZero():
		p.shownAt = now
	}
}

// ArmedAt is when the choice starts to take keys. It is zero if the choice is not shown.
func (p *PlanChoice) ArmedAt() time.Time {
	if !p.state.Shown {
		return time.Time{}
	}
	return p.guard.armedAt()
}

// Blur follows a key that went elsewhere. It resets the chosen button, so that no later Enter starts the work.
func (p *PlanChoice) Blur() { p.chosen, p.shownAt = 0, time.Time{} }

// Key reports whether the choice has taken the key. Esc closes the choice, and then does what it always does.
func (p *PlanChoice) Key(key *tcell.EventKey) bool {
	if p.shownAt.IsZero() || key.When().Before(p.shownAt) {
		return false
	}
	buttons := p.buttons()
	switch k := key.Key(); {
	case k == tcell.KeyEsc:
		p.send(PlanChosen{session.Planning})
		return false
	case edit.IsEnter(key):
		p.guard.answered = key.When()
		p.send(PlanChosen{buttons[p.chosen].mode})
	case k == tcell.KeyLeft:
		p.chosen = (p.chosen + len(buttons) - 1) % len(buttons)
	case k == tcell.KeyRight, k == tcell.KeyTab:
		p.chosen = (p.chosen + 1) % len(buttons)
	default:
		return false
	}
	return true
}

// Rows lays the choice out. There are none while it is not shown.
func (p *PlanChoice) Rows(width int) []styled.Line {
	if !p.state.Shown {
		return nil
	}
	bar, armed := styled.New("┃ ", styled.Cyan), !p.shownAt.IsZero()
	width -= bar.Width() + 1
	var labels []styled.Line
	for i, b := range p.buttons() {
		labels = append(labels, buttonLabel(b.label, i == p.chosen, armed).Clip(width))
	}
	hint := "←/→ and Enter to choose · or type what to change"
	switch {
	case p.state.HasDraft:
		hint = "Send your message to go on planning, or clear it to choose"
	case !armed:
		hint = "Pause typing to choose"
	}
	rows := append([]styled.Line{styled.New("Carry out this plan?", styled.Cyan.Bold(true)).Clip(width)}, flowButtons(labels, width)...)
	return styled.Hang(bar, bar, append(rows, styled.New(hint, styled.Dim).Clip(width)))
}

// Package prompt asks the user to approve a call, to answer the model's question, or what to do with a plan.
//
// A prompt can appear at any moment, also in the middle of a sentence. Most of this package
// makes sure that a key which was meant for the draft, a menu or the previous prompt never
// answers: a prompt is armed only after a pause in typing, and only once it has been drawn.
package prompt

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// Request is an open approval or an open question.
type Request struct {
	Approval *transcript.Approval
	Question *transcript.Question
	// OtherSession is the ID of the session that asks, or "" for the session on the screen.
	OtherSession string
	// Asker, if not empty, is shown above an approval.
	Asker string
}

func (r Request) id() string {
	if r.Approval != nil {
		return r.Approval.ID
	}
	return r.Question.ID
}

// Responder passes the user's answers on.
type Responder interface {
	// Decide returns the reason why a decision was not recorded. Its Grants are set only if the user has edited the rules.
	Decide(Request, transcript.Decision) error
	// Answer returns the reason why an answer is invalid.
	Answer(Request, json.RawMessage) error
	// OpenLink opens an external question's link, and later calls done on the event loop.
	OpenLink(q transcript.Question, done func(lines []string, err error))
}

// The messages that a Panel sends.
type (
	// Interrupt asks to interrupt the run.
	Interrupt struct{}
	// Abandoned carries what the user had typed into a prompt that was closed from elsewhere.
	// Kind is "approval" or "question".
	Abandoned struct{ Kind, Text string }
	// LinkOpened carries the lines to show about an external question's link.
	LinkOpened struct{ Lines []string }
	// LinkExpired means that the link in those lines no longer works.
	LinkExpired struct{}
)

// State is what a Panel needs to know about the rest of the screen.
type State struct{ HasDraft, Browsing, SheetOpen, MenuOpen bool }

// Status is what the rest of the screen needs to know about a Panel.
type Status struct {
	// Open is true if a prompt is open, and Approval or Question says which kind.
	Open, Approval, Question bool
	// Attended means that the user has moved the focus from a sheet to the prompt.
	Attended bool
	// Writing means that a field of the approval has the focus: a denial's message, or a rule.
	Writing bool
	// Scrolled means that the user has scrolled the approval, which then keeps the Up key.
	Scrolled bool
	// Answering means that the question has the focus, and Parked that the user has left it for the draft.
	Answering, Parked bool
}

// Options configures a Panel.
type Options struct {
	Guard     *Guard
	Responder Responder
	State     func() State
	Send      func(msg any)
	// SavesRules offers the answer "Always", and says that a switch to auto mode is remembered.
	SavesRules bool
}

// Panel shows one open request at a time.
type Panel struct {
	options  Options
	offered  []Request
	request  Request // the one that is shown, if dialog is not nil
	dialog   dialog
	attended bool
	// answeredID is the last request that was answered here. It may be offered until the answer's event arrives.
	answeredID string
	// area is where the dialog was last drawn, and overflows whether some of its text was out of view.
	area      styled.Area
	overflows bool
}

// dialog is an approval or a question on the screen.
type dialog interface {
	key(*tcell.EventKey) bool
	// focus gives the dialog the keys at once, and blur follows a key that went elsewhere.
	focus(now time.Time)
	blur()
	// hold keeps the dialog from arming while it is hidden, and returns its title.
	hold() string
	// prepare is called before the dialog is drawn. It reports whether the draft has the focus.
	prepare(now time.Time) bool
	armedAt() time.Time
	// height is how many rows would show everything, up to limit.
	height(width, limit int) int
	draw(tcell.Screen, styled.Area) (overflows bool)
	scroll(n int)
	page(direction int)
	// close is called when the request has been answered, here or elsewhere.
	close(answeredHere bool)
}

// New returns a panel that shows nothing.
func New(o Options) *Panel { return &Panel{options: o} }

// Offer gives the panel the open requests, most urgent first, and hands over the slice. The request
// on the screen stays until it is closed, so that a key never answers one that the user has not read.
func (p *Panel) Offer(requests []Request) {
	p.offered = slices.DeleteFunc(requests, func(r Request) bool { return r.id() == p.answeredID })
	if p.dialog != nil && !slices.Contains(p.offered, p.request) {
		p.dialog.close(p.request.id() == p.answeredID)
		p.dialog, p.attended, p.overflows = nil, false, false
	}
	if p.dialog != nil || len(p.offered) == 0 {
		return
	}
	p.request = p.offered[0]
	if p.request.Approval != nil {
		p.dialog = newApproval(p)
	} else {
		p.dialog = newQuestion(p)
	}
}

// answered closes the request on the screen, and shows the next one.
func (p *Panel) answered() {
	p.answeredID = p.request.id()
	p.Offer(p.offered)
}

// abandon follows a prompt that was closed from elsewhere while the user was answering it.
// The keys still on their way are dropped, and the text typed so far is handed over.
func (p *Panel) abandon(kind, text string) {
	p.options.Guard.abandoned = time.Now()
	if text != "" {
		p.options.Send(Abandoned{kind, text})
	}
}

// Status describes the open prompt.
func (p *Panel) Status() Status {
	s := Status{Open: p.dialog != nil, Attended: p.attended}
	switch d := p.dialog.(type) {
	case *approval:
		s.Approval, s.Writing, s.Scrolled = true, d.field != nil && !p.behindSheet(), d.scrolled
	case *questionDialog:
		s.Question, s.Answering, s.Parked = true, d.focused(), d.parked
	}
	return s
}

func (p *Panel) behindSheet() bool { return p.options.State().SheetOpen && !p.attended }

// Key reports whether the prompt has taken the key.
func (p *Panel) Key(key *tcell.EventKey) bool { return p.dialog != nil && p.dialog.key(key) }

// Paste reports whether a field of the prompt has taken the text.
func (p *Panel) Paste(text string) bool {
	switch d := p.dialog.(type) {
	case *approval:
		if p.Status().Writing {
			d.field.Insert(text)
			return true
		}
	case *questionDialog:
		if w, ok := d.widget.(inserter); ok && d.focused() {
			w.Insert(text)
			d.touched = true
			return true
		}
	}
	return false
}

// Typed follows a key that went to the draft or the transcript. A button that
// was chosen before is reset, so the Enter that ends a sentence can never answer.
func (p *Panel) Typed(now time.Time) {
	p.options.Guard.Typed(now)
	if p.dialog != nil {
		p.dialog.blur()
	}
}

// Attend moves the focus from a sheet to the open prompt.
func (p *Panel) Attend(now time.Time) {
	p.attended = true
	p.dialog.focus(now)
}

// Unattend gives the focus back to the sheet.
func (p *Panel) Unattend() { p.attended = false }

// SwitchFocus moves the focus between an open question and the draft.
func (p *Panel) SwitchFocus(now time.Time) {
	switch q, isQuestion := p.dialog.(*questionDialog); {
	case !isQuestion:
	case q.focused():
		q.parked = true
		q.blur()
	default:
		q.focus(now)
	}
}

// Prepare must be called before each frame, which is when a prompt is armed, so the focus never
// moves unseen. While a sheet or a menu has the focus, the prompt waits, and placeholder is
// the row to draw instead of it. draftFocused says whether the draft should show its cursor.
func (p *Panel) Prepare(now time.Time) (placeholder styled.Line, draftFocused bool) {
	state := p.options.State()
	var lead string
	switch {
	case p.dialog == nil:
		return nil, !state.Browsing
	case p.behindSheet():
		lead = "Tab to answer: "
	case state.MenuOpen && !p.Status().Answering:
		lead = "After this menu: "
	default:
		return nil, p.dialog.prepare(now)
	}
	title := styled.Inline(p.dialog.hold())
	return styled.Join(approvalBar).Add(lead, styled.Yellow).Add(title, styled.Yellow.Bold(true)), !state.Browsing
}

// ArmedAt is when the open prompt starts to take keys. It is zero if none is open.
func (p *Panel) ArmedAt() time.Time {
	if p.dialog == nil {
		return time.Time{}
	}
	return p.dialog.armedAt()
}

// Height is how many rows the open prompt needs, up to limit.
func (p *Panel) Height(width, limit int) int { return p.dialog.height(width, limit) }

// Draw draws the open prompt.
func (p *Panel) Draw(screen tcell.Screen, at styled.Area) {
	p.area = at
	p.overflows = p.dialog.draw(screen, at)
}

// Scroll moves the prompt's text by n rows, if it overflows and the screen's row y
// is within the prompt. It reports whether that was so.
func (p *Panel) Scroll(y, n int) bool {
	scrolls := p.overflows && p.area.Contains(y)
	if scrolls {
		p.dialog.scroll(n)
	}
	return scrolls
}

// Page moves the prompt's text by a page, if it overflows. It reports whether that was so.
func (p *Panel) Page(direction int) bool {
	if p.overflows {
		p.dialog.page(direction)
	}
	return p.overflows
}

// drawBeside draws as many rows as fit, with a bar to their left.
func drawBeside(screen tcell.Screen, at styled.Area, bar styled.Line, rows []styled.Line) {
	styled.DrawRows(screen, 0, at.Y, at.Width, styled.Hang(bar, bar, rows[:min(len(rows), at.Height)]))
}

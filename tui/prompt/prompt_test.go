package prompt

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// user works a panel that has nothing around it, and is also its Responder.
type user struct {
	*Panel
	t        *testing.T
	state    State
	refusal  error
	answers  []string
	messages []any
}

// play runs steps on a fake clock, with the given requests open and not yet drawn.
func play(t *testing.T, steps func(u *user), requests ...Request) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		u := &user{t: t}
		u.Panel = New(Options{
			Guard: &Guard{}, Responder: u, SavesRules: true,
			State: func() State { return u.state }, Send: func(msg any) { u.messages = append(u.messages, msg) },
		})
		u.Offer(requests)
		steps(u)
	})
}

func (u *user) Decide(_ Request, d transcript.Decision) error {
	if u.refusal == nil {
		u.answers = append(u.answers, strings.TrimSpace(d.ID+" "+string(d.Choice)+" "+d.Message+d.Mode+strings.Join(d.Grants, "; ")))
	}
	return u.refusal
}

func (u *user) Answer(_ Request, answer json.RawMessage) error {
	if u.refusal == nil {
		u.answers = append(u.answers, string(answer))
	}
	return u.refusal
}

func (u *user) OpenLink(q transcript.Question, done func([]string, error)) {
	done([]string{q.URL}, nil)
}

// press gives a key to the panel or, if the panel does not take it, to an imaginary draft.
func (u *user) press(k tcell.Key, r rune) {
	time.Sleep(time.Millisecond)
	if key := tcell.NewEventKey(k, r, tcell.ModNone); !u.options.Guard.DropsKey(key, u.Status().Approval) && !u.Key(key) {
		u.Typed(key.When())
	}
}

func (u *user) Press(keys ...tcell.Key) {
	for _, k := range keys {
		u.press(k, 0)
	}
}

func (u *user) Type(text string) {
	for _, r := range text {
		u.press(tcell.KeyRune, r)
	}
}

// Sees draws a frame, which must show texts.
func (u *user) Sees(texts ...string) {
	u.t.Helper()
	screen := tcell.NewSimulationScreen("")
	if err := screen.Init(); err != nil {
		u.t.Fatal(err)
	}
	defer screen.Fini()
	placeholder, _ := u.Prepare(time.Now())
	frame := placeholder.String()
	if placeholder == nil {
		at := styled.Area{Width: 80, Height: u.Height(80, 24)}
		u.Draw(screen, at)
		for y := range at.Height {
			for x := range at.Width {
				glyph, _, _ := screen.Get(x, y)
				frame += glyph
			}
			frame += "\n"
		}
	}
	for _, text := range texts {
		if !strings.Contains(frame, text) {
			u.t.Fatalf("no %q in:\n%s", text, frame)
		}
	}
}

// Answered checks every answer that has been given.
func (u *user) Answered(want ...string) {
	u.t.Helper()
	if !slices.Equal(u.answers, want) {
		u.t.Fatalf("the answers are %q, want %q", u.answers, want)
	}
}

func (u *user) Sent(want any) {
	u.t.Helper()
	if len(u.messages) == 0 || u.messages[len(u.messages)-1] != want {
		u.t.Fatalf("the messages are %#v, want %#v last", u.messages, want)
	}
}

func approve(id string) Request {
	return Request{Approval: &transcript.Approval{ID: id, Preview: transcript.Preview{Title: "Run " + id}}}
}

func ask(format transcript.Format, q transcript.Question) Request {
	q.ID, q.Question, q.Format = "q", "Which?", format
	return Request{Question: &q}
}

func TestAnApprovalIsArmedOnlyByAFrameAfterAPause(t *testing.T) {
	play(t, func(u *user) {
		u.Press(tcell.KeyCtrlA)
		u.Type("x")
		u.Sees("Pause typing to answer")
		u.Press(tcell.KeyCtrlA)
		time.Sleep(TypingPause)
		u.Press(tcell.KeyCtrlA)
		u.Answered()
		u.Sees("Ctrl+A to allow once")
		u.Press(tcell.KeyCtrlA)
		u.Answered("a allow")
	}, approve("a"))
}

func TestAHeldKeyAnswersOneApproval(t *testing.T) {
	for key, answer := range map[tcell.Key]string{tcell.KeyCtrlA: "a allow", tcell.KeyEnter: "a deny"} {
		play(t, func(u *user) {
			for range 20 {
				u.Sees()
				u.Press(key)
				time.Sleep(RepeatGap / 4)
			}
			u.Answered(answer)
		}, approve("a"), approve("b"))
	}
}

func TestASecondEscInterruptsInsteadOfDenyingTheNextApproval(t *testing.T) {
	play(t, func(u *user) {
		u.Sees("Run a")
		u.Press(tcell.KeyEsc, tcell.KeyEsc)
		u.Answered("a deny")
		u.Sent(Interrupt{})
	}, approve("a"), approve("b"))
}

func TestBehindADraftAnApprovalNeedsTab(t *testing.T) {
	play(t, func(u *user) {
		u.state.HasDraft = true
		for _, key := range []tcell.Key{tcell.KeyCtrlA, tcell.KeyRight, tcell.KeyEnter} {
			u.Sees("Tab to answer · Esc to deny")
			u.Press(key)
			time.Sleep(TypingPause)
		}
		u.Answered()
		u.Press(tcell.KeyTab, tcell.KeyRight)
		u.Sees("[ Allow once ]")
		u.Press(tcell.KeyEnter)
		u.Answered("a allow")
	}, approve("a"))
}

func TestAPromptWaitsBehindASheetOrAMenu(t *testing.T) {
	play(t, func(u *user) {
		u.Sees("[ Deny ]")
		u.state = State{MenuOpen: true}
		u.Sees("After this menu: Run a")
		u.state = State{SheetOpen: true}
		u.Sees("Tab to answer: Run a")
		u.Attend(time.Now())
		u.Press(tcell.KeyCtrlA)
		u.Answered()
		u.Sees("[ Deny ]")
		u.Press(tcell.KeyCtrlA)
		u.Answered("a allow")
	}, approve("a"))
}

func TestADenialCarriesItsMessage(t *testing.T) {
	play(t, func(u *user) {
		u.Sees()
		u.Press(tcell.KeyLeft, tcell.KeyEnter, tcell.KeyEnter)
		u.Sees("Tell the agent what to do instead")
		u.Type("use ")
		u.Paste("make")
		u.Press(tcell.KeyEnter)
		u.Answered("a deny use make")
	}, approve("a"))
}

func TestTheShownRequestStaysUntilItCloses(t *testing.T) {
	a, b := approve("a"), approve("b")
	play(t, func(u *user) {
		u.Offer([]Request{b, a})
		u.Sees("Run a")
		u.Press(tcell.KeyCtrlA)
		u.Offer([]Request{a, b}) // as if the decision's event had not arrived yet
		u.Sees("Run b")
		u.Offer(nil)
		if u.Status().Open {
			u.t.Error("a request that has closed is still shown")
		}
	}, a)
}

func TestTheRestOfAnAbandonedAnswerIsDropped(t *testing.T) {
	play(t, func(u *user) {
		u.Sees("Your answer")
		u.Type("half")
		u.Offer([]Request{approve("a")})
		u.Sent(Abandoned{"question", "half"})
		for range 10 {
			time.Sleep(TypingPause / 2)
			u.Sees("Pause typing to answer")
			u.Press(tcell.KeyEnter, tcell.KeyEsc)
		}
		u.Answered()
		if u.options.Guard.DropsKey(tcell.NewEventKey(tcell.KeyCtrlY, 0, tcell.ModNone), true) {
			u.t.Error("Ctrl+Y cannot bring the text back")
		}
	}, ask(transcript.TextFormat, transcript.Question{}))
}

func TestEachWidgetGivesItsValue(t *testing.T) {
	const schema = `{"type":"object","properties":{"name":{"type":"string"},"size":{"type":"integer","default":2},
		"public":{"type":"boolean"},"checks":{"type":"array","items":{"enum":["lint","test"]}},"note":{"type":"string"}}}`
	for want, test := range map[string]struct {
		request Request
		steps   func(u *user)
	}{
		`"a<b"`: {ask(transcript.TextFormat, transcript.Question{}), func(u *user) { u.Type("a<b") }},
		`false`: {ask(transcript.ConfirmFormat, transcript.Question{}), func(u *user) { u.Press(tcell.KeyRight) }},
		`"us"`:  {ask(transcript.SelectFormat, transcript.Question{Options: []string{"eu", "us"}}), func(u *user) { u.Press(tcell.KeyUp) }},
		`{"checks":["test"],"name":"api","public":true,"size":2}`: {
			ask(transcript.FormFormat, transcript.Question{Schema: json.RawMessage(schema)}), func(u *user) {
				u.Type("api")
				u.Press(tcell.KeyTab, tcell.KeyTab, tcell.KeyRight, tcell.KeyTab, tcell.KeyRight)
				u.Type(" ")
				u.Press(tcell.KeyTab, tcell.KeyTab)
			},
		},
	} {
		play(t, func(u *user) {
			u.Sees("Which?")
			test.steps(u)
			u.Press(tcell.KeyEnter)
			u.Answered(want)
		}, test.request)
	}
}

func TestALetterLeavesAChoiceAndClearsIt(t *testing.T) {
	play(t, func(u *user) {
		u.Sees()
		u.Press(tcell.KeyLeft)
		u.Type("y")
		u.state.HasDraft = true
		time.Sleep(TypingPause)
		u.Sees("Pause typing, or press F6")
		time.Sleep(ThinkingPause)
		u.Sees("F6 to your draft")
		u.Press(tcell.KeyEnter)
		u.Sees("There is no answer yet")
		u.Answered()
	}, ask(transcript.ConfirmFormat, transcript.Question{}))
}

func TestARefusedAnswerStaysWithItsReason(t *testing.T) {
	play(t, func(u *user) {
		u.refusal = errors.New("too short")
		u.Sees()
		u.Type("no")
		u.Press(tcell.KeyEnter)
		u.Sees("› no", "✗ too short")
	}, ask(transcript.TextFormat, transcript.Question{}))
}

func TestALinkExpiresWithItsQuestion(t *testing.T) {
	play(t, func(u *user) {
		u.Sees("https://example.com/pay", "Open the link")
		u.Press(tcell.KeyEnter)
		u.Sees("Waiting for the site to call back")
		u.Offer(nil)
		u.Sent(LinkExpired{})
	}, ask(transcript.ExternalFormat, transcript.Question{URL: "https://example.com/pay"}))
}

func TestAServersQuestionCanBeDeclinedOrCancelled(t *testing.T) {
	form := ask(transcript.FormFormat, transcript.Question{Server: "s", Schema: json.RawMessage(`{"properties":{"a":{"type":"string"}}}`)})
	link := ask(transcript.ExternalFormat, transcript.Question{Server: "s", URL: "https://example.com/pay"})
	for _, test := range []struct {
		request Request
		keys    []tcell.Key
		want    string
	}{
		{form, []tcell.Key{tcell.KeyTab, tcell.KeyRight}, `"decline"`},
		{form, []tcell.Key{tcell.KeyBacktab}, `"cancel"`},
		{link, []tcell.Key{tcell.KeyRight, tcell.KeyEnter}, `true`}, // opening the link moves on to Done
		{link, []tcell.Key{tcell.KeyRight, tcell.KeyRight, tcell.KeyRight}, `"decline"`},
		{ask(transcript.ConfirmFormat, transcript.Question{Server: "s"}), []tcell.Key{tcell.KeyLeft}, `true`},
	} {
		play(t, func(u *user) {
			u.Sees("Decline", "Cancel")
			u.Press(test.keys...)
			time.Sleep(RepeatGap) // or the next Enter would count as a repeat of one that opened the link
			u.Press(tcell.KeyEnter)
			u.Answered(test.want)
		}, test.request)
	}
}

package tui

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/prompt"
)

const (
	focusedHint = "F6 to your draft"
	waitingHint = "Pause typing, or press F6, to answer"
)

func asks(format, text string, more ...args) turn {
	arguments := args{"format": format, "question": text}
	for _, m := range more {
		maps.Copy(arguments, m)
	}
	return calls("ask_user", arguments)
}

// onOwnClock plays steps, in which pauses take no time, after the user has said "go".
func onOwnClock(t *testing.T, steps func(u *user), turns ...turn) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, turns...).StartEmpty()
		u.Submit("go")
		steps(u)
	})
}

// Asked waits for a question that shows texts and has the focus.
func (u *user) Asked(texts ...string) picture {
	u.t.Helper()
	return u.Sees(append(texts, focusedHint)...)
}

// Answered checks every answer that has been given to a question.
func (u *user) Answered(want ...string) {
	u.t.Helper()
	var got []string
	for _, answer := range recorded[transcript.Answer](u) {
		got = append(got, string(answer.Answer))
	}
	if !slices.Equal(got, want) {
		u.t.Fatalf("the answers are %q, want %q", got, want)
	}
}

func (u *user) lastQuestion() transcript.Question {
	asked := recorded[transcript.Question](u)
	return asked[len(asked)-1]
}

func (u *user) AnswerInBrowser(answer string) {
	u.t.Helper()
	call(u, session.Answer{QuestionID: u.lastQuestion().ID, Answer: json.RawMessage(answer), Source: transcript.FromBrowser})
}

func TestATextQuestionRefusesABlankAndTakesAPaste(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Asked("Which [red]␛[2J notes?", "Your answer", "Waiting for your answer")
		u.Submit(" ")
		u.Sees("✗ the answer must be some text")
		u.Press(tcell.KeyBackspace, tcell.KeyCtrlD)
		u.Paste("one\ntwo")
		u.Sees("┃ › one\n┃   two")
		u.Press(tcell.KeyEnter)
		u.Sees("✓ ask_user Which", "│ one\n  │ two", "Done.")
		u.Answered(`"one\ntwo"`)
	}, asks("text", "Which [red]\x1b[2J notes?"), says("Done."))
}

func TestAStrayEnterConfirmsNothing(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Asked("Ship it?", "Yes", "No")
		u.Press(tcell.KeyEnter)
		u.Sees("There is no answer yet")
		u.Press(tcell.KeyLeft)
		u.Sees("[ Yes ]")
		u.Type("yes and")
		u.Sees(waitingHint)
		u.Asked("› yes and")
		u.Press(tcell.KeyEnter, tcell.KeyRight)
		u.Sees("[ No ]")
		u.Press(tcell.KeyEnter)
		u.Sees("│ No", "Done.", "› yes and")
		u.Answered("false")
	}, asks("confirm", "Ship it?"), says("Done."))
}

func TestALongQuestionAndALongListScrollApart(t *testing.T) {
	var options []string
	for i := range 40 {
		options = append(options, fmt.Sprintf("option %d.", i+1))
	}
	onOwnClock(t, func(u *user) {
		u.Asked("┃ line 1\n", "PgUp/PgDn to scroll", "▸ option 1.")
		u.Press(slices.Repeat([]tcell.Key{tcell.KeyPgDn}, 20)...)
		u.Press(slices.Repeat([]tcell.Key{tcell.KeyDown}, 29)...)
		u.Sees("┃ line 30\n", "▸ option 30.", "↓ 10 more")
		u.Press(tcell.KeyEnter)
		u.Sees("Done.")
		u.Answered(`"option 30."`)
	}, asks("select", numbered(30), args{"options": options}), says("Done."))
}

var everyWidget = args{"schema": json.RawMessage(`{"type":"object","required":["name","replicas"],"properties":{
	"name":{"type":"string","title":"Service","description":"As it appears in DNS"},
	"replicas":{"type":"integer","maximum":9,"default":2},
	"public":{"type":"boolean"},
	"region":{"enum":["eu","us"],"default":"eu"},
	"checks":{"type":"array","items":{"enum":["lint","test","vet"]}},
	"labels":{"type":"object"},
	"note":{"type":"string"}}}`)}

func TestARefusedFormKeepsWhatWasTyped(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Asked("▸ Service*", "As it appears in DNS", "› 2", "(•) eu", "* required")
		u.Press(tcell.KeyBacktab, tcell.KeyEnter)
		u.Sees("✗ Service is required", "▸ Service*")
		u.Submit("api")
		u.Type("0")
		u.Press(tcell.KeyTab, tcell.KeyLeft, tcell.KeyDown, tcell.KeyRight, tcell.KeyTab)
		u.Type(" ")
		u.Press(tcell.KeyLeft)
		u.Type(" ")
		u.Press(tcell.KeyTab)
		u.Paste(`{"a": 1}`)
		u.Press(tcell.KeyDown, tcell.KeyDown, tcell.KeyEnter)
		u.Sees("✗ replicas: must be at most 9", "▸ replicas*", "[x] lint  [ ] test  [x] vet")
		u.Press(tcell.KeyBackspace, tcell.KeyUp, tcell.KeyBacktab, tcell.KeyEnter)
		u.Sees("Done.")
		u.Answered(`{"checks":["lint","vet"],"labels":{"a":1},"name":"api","public":false,"region":"us","replicas":2}`)
	}, asks("form", "How is it deployed?", everyWidget), says("Done."))
}

func TestAnExternalQuestionOpensItsLinkAndClosesAtTheCallback(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Asked("https://example.test/sign", "[ Open the link ]")
		u.Press(tcell.KeyEnter, tcell.KeyEnter)
		if p := u.Sees("\nhttps://example.test/sign?callback_url=", "Waiting for the site"); p.mouse || len(u.browser.shown) != 1 {
			u.t.Errorf("the link was opened %d times, and the mouse is captured: %v", len(u.browser.shown), p.mouse)
		}
		call(u, session.Answer{Callback: u.lastQuestion().Callback, Answer: json.RawMessage(`"signed"`), Source: transcript.FromCallback})
		u.Sees("answered from the site", "│ signed", "Done.")
		u.SeesNo("callback_url")
	}, asks("external", "Sign it", args{"url": "https://example.test/sign"}), says("Done."))
}

func TestTypingAsAQuestionAppearsAllGoesToTheDraft(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Type("and th")
		u.Sees("Which name?", waitingHint)
		time.Sleep(prompt.ThinkingPause / 2) // on the test's own clock
		u.Submit("en this")
		u.Type("a draft")
		u.Sees("1 queued", "› and then this")
		u.Asked()
		u.Type("A")
		u.Press(tcell.KeyF6)
		time.Sleep(2 * prompt.ThinkingPause)
		u.Type(", longer")
		u.Sees("F6 to answer")
		u.Press(tcell.KeyF6)
		u.Submit("da")
		u.Sees("│ Ada", "sent while it worked", "Thanks.")
		u.Answered(`"Ada"`)
		u.HasDraft("a draft, longer")
	}, asks("text", "Which name?"), says("Thanks."))
}

func TestTheEnterThatEndsASentenceSelectsNothing(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Type("a draft")
		u.Asked("red")
		u.Press(tcell.KeyEnter)
		u.Sees("There is no answer yet")
		u.Answered()
	}, asks("select", "Which?", args{"options": []string{"red", "blue"}}))
}

func TestKeysOnTheirWayWhenTheBrowserAnswersDoNoHarm(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Asked("Which name?")
		u.Type("Gra")
		u.Sees("› Gra")
		u.AnswerInBrowser(`"Ada"`)
		u.Sees("answered from the browser", "│ Ada", "Which town?")
		for _, r := range "ce Hopper" {
			time.Sleep(prompt.TypingPause / 2) // on the test's own clock
			u.Type(string(r))
		}
		u.Press(tcell.KeyEnter)
		if p := u.Asked("Which town?", "Your answer"); strings.Contains(p.String(), "Hopper") {
			u.t.Errorf("the keys went somewhere:\n%s", p)
		}
		u.Answered(`"Ada"`)
		u.HasDraft("")
	}, asks("text", "Which name?"), asks("text", "Which town?"))
}

func TestAQuestionCountsDownAndWhatWasTypedOutlivesIt(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Asked("Question · ")
		u.Type("half")
		u.Sees("5s left")
		u.Sees("1s left")
		u.Sees("timed out", "Never mind.", "Ctrl+Y")
		u.Press(tcell.KeyCtrlY)
		u.HasDraft("half")
		u.Answered()
	}, asks("text", "Which name?", args{"timeout_seconds": 10}), says("Never mind."))
}

func TestEscAndCtrlCInterruptAQuestionAndKeepTheDraft(t *testing.T) {
	for _, key := range []tcell.Key{tcell.KeyEsc, tcell.KeyCtrlC} {
		onOwnClock(t, func(u *user) {
			u.Type("a draft")
			u.Asked()
			u.Press(key)
			u.Sees("Interrupted", idleHint)
			u.HasDraft("a draft")
		}, asks("text", "Which name?"))
	}
}

func TestEveryQuestionIsClippedToAnySize(t *testing.T) {
	const wide = "漢字 👩‍👩‍👧 text"
	for _, format := range []string{"text", "confirm", "select", "form", "external"} {
		onOwnClock(t, func(u *user) {
			u.Asked()
			for _, size := range [][2]int{{5, 24}, {1, 1}, {5, 3}, {2, 13}, {80, 2}, {0, 0}, {160, 50}} {
				u.screen.SetSize(size[0], size[1])
				u.Post(tcell.NewEventResize(size[0], size[1]))
				u.Paste(wide)
				u.Press(tcell.KeyPgUp, tcell.KeyUp, tcell.KeyPgDn, tcell.KeyDown)
				u.Until("the new size", func(p picture) bool { return len(p.rows) == size[1] })
			}
			u.Asked("┃ 漢字")
		}, asks(format, wide, everyWidget, args{"options": []string{wide}, "url": "https://example.test/" + wide}))
	}
}

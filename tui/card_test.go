package tui

import (
	"context"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/model"
	"agent/internal/session"
	"agent/internal/transcript"
)

const untilGo = "until [ -e go ]; do sleep 0.02; done"

func TestOutputIsLiveAndAnOpenCardStaysOpen(t *testing.T) {
	u := startTUI(t, runs(`sh job`), says("Built."))
	u.WriteFile("job", `seq -f 'step %g' 7; printf '10%%\r\033[K\033[32m60%%\033[0m\r'; `+untilGo+`; echo 100%`)
	u.Submit("build")
	u.Allow("sh job")
	u.Sees("● shell", "4 lines above", "│ step 7\n  │ 60%\n")
	u.Click("shell sh job")
	u.Sees("│ step 1")
	call(u, session.Say{Text: "and be quick", Steers: true})
	u.WriteFile("go", "")
	u.Sees("✓ shell", "│ step 1", "│ step 7\n  │ 100%\n", "› and be quick\n  sent while it worked", "Built.")
	u.screen.SetSize(40, 12)
	u.Post(tcell.NewEventResize(40, 12))
	u.screen.InjectKey(tcell.KeyHome, 0, tcell.ModCtrl)
	u.Sees("› build", "│ step 1", "More below")
}

func TestTheUsersCommandShowsOnceWithItsOutput(t *testing.T) {
	u := startTUI(t)
	call(u, session.Shell{Command: "seq 12; exit 3"})
	p := u.Sees("› !seq 12; exit 3\n  │ 1\n", "│ 12\n", "exit code 3", "✗ failed")
	if strings.Count(p.String(), "seq 12") != 1 {
		t.Errorf("the command is repeated:\n%s", p)
	}
}

func TestTextThatWasStreamingComesBeforeItsDelivery(t *testing.T) {
	u := startTUI(t, func(ctx context.Context, onDelta func(transcript.Delta)) (model.Reply, error) {
		onDelta(transcript.Delta{Text: "Here it comes"})
		reply, err := calls("channel_send", args{"channel": "builtin.web", "text": "The plot"})(ctx, onDelta)
		reply.Text = "Here it comes"
		return reply, err
	}, stalls("And then"))
	u.Submit("go")
	u.Allow("The plot")
	screen := u.Sees("┃ Delivery", "And then").String()
	if before, after, _ := strings.Cut(screen, "┃ Delivery"); strings.Count(before, "Here it comes") != 1 || !strings.Contains(after, "And then") {
		t.Errorf("out of order:\n%s", screen)
	}
}

func TestARewindShowsTheNewEndAndPicksWhatIsLeft(t *testing.T) {
	u := startTUI(t, says("Kept.\n\n"+numbered(40)+"\nIts end."), says("Dropped."))
	u.Submit("first")
	u.Sees("Its end.", idleHint)
	u.Submit("second")
	u.Sees("Dropped.", idleHint)
	u.Press(tcell.KeyF6, tcell.KeyPgUp)
	u.Sees("More below")
	events := call(u, session.ReadAll{})
	var last uint64
	for _, e := range events {
		if _, is := e.Body.(transcript.User); is {
			last = e.Seq
		}
	}
	call(u, session.Rewind{To: last, Conversation: true})
	u.Sees("Its end.\n\n· Rewound the conversation")
	u.Type("y")
	u.Copied("1 line", "Rewound the conversation")
}

func TestACompactionLeavesTheSummaryWhereTheViewWas(t *testing.T) {
	u := startTUI(t, says(numbered(80)), says("We counted."))
	u.Submit("count")
	u.Sees("line 80", idleHint)
	u.Press(tcell.KeyPgUp, tcell.KeyCtrlS)
	u.Type("count")
	u.Sees("› count", "/ count", "1 of 1")
	call(u, session.Compact{})
	u.Sees("Summary of earlier context", "We counted.", "1 of 1")
	u.SeesNo("line ")
	u.Press(tcell.KeyEnter)
	u.Sees("1 of 1")
}

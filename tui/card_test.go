package tui

import (
	"context"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/harness"
	"agent/internal/model"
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
	u.must(u.session.Steer("and be quick"))
	u.WriteFile("go", "")
	u.Sees("✓ shell", "│ step 1", "│ step 7\n  │ 100%\n", "› and be quick\n  sent while it worked", "Built.")
	u.screen.SetSize(40, 12)
	u.Post(tcell.NewEventResize(40, 12))
	u.screen.InjectKey(tcell.KeyHome, 0, tcell.ModCtrl)
	u.Sees("› build", "│ step 1", "More below")
}

func TestTheUsersCommandShowsOnceWithItsOutput(t *testing.T) {
	u := startTUI(t)
	u.must(u.session.Shell("seq 12; exit 3"))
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
	events, err := u.host.Backlog(t.Context(), u.session.ID())
	u.must(err)
	var last uint64
	for _, e := range events {
		if _, is := e.Body.(transcript.User); is {
			last = e.Seq
		}
	}
	_, err = u.session.Rewind(harness.Rewinding{To: last, Conversation: true})
	u.must(err)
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
	u.must(u.session.Compact(t.Context()))
	u.Sees("Summary of earlier context", "We counted.", "1 of 1")
	u.SeesNo("line ")
	u.Press(tcell.KeyEnter)
	u.Sees("1 of 1")
}

func TestADiffOfManyFilesHasNamesAndLineNumbers(t *testing.T) {
	const diff = "--- a.sql\n+++ a.sql\n@@ -8,2 +8,2 @@\n same\n--- old\n+++ new, and too long for a row\n@@ -99 +99,2 @@\n \n+x\n" +
		"\\ No newline\n--- /dev/null\n+++ b\n@@ -0,0 +1 @@\n+\tb\n"
	const want = `
  a.sql
    8  same
    9 --- old
    9 +++ new, and too l
      ↪ong for a row
    ⋮
   99  
  100 +x
  \ No newline

  b (new)
    1 +    b`
	laidOut := func(diff string) (got string) {
		for _, block := range diffBlocks(diff) {
			for _, row := range block.Rows(24) {
				got += "\n" + row.String()
			}
		}
		return got
	}
	if got := laidOut(diff); got != want {
		t.Errorf("got:%s\nwant:%s", got, want)
	}
	long := "@@ -0,0 +1,3002 @@\n" + strings.Repeat("+a\n", 3000) + "+" + strings.Repeat("b", 9000) + "\n+c\n"
	if got := laidOut(long); strings.Count(got, "b") != 9000 || !strings.HasSuffix(got, "\n  3002 +c") {
		t.Errorf("a long diff ends in %q", got[len(got)-50:])
	}
}

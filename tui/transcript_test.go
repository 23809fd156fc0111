package tui

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/transcript"
)

func numbered(lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "line %d\n", i+1)
	}
	return text.String()
}

func TestTheViewFollowsTheEndOnlyWhenItIsThere(t *testing.T) {
	pieces := make(chan string, 2)
	u := startTUI(t, streams(pieces))
	u.Submit("count")
	pieces <- numbered(100)
	u.Sees("line 100")
	u.Press(tcell.KeyPgUp)
	top := u.Sees("More below").rows[0]
	pieces <- "\nThe end."
	close(pieces)
	if p := u.Sees(idleHint, "More below"); p.rows[0] != top {
		t.Errorf("the view began with %q, and is now:\n%s", top, p)
	}
	for range 10 {
		u.screen.InjectMouse(1, 1, tcell.WheelDown, tcell.ModNone)
	}
	u.Sees("The end.")
	u.SeesNo("More below")
}

func TestAHugeReplyCanBeReadAtBothEnds(t *testing.T) {
	u := startTUI(t, says("First. "+strings.Repeat("word *", 500_000)+" Last."))
	u.Submit("go")
	u.Sees("Last.", idleHint)
	u.screen.InjectKey(tcell.KeyHome, 0, tcell.ModCtrl)
	u.Sees("› go", "First.")
}

func TestACardOpensAndStaysAsItWasLeft(t *testing.T) {
	u := startTUI(t, calls("read", args{"path": "a.txt"}), calls("grep", args{"pattern": "absent"}), says("Read."), says("Again."))
	u.WriteFile("a.txt", numbered(3))
	u.Submit("go")
	u.Sees("✓ read a.txt · 3 lines\n✓ grep absent · 0 matches", idleHint)
	u.Press(tcell.KeyF6, tcell.KeyUp, tcell.KeyEnter, tcell.KeyF6)
	u.Submit("more")
	u.Sees("line 3", "Again.")
	u.Press(tcell.KeyF6, tcell.KeyUp, tcell.KeyEnter)
	u.SeesNo("line 3")
}

func TestAScriptsMessageIsMarkedAndLeavesTheDraft(t *testing.T) {
	u := startTUI(t, says("Noted."))
	u.Type("mine")
	u.HasDraft("mine")
	call(u, session.Submit{Text: "the build broke", Source: transcript.FromScript})
	u.Sees("› the build broke\n  from a script", "Noted.", "› mine")
}

func TestADeliveryIsApprovedListedAndViewed(t *testing.T) {
	send := calls("channel_send", args{"channel": "builtin.web", "text": "The *plot*", "attachments": []string{"plot.png"}})
	u := startTUI(t, send, says("Sent."))
	var plot bytes.Buffer
	u.must(png.Encode(&plot, image.NewGray(image.Rect(0, 0, 4, 4))))
	u.WriteFile("plot.png", plot.String())
	file := "plot.png  image/png · " + media.Size(int64(plot.Len()))

	u.Submit("show me the plot")
	u.Allow("Send to builtin.web", "The *plot*", file)
	u.Sees("┃ The plot", file, "Ctrl+O to view", "Sent.")
	u.Press(tcell.KeyCtrlO)
	u.Sees("Opened in your browser.")
	if got, want := <-u.browser.shown, recorded[transcript.Delivery](u)[0].ID; got != want {
		t.Errorf("the browser shows %q, want %q", got, want)
	}
}

func TestCtrlOShowsTheDeliveryInViewWhenScrolledBack(t *testing.T) {
	u := startTUI(t)
	for _, text := range []string{"Older\n" + numbered(40), "Newer"} {
		call(u, session.Deliver{Text: text})
	}
	u.Sees("Newer", "from a script")
	u.Press(tcell.KeyPgUp, tcell.KeyCtrlO)
	u.Sees("Opened in your browser.")
	u.Press(tcell.KeyPgDn, tcell.KeyPgDn, tcell.KeyCtrlO)
	for _, want := range recorded[transcript.Delivery](u) {
		if got := <-u.browser.shown; got != want.ID {
			t.Errorf("the browser shows %q, want %q", got, want.ID)
		}
	}
}

func TestALinkCanBeCopiedWholeAndStaysUntilDismissed(t *testing.T) {
	t.Parallel()
	link := "http://127.0.0.1:4747/#token=" + strings.Repeat("0123456789", 9)
	u := prepare(t, says("Still here."))
	u.browser.lines = []string{"Open " + link, "ssh -L 4747:127.0.0.1:4747 host"}
	u.Start().Submit("/companion")
	if u.Sees("\n" + link[:80] + "\n" + link[80:] + "\n").mouse {
		t.Error("the mouse is captured, so the link cannot be selected")
	}
	u.Submit("hello")
	if !u.Sees("Still here.", "ssh -L", "Esc to dismiss").mouse {
		t.Error("the wheel does not work again")
	}
	u.Press(tcell.KeyEsc)
	u.SeesNo("ssh -L")
}

func TestALineIsShownOnceItIsMoreThanMarks(t *testing.T) {
	pieces := make(chan string, 2)
	defer close(pieces)
	u := startTUI(t, streams(pieces))
	u.Submit("count")
	pieces <- "1. apples\n\n2"
	if p := u.Sees("apples"); strings.Contains(p.String(), "\n  2") {
		t.Errorf("half a mark is shown:\n%s", p)
	}
	pieces <- ". pears"
	u.Sees("\n  2. pears")
}

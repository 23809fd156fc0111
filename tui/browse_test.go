package tui

import (
	"slices"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"
)

// Click waits for text, and clicks where it is.
func (u *user) Click(text string) {
	u.t.Helper()
	rows := u.Sees(text).rows
	y := slices.IndexFunc(rows, func(row string) bool { return strings.Contains(row, text) })
	before, _, _ := strings.Cut(rows[y], text)
	u.screen.InjectMouse(len([]rune(before)), y, tcell.Button1, tcell.ModNone)
	u.screen.InjectMouse(len([]rune(before)), y, tcell.ButtonNone, tcell.ModNone)
}

// Copied waits for the notice of a copy of some size, and checks the terminal's clipboard.
func (u *user) Copied(size, want string) {
	u.t.Helper()
	u.Sees("Sent " + size + " to the terminal's clipboard")
	if got := string(u.screen.GetClipboardData()); got != want {
		u.t.Fatalf("the clipboard has %q, want %q", got, want)
	}
}

func TestEveryEntryIsPickedAndCopiedAsItsSource(t *testing.T) {
	const reply = "It is **bold**\x1b[2J.\n\n- a list"
	u := startTUI(t, runs(`printf 'one\n\033[31mtwo\033[0m\n'`), says(reply))
	u.Submit("go")
	u.Allow("printf")
	u.Sees("• a list", idleHint)
	u.Press(tcell.KeyF6)
	u.Sees("Enter open · y copy")
	u.Type("y")
	u.Copied("2 lines", "one\ntwo")
	u.Press(tcell.KeyDown)
	u.Type("c")
	u.Copied("3 lines", "It is **bold**␛[2J.\n\n- a list")
	u.Press(tcell.KeyLeft)
	u.Type("y")
	u.Copied("1 line", "go")
	u.Press(tcell.KeyF6)
	u.Type("yc/")
	u.HasDraft("yc/")
}

func TestCopyTakesTheReplyItsCodeOrEverything(t *testing.T) {
	const reply = "```\nfirst\n```\n1. Then:\n\n   ```go\n   if a {\n   \tb()\n   }\n   ```"
	u := startTUI(t, says(reply))
	u.Submit("/copy all")
	u.Sees("there is nothing to copy")
	u.Press(tcell.KeyCtrlU)
	u.Submit("how?")
	u.Sees("b()", idleHint)
	u.Submit("/copy code")
	u.Copied("3 lines", "if a {\n\tb()\n}")
	u.Submit("/copy")
	u.Copied("10 lines", reply)
	u.Submit("/copy all")
	u.Copied("12 lines", "› how?\n\n"+reply)
}

func TestAClickOpensACardADeliveryAndATask(t *testing.T) {
	u := startTUI(t,
		calls("read", args{"path": "a.txt"}),
		calls("task", args{"name": "scout", "prompt": "Look."}), calls("read", args{"path": "a.txt"}), says("Seen."),
		calls("channel_send", args{"channel": "builtin.web", "text": "The plot"}), says("Done."))
	u.WriteFile("a.txt", "the content\n")
	u.Submit("go")
	u.Allow("The plot")
	u.Sees("Done.", idleHint)
	u.Click("read a.txt")
	u.Click("the content")
	u.SeesNo("the content")
	u.Click("The plot")
	u.Sees("Opened in your browser.")
	u.Click("task scout")
	u.Sees("Subagent scout")
	u.Click("1 line")
	u.Sees("Subagent scout", "the content")
}

func TestTheMouseIsReleasedAndTakenBack(t *testing.T) {
	t.Parallel()
	u := prepare(t)
	u.options.ReleaseMouse = true
	if u.Start().Sees("mouse released (F2)").mouse {
		t.Error("the mouse is captured in spite of the setting")
	}
	u.Press(tcell.KeyF2)
	u.Until("the mouse captured", func(p picture) bool { return p.mouse })
	u.screen.InjectMouse(1, 1, tcell.Button1, tcell.ModNone)
	u.screen.InjectMouse(9, 2, tcell.ButtonNone, tcell.ModNone)
	u.Sees("To select text, release the mouse with F2")
	u.Submit("/mouse")
	if u.Sees("mouse released (F2)").mouse {
		t.Error("the mouse is still captured")
	}
}

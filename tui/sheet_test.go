package tui

import (
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
)

func TestAnApprovalWaitsBehindAPicker(t *testing.T) {
	gate := make(chan struct{})
	u := startTUI(t, after(gate, runs("echo first")), runs("echo second"), says("Done."))
	u.Submit("go")
	u.Submit("/effort")
	u.Sees("❯ default")
	close(gate)
	u.Sees("Tab to answer: Run a command", "❯ default")
	u.Press(tcell.KeyRight, tcell.KeyDown)
	u.Sees("❯ off")
	u.Decided()

	u.Press(tcell.KeyTab)
	u.Allow("$ echo first")
	u.Sees("Tab to answer: Run a command", "❯ off")
	u.Press(tcell.KeyEsc, tcell.KeyEsc)
	u.Allow("$ echo second")
	u.Sees("Done.")
	u.Decided(transcript.AllowOnce, transcript.AllowOnce)
}

func TestAQuestionWaitsBehindTheMenuAndAViewer(t *testing.T) {
	gate := make(chan struct{})
	u := startTUI(t, after(gate, calls("ask_user", args{"question": "Which name?", "format": "text"})), says("Thanks."))
	u.Submit("go")
	u.Type("/he")
	u.Sees("❯ /help")
	close(gate)
	u.Sees("After this menu: Which name?")
	u.Submit("lp")
	u.Sees("Keys and commands", "Tab to answer: Which name?")
	u.Submit("not an answer")
	u.Press(tcell.KeyTab)
	u.Sees("Your answer")
	u.Submit("plot")
	u.Sees("Keys and commands", "Esc to go back")
	u.Press(tcell.KeyEsc)
	u.Sees("│ plot", "Thanks.")
	u.SeesNo("not an answer")
}

func TestOneEscTooManyDoesNotInterrupt(t *testing.T) {
	pieces := make(chan string, 1)
	u := startTUI(t, streams(pieces))
	u.Submit("go")
	u.Submit("/tasks")
	u.Sees("no subagent", "Working")
	u.Press(tcell.KeyEsc, tcell.KeyEsc)
	u.Type("x")
	u.HasDraft("x")
	pieces <- "Still here."
	u.Sees("Still here.", "Esc to interrupt")
}

func TestSheetsAndTheMenuFitAnySize(t *testing.T) {
	u := startTUI(t, runs("echo hello"))
	u.Submit("go")
	u.Sees("$ echo hello")
	for _, step := range [][2]string{{"/help", "Keys and commands"}, {"/profile", "reads only"}, {"/", "❯ /"}} {
		if u.Type(step[0]); step[0] != "/" {
			u.Press(tcell.KeyEnter)
		}
		u.Sees(step[1])
		for _, size := range [][2]int{{5, 24}, {1, 1}, {5, 3}, {2, 13}, {80, 2}, {0, 0}, {80, 24}} {
			u.screen.SetSize(size[0], size[1])
			u.Post(tcell.NewEventResize(size[0], size[1]))
			u.Press(tcell.KeyPgDn, tcell.KeyUp, tcell.KeyPgUp)
			u.Until("the new size", func(p picture) bool { return len(p.rows) == size[1] })
		}
		u.Sees(step[1])
		u.Press(tcell.KeyEsc)
	}
	u.Sees("$ echo hello")
	u.Decided()
}

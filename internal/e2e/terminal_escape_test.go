//go:build unix

package e2e

import (
	"testing"

	model "agent/internal/model/modeltest"
)

func TestTwoEscsThatArriveTogetherRewindAndLoseNoKey(t *testing.T) {
	t.Parallel()
	term := newWorld(t, model.Says("Hello.")).StartTUI().Submit("hi").Sees("Hello.", "/help for keys")
	term.Type("\x1b\x1b").Sees("Rewind to before which prompt?").Press("Escape").Lacks("Rewind to")
	term.Type("\x1b\x1bdraft").Sees("› draft")
}

func TestAnEscBeforeAnArrowIsAlt(t *testing.T) {
	t.Parallel()
	term := newWorld(t, model.Hangs("Thinking")).StartTUI().Submit("hi").Sees("Thinking").Submit("more").Sees("1 queued")
	term.Type("\x1b\x1b[A").Sees("❯ next step  › more", "Working")
}

func TestEscBeforeTheFirstTokenLeavesTheNextRequestValid(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("").Says("Hello."))
	term := w.StartTUI().Submit("first")
	eventually(t, func() string {
		if len(w.model.Requests()) == 0 {
			return "the model has not been asked"
		}
		return ""
	})
	term.Press("Escape").Sees("Interrupted").Submit("second").Sees("› first", "Hello.")
}

func TestAnAltKeyThatLooksLikeTheStartOfAStringLeavesTheKeysWorking(t *testing.T) {
	t.Parallel()
	term := newWorld(t, model.Script{}).StartTUI()
	term.Press("M-_").Type("a").Press("M-]").Type("b").Press("M-X").Type("c").Press("M-^").Type("d").Sees("› abcd")
	term.Type("\x1b]11;rgb:0/0/0\x1b\\e").Sees("› abcde")
}

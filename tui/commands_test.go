package tui

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/project"
	"agent/internal/transcript"
	"agent/tui/status"
)

func TestTheMenuNarrowsCompletesAndRuns(t *testing.T) {
	u := startTUI(t)
	u.Type("/")
	u.Sees("❯ /help", "/model", "change the model", "Tab to complete")
	u.Type("comp")
	u.SeesNo("/model")
	u.Sees("❯ /compact", "/companion")
	u.Press(tcell.KeyDown, tcell.KeyEnter)
	u.Sees("Opened in your browser.")

	u.Type("/efrt")
	u.Press(tcell.KeyTab)
	u.HasDraft("/effort ")
	u.Submit("high")
	u.Sees("From here on: effort high", "test/script (high)")

	u.Submit("/quit now")
	u.Sees("/quit takes nothing after it")
	u.Press(tcell.KeyCtrlC)
	u.Type("/q")
	u.Sees("❯ /quit")
	u.Press(tcell.KeyEsc)
	u.SeesNo("❯ /quit")
	u.HasDraft("/q")
}

// withPrompts counts how often the prompt files are read.
func (u *user) withPrompts() *atomic.Int32 {
	u.must(os.MkdirAll(filepath.Join(u.workspace, ".agents/prompts"), 0o700))
	reads := new(atomic.Int32)
	u.promptFiles = func() ([]project.Command, []error) {
		reads.Add(1)
		return project.New(u.workspace, "").Commands()
	}
	return reads
}

func TestAPromptFileIsACommand(t *testing.T) {
	t.Parallel()
	u := prepare(t, says("Hello."), says("Reviewed."), says("Shipped."))
	reads := u.withPrompts()
	u.WriteFile(".agents/prompts/review.md", "---\ndescription: look for \x1b[2Jfaults\n---\nReview $1 for $2.")
	u.WriteFile(".agents/prompts/compact.md", "Not the built-in one.")
	u.WriteFile(".agents/prompts/empty.md", "")
	u.Start().Submit("hello")
	if u.Sees("Hello.", idleHint); reads.Load() != 0 {
		t.Error("the prompt files were read before a command was typed")
	}
	u.Type("/rev")
	u.Sees("❯ /review", "look for", "faults", "empty.md")
	u.Press(tcell.KeyTab)
	u.Submit(`main.go "data races"`)
	u.Sees("› Review main.go for data races.", "Reviewed.", idleHint)

	u.WriteFile(".agents/prompts/2-ship.md", "Ship $ARGUMENTS.")
	u.Paste("/2-ship it all")
	u.Press(tcell.KeyEnter)
	u.Sees("› Ship it all.", "Shipped.")

	u.Submit("/empty")
	u.Sees("/empty is not a command", "empty.md")
	u.Press(tcell.KeyCtrlC)
	u.Type("/compact")
	u.Sees("❯ /compact", "summarise")
	u.SeesNo("Not the built-in")
}

func TestAPromptFilesShellCommandAsksWithItsArguments(t *testing.T) {
	t.Parallel()
	u := prepare(t, says("Marked."))
	u.withPrompts()
	u.WriteFile(".agents/prompts/mark.md", "---\nallowed-tools: Bash\n---\nMade: !`touch $ARGUMENTS`")
	u.Start().Submit("/mark a;b")
	u.Allow("Run a command", "touch 'a;b'")
	u.Sees("Marked.", idleHint)
	_, err := os.Stat(filepath.Join(u.workspace, "a;b"))
	u.must(err)
}

func TestHelpScrollsThroughEveryCommand(t *testing.T) {
	t.Parallel()
	u := prepare(t)
	u.withPrompts()
	for i := range 30 {
		u.WriteFile(fmt.Sprintf(".agents/prompts/p%02d.md", i), "Do it.")
	}
	u.Start().Submit("/help")
	u.Sees("Ctrl+J", "More below")
	u.Press(tcell.KeyPgDn, tcell.KeyPgDn)
	u.Sees("/model [PROVIDER/MODEL]", "More below")
	u.Press(tcell.KeyPgDn, tcell.KeyPgDn, tcell.KeyPgDn)
	u.Sees("/p29")
	u.Press(tcell.KeyHome)
	u.Sees("Ctrl+J")
	u.Press(tcell.KeyEsc)
	u.Sees("Message the agent")
}

func TestTheModelChangesInMidSession(t *testing.T) {
	t.Parallel()
	u := prepare(t, says("One."), says("Two."), says("Three."))
	u.options.Models = func() []status.Model {
		return []status.Model{{Name: "test/large", Window: 1_000_000, InputPrice: 3, OutputPrice: 15}, {Name: "test/script"}, {Name: "test/small", Window: 32_000}}
	}
	u.Start().Submit("first")
	u.Sees("One.", idleHint)
	u.Submit("/model")
	u.Sees("❯ test/script (current)", "1M  $3.00 / $15.00", "32k")
	u.Submit("lrg")
	u.Sees("From here on: model test/large", idleHint)
	u.Submit("second")
	u.Sees("Two.", idleHint)

	u.Submit("/model")
	u.Submit("other/model")
	u.Sees("there is no such provider", "❯ other/model", "as typed")
	u.Press(tcell.KeyCtrlU)
	u.Submit("test/sl") // which test/small resembles
	u.Submit("third")
	u.Sees("Three.", idleHint)
	var used []string
	for _, reply := range recorded[transcript.Assistant](u) {
		used = append(used, reply.Model)
	}
	if want := []string{"test/script", "test/large", "test/sl"}; !slices.Equal(used, want) {
		t.Errorf("the replies are from %v, want %v", used, want)
	}
}

func TestAProfileIsChosenAndARefusedOneKeepsTheDraft(t *testing.T) {
	u := startTUI(t)
	u.Submit("/profile nobody")
	u.Sees(`there is no profile "nobody"`)
	u.HasDraft("/profile nobody")
	u.Press(tcell.KeyCtrlC)
	u.Submit("/profile")
	u.Sees("❯ build (current)", "reads only")
	u.Press(tcell.KeyUp, tcell.KeyEnter)
	u.Sees("reviewer · test/script")
	u.cancel()
	u.must(u.Ends())
	u.Start().Sees("reviewer · test/script")
}

func TestTheStatusLineCountsWhatARunUsed(t *testing.T) {
	t.Parallel()
	u := prepare(t, func(context.Context, func(transcript.Delta)) (model.Reply, error) {
		return model.Reply{
			Text: "Done.", Reasoning: []transcript.Reasoning{{Text: "**Weighing it**\n\nIt is 2**8."}},
			Usage: transcript.Usage{InputTokens: 49_000, OutputTokens: 1000},
		}, nil
	})
	u.agent.ContextWindow, u.agent.Price = 200_000, config.Price{Input: 10, Output: 30}
	u.Start().Submit("go")
	u.Sees("∴ Weighing it:", "It is 2**8.", "test/script · 25% ctx · 50k tok · $0.52")
}

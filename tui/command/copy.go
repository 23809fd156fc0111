package command

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"agent/internal/transcript"
	"agent/tui/markdown"
	"agent/tui/styled"
	"agent/tui/terminal"
)

// Copier runs /copy.
type Copier struct{ *Env }

func (c Copier) run(what string) error {
	if lastReply(c.Fold) == "" {
		c.Transcript.LoadEarlier()
	}
	reply := lastReply(c.Fold)
	switch {
	case what == "all":
		return c.Copy(c.Transcript.Text())
	case what != "" && what != "code":
		return errors.New("/copy takes code, all or nothing")
	case reply == "":
		return errors.New("there is no reply to copy yet")
	case what == "":
		return c.Copy(reply)
	}
	code, found := markdown.LastCode(reply)
	if !found {
		return errors.New("the last reply has no code block; /copy copies all of it")
	}
	return c.Copy(code)
}

func lastReply(fold *transcript.Fold) string {
	for _, e := range slices.Backward(fold.Entries) {
		if e.Kind == transcript.AssistantEntry && strings.TrimSpace(e.Text) != "" {
			return e.Text
		}
	}
	return ""
}

// Copy puts text on the clipboard. It spells control characters out and drops the
// last line feed, because either would act when the text is pasted into a shell.
func (c Copier) Copy(text string) error {
	text = strings.TrimRight(transcript.Printable(text), "\n")
	if text == "" {
		return errors.New("there is nothing to copy")
	}
	board, size := terminal.Clipboard{Environ: c.Environ}, english.Plural(strings.Count(text, "\n")+1, "line", "lines")
	sent := board.Send(c.Scope.Terminal, text)
	c.Scope.Async(func(ctx context.Context) func() {
		program, buffered := board.Pipe(ctx, text), board.Tmux(ctx, text)
		return func() {
			switch {
			case program != "":
				c.Notices.Info("Copied " + size + " with " + program + ".")
			case buffered:
				c.Notices.Info("Copied " + size + " to tmux's buffer, and to the clipboard if the terminal allows it.")
			case sent:
				c.Notices.Info("Sent " + size + " to the terminal's clipboard. If nothing pastes, F2 lets you select.")
			default:
				c.Notices.Say(styled.Yellow, "Not copied: the terminal cannot take this, and no clipboard program did. Try /export, or F2 to select.")
			}
		}
	})
	return nil
}

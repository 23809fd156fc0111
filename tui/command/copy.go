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

// copyReply runs /copy.
func (e *Env) copyReply(what string) error {
	if lastReply(e.Fold) == "" {
		e.Transcript.LoadEarlier()
	}
	reply := lastReply(e.Fold)
	switch {
	case what == "all":
		return e.Copy(e.Transcript.Text())
	case what != "" && what != "code":
		return errors.New("/copy takes code, all or nothing")
	case reply == "":
		return errors.New("there is no reply to copy yet")
	case what == "":
		return e.Copy(reply)
	}
	code, found := markdown.LastCode(reply)
	if !found {
		return errors.New("the last reply has no code block; /copy copies all of it")
	}
	return e.Copy(code)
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
func (e *Env) Copy(text string) error {
	text = strings.TrimRight(transcript.Printable(text), "\n")
	if text == "" {
		return errors.New("there is nothing to copy")
	}
	board, size := terminal.Clipboard{Environ: e.Environ}, english.Plural(strings.Count(text, "\n")+1, "line", "lines")
	sent := board.Send(e.Scope.Terminal, text)
	e.Scope.Async(func(ctx context.Context) func() {
		program, buffered := board.Pipe(ctx, text), board.Tmux(ctx, text)
		return func() {
			switch {
			case program != "":
				e.Notices.Info("Copied " + size + " with " + program + ".")
			case buffered:
				e.Notices.Info("Copied " + size + " to tmux's buffer, and to the clipboard if the terminal allows it.")
			case sent:
				e.Notices.Info("Sent " + size + " to the terminal's clipboard. If nothing pastes, F2 lets you select.")
			default:
				e.Notices.Say(styled.Yellow, "Not copied: the terminal cannot take this, and no clipboard program did. Try /export, or F2 to select.")
			}
		}
	})
	return nil
}

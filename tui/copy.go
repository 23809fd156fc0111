package tui

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"agent/internal/transcript"
	"agent/tui/markdown"
	"agent/tui/styled"
)

func (c *controller) copyCommand(what string) error {
	if what == "all" || lastReply(&c.fold) == "" {
		c.transcript.loadEarlier()
	}
	reply := lastReply(&c.fold)
	switch {
	case what == "all":
		return c.copy(wholeText(c.fold.Entries))
	case what != "" && what != "code":
		return errors.New("/copy takes code, all or nothing")
	case reply == "":
		return errors.New("there is no reply to copy yet")
	case what == "":
		return c.copy(reply)
	}
	code, found := markdown.LastCode(reply)
	if !found {
		return errors.New("the last reply has no code block; /copy copies all of it")
	}
	return c.copy(code)
}

func lastReply(fold *transcript.Fold) string {
	for _, e := range slices.Backward(fold.Entries) {
		if e.Kind == transcript.AssistantEntry && strings.TrimSpace(e.Text) != "" {
			return e.Text
		}
	}
	return ""
}

// entryText is what copying one entry gives.
func entryText(e *transcript.Entry) string {
	return cmp.Or(e.Text, e.Card.Diff, cardOutput(e.Card), e.Card.Subject, e.Reasoning)
}

// wholeText is the conversation, marked as on the screen.
func wholeText(entries []*transcript.Entry) string {
	var parts []string
	for _, e := range entries {
		text := e.Text
		switch {
		case e.Kind == transcript.UserEntry:
			text = "› " + text
		case e.Card.ByUser:
			text = cardOutput(e.Card)
		case e.Kind == transcript.ToolEntry:
			text = stateMark(e.Card.State).String() + toolName(e.Card.Tool) + " " + e.Card.Subject + "\n" + cmp.Or(e.Card.Diff, cardOutput(e.Card))
		}
		for _, file := range e.Files {
			text += "\n▪ " + file.Name
		}
		if text = strings.Trim(text, "\n"); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n\n")
}

// copy spells controls out, and drops the last line feed, since either would act when pasted into a shell.
func (c *controller) copy(text string) error {
	if text = strings.TrimRight(transcript.Printable(text), "\n"); text == "" {
		return errors.New("there is nothing to copy")
	}
	board, size := clipboard{c.options.Environ}, english.Plural(strings.Count(text, "\n")+1, "line", "lines")
	sent := board.send(c.term, text)
	c.spawn(func(ctx context.Context) {
		program, buffered := board.pipe(ctx, text), board.tmux(ctx, text)
		c.post(func() {
			switch {
			case program != "":
				c.notices.say(styled.Dim, "Copied "+size+" with "+program+".")
			case buffered:
				c.notices.say(styled.Dim, "Copied "+size+" to tmux's buffer, and to the clipboard if the terminal allows it.")
			case sent:
				c.notices.say(styled.Dim, "Sent "+size+" to the terminal's clipboard. If nothing pastes, F2 lets you select.")
			default:
				c.notices.say(styled.Yellow, "Not copied: the terminal cannot take this, and no clipboard program did. Try /export, or F2 to select.")
			}
		})
	})
	return nil
}

package tui

import (
	"agent/internal/session"
	"agent/tui/command"
	"agent/tui/composer"
	"agent/tui/loop"
	"agent/tui/notice"
	"agent/tui/prompt"
	"agent/tui/sheet"
	pane "agent/tui/transcript"
)

// components is the parts of the screen for one session. Its methods answer
// the questions that concern several parts.
type components struct {
	*app
	session session.Held
	scope   *loop.Scope
	feed    *feed

	transcript *pane.View
	composer   *composer.Composer
	prompts    *prompt.Panel
	sheets     *sheet.Stack
	notices    notice.Board
	commands   *command.Set

	// browsing is true while the user picks entries of the transcript.
	browsing bool
}

func (c *components) busy() bool { return c.feed.fold.Running || c.commands.Compaction.Running() }

// watching reports whether the session is a visitor's, which the user can only watch.
func (c *components) watching() bool { return c.session.Info().Connector != "" }

// inSheet reports whether a sheet has the focus. A sheet keeps the focus when a prompt
// arrives, until Tab moves to the prompt, and gets it back once the prompt has closed.
func (c *components) inSheet() bool { return c.sheets.Top() != nil && !c.prompts.Status().Attended }

// inMenu reports whether one of the composer's menus has the focus.
func (c *components) inMenu() bool {
	return c.composer.MenuOpen() && !c.browsing && !c.prompts.Status().Answering
}

func (c *components) browse(on bool) {
	c.browsing = on
	c.transcript.SetPicking(on)
}

// transcripts returns the session's transcript and those of the subagents that are open, the top one last.
func (c *components) transcripts() []*pane.View {
	views := []*pane.View{c.transcript}
	for _, source := range c.sheets.Sources() {
		if view, isTranscript := source.(*pane.View); isTranscript {
			views = append(views, view)
		}
	}
	return views
}

func (c *components) promptState() prompt.State {
	return prompt.State{
		HasDraft: c.composer.Text() != "", Browsing: c.browsing,
		SheetOpen: c.sheets.Top() != nil, MenuOpen: c.composer.MenuOpen() && !c.browsing,
	}
}

// updateComposer must be called before the composer gets input or is drawn.
func (c *components) updateComposer() {
	asking := c.prompts.Status()
	c.composer.State = composer.State{
		Busy: c.busy(), Compacting: c.commands.Compaction.Running(), Watching: c.watching(),
		Asking: asking.Open, PromptTakesUp: asking.Question || asking.Scrolled,
		Queue: c.feed.fold.Queue, Attached: c.feed.fold.Attached,
	}
}

// interrupt stops the run or the compaction. It asks the session even if
// the fold shows no run, because the fold may be a frame behind.
func (c *components) interrupt() {
	c.notices.Report(session.Do(c.scope.Context, c.session, session.Stop{}))
	c.commands.Compaction.Cancel()
}

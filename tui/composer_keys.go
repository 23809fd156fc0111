package tui

import (
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// composing is the controller's state for writing and sending.
type composing struct {
	menu     commandMenu
	mentions fileMenu
	recall   recall
	// pickedMessage is the ID of the queued message that has the keys, if one has.
	pickedMessage string
}

var composerTips = []tip{
	{"Enter, Tab", "while it works: steer at its next step, or queue for the end"},
	{"Alt+↑", "pick a queued message to edit, withdraw or switch"},
	{"↑, Ctrl+R", "recall or search earlier prompts; ↑ takes a queued one first"},
	{"@", "complete a path; an image or a PDF is attached"},
	{"!", "run a shell command, when first in the draft"},
	{"Ctrl+G", "edit the draft in $VISUAL or $EDITOR"},
	{"Ctrl+X", "unfold a large paste"},
	{"Ctrl+_", "undo; readline's other keys work too"},
	{"Backspace", "remove the last attached file, when the draft is empty"},
}

// setComposer fills in what a frame shows of the draft and the queue.
func (c *controller) setComposer(s *scenery, width int) {
	switch {
	case c.watching():
		c.composer.placeholder = "You can only watch a visitor's session · /new starts your own"
	case c.busy() && c.prompt() == nil:
		c.composer.placeholder = "Enter steers at its next step · Tab queues for the end"
	case c.busy():
		c.composer.placeholder = "Steer the agent at its next step"
	default:
		c.composer.placeholder = "Message the agent"
	}
	c.composer.shell = c.inShell()
	if c.inMenu() {
		s.menu = c.openList()
	}
	s.queue = c.queueRows(width)
	s.attached = attachmentRows(c.fold.Attached, c.composer.text == "" && c.composer.focused, width)
}

// composerHint, unless it is nil, takes the place of the status line's activity.
func (c *controller) composerHint() styled.Line {
	hint := func(text string) styled.Line { return styled.New(text, styled.Dim) }
	switch menu := c.inMenu(); {
	case menu && c.searchingHistory() && len(c.recall.matches.items) == 0:
		return hint("No earlier prompt matches · Esc to cancel")
	case menu && c.searchingHistory():
		return hint("↑/↓ · Enter to edit · Esc to cancel")
	case menu && c.pickedMessage != "":
		return hint("↑/↓ · Esc to go back to the draft")
	case menu && c.mentions.open:
		return hint(c.mentions.hint())
	case menu:
		return hint("↑/↓ · Tab to complete · Enter to run")
	case c.prompt() != nil || c.browsing || c.composer.text == "" || c.watching():
		return nil
	case c.inShell() && c.busy():
		return styled.New("Shell", styled.Yellow).Add(" · Enter runs it when the agent has finished", styled.Dim)
	case c.inShell():
		return styled.New("Shell", styled.Yellow).Add(" · Enter runs it, and the agent sees the output", styled.Dim)
	case c.fold.Running && c.compaction == nil:
		return hint("Enter steers · Tab queues")
	case len(c.composer.chips) > 0 && !c.busy():
		return hint("Ctrl+X to unfold")
	default:
		return nil
	}
}

func (c *controller) inShell() bool { return strings.HasPrefix(c.composer.text, "!") }

// openList is the list above the draft, if there is one.
func (c *controller) openList() *list {
	switch {
	case c.searchingHistory():
		return &c.recall.matches
	case c.mentions.open:
		return &c.mentions.list
	case len(c.menu.list.items) > 0:
		return &c.menu.list
	default:
		return nil
	}
}

// inMenu reports whether a list or the queue has the keys before the draft.
func (c *controller) inMenu() bool {
	return (c.openList() != nil || c.pickedMessage != "") && !c.browsing && !c.question.focused()
}

func (c *controller) menuKey(key *tcell.EventKey) (taken bool) {
	switch {
	case !c.inMenu():
	case c.searchingHistory():
		taken = c.historySearchKey(key)
	case c.pickedMessage != "":
		taken = c.queueKey(key)
	case c.mentions.open:
		taken = c.mentionKey(key)
	default:
		taken = c.commandKey(key)
	}
	if taken {
		if c.typed(key.When()); key.Key() == tcell.KeyEsc {
			c.arming.closed = key.When()
		}
	}
	return taken
}

// cancelsSearch keeps Ctrl+C and Ctrl+D from what is behind a search of the history.
func (c *controller) cancelsSearch(key *tcell.EventKey) bool {
	cancels := c.searchingHistory() && c.inMenu() && !c.inSheet() && (key.Key() == tcell.KeyCtrlC || key.Key() == tcell.KeyCtrlD)
	if cancels {
		c.closeMenus()
	}
	return cancels
}

func (c *controller) closeMenus() {
	c.menu, c.pickedMessage, c.composer.over = commandMenu{}, "", nil
	c.mentions.close()
}

func (c *controller) composerKey(key *tcell.EventKey) {
	k, before := key.Key(), c.composer.text
	switch {
	case k == tcell.KeyEsc:
		if c.busy() && key.When().Before(c.arming.closed.Add(repeatGap)) {
			c.arming.closed = key.When() // one Esc too many must not cost the run
			return
		}
		if !c.busy() {
			c.notices = notices{}
		}
		c.interrupt()
		return
	case k == tcell.KeyTab && c.question != nil:
		c.switchFocus(key.When())
		return
	case k == tcell.KeyTab && c.approval != nil:
		return // too soon after typing for the approval, and not to be taken for "queue this"
	}
	c.typed(key.When())
	switch {
	case isEnter(key):
		c.submit(c.session.Steer)
	case k == tcell.KeyTab && c.busy():
		c.submit(c.session.Say)
	case k == tcell.KeyUp && key.Modifiers() == tcell.ModAlt:
		c.pickQueued()
	case k == tcell.KeyUp && before == "" && c.takeBackLast():
	case vertical(key) != 0:
		c.moveOrRecall(vertical(key))
	case k == tcell.KeyCtrlR:
		c.searchHistory()
	case k == tcell.KeyCtrlG:
		c.editOutside()
	case k == tcell.KeyBackspace && before == "":
		c.detachLast(key.When())
	default:
		if k == tcell.KeyBackspace {
			c.arming.erased = key.When()
		}
		if k == tcell.KeyCtrlD {
			c.arming.deleted = key.When()
		}
		chips := len(c.composer.chips)
		if c.composer.edit(key); c.composer.text != before || len(c.composer.chips) != chips {
			c.edited()
		} else {
			c.mentions.close()
		}
	}
}

func (c *controller) saveDraft(w writing) { c.session.SaveDraft(w.text, w.folds()...) }

func (c *controller) setDraft(text string) {
	c.keepAside()
	c.recall = recall{}
	c.composer.set(text)
	c.saveDraft(c.composer.writing)
	c.closeMenus()
}

// edited follows a change that the user has made to the draft.
func (c *controller) edited() {
	c.keepAside()
	c.saveDraft(c.composer.writing)
	c.offerCommands()
	c.offerFiles()
}

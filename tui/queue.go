package tui

import (
	"fmt"
	"slices"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// queueShown is how many queued messages are listed: the newest, or those around the picked one.
const queueShown = 3

func (c *controller) queueRows(width int) []styled.Line {
	queue, picked := c.fold.Queue, c.pickedIndex()
	if len(queue) == 0 {
		return nil
	}
	title := styled.Join(gutter).Add(fmt.Sprintf("%d queued", len(queue)), styled.Cyan)
	if !c.busy() {
		title = title.Add(" · paused", styled.Yellow)
	}
	top := max(len(queue)-queueShown, 0)
	if picked >= 0 {
		top = max(min(top, picked-1), 0)
	}
	title = title.Add(c.queueHint(picked), styled.Dim)
	rows := []styled.Line{title.Clip(width)}
	for i, message := range queue[top:min(top+queueShown, len(queue))] {
		row, style := styled.Join(gutter), styled.Plain
		if top+i == picked {
			style = styled.Cyan.Bold(true)
			row = styled.New("❯ ", style)
		}
		if message.Steers {
			row = row.Add("next step  › ", styled.Dim)
		} else {
			row = row.Add("at the end › ", styled.Dim)
		}
		if from := origin(message.Source); from != "" {
			row = row.Add(from+": ", styled.Dim)
		}
		for _, file := range message.Files {
			row = row.Add("▪ "+exactLine(file.Name)+"  ", styled.Dim)
		}
		rows = append(rows, row.Add(inline(message.Text), style).Clip(width-1))
	}
	return rows
}

func (c *controller) queueHint(picked int) string {
	if picked < 0 {
		hint, empty := " · Alt+↑ to pick", c.composer.text == ""
		if _, found := lastFromTerminal(c.fold.Queue); found && empty && c.question == nil && (c.approval == nil || !c.approval.scrolled) {
			hint = " · ↑ to edit" + hint
		}
		if !c.busy() && empty {
			hint = " · Enter to resume" + hint
		}
		return hint
	}
	switch message := c.fold.Queue[picked]; {
	case message.Source != transcript.FromTerminal:
		return " · Delete withdraws"
	case message.Shell:
		return " · Enter edits · Delete withdraws"
	case message.Steers:
		return " · Enter edits · Delete withdraws · Tab makes it wait"
	default:
		return " · Enter edits · Delete withdraws · Tab makes it steer"
	}
}

func (c *controller) pickedIndex() int {
	return slices.IndexFunc(c.fold.Queue, func(message transcript.User) bool { return message.ID == c.pickedMessage })
}

func (c *controller) pickQueued() {
	if queue := c.fold.Queue; len(queue) > 0 {
		c.closeMenus()
		c.pickedMessage = queue[len(queue)-1].ID
	}
}

// queueKey works the picked message. Any other key goes back to the draft.
func (c *controller) queueKey(key *tcell.EventKey) bool {
	queue, at, k := c.fold.Queue, c.pickedIndex(), key.Key()
	erases := k == tcell.KeyDelete || k == tcell.KeyBackspace
	c.pickedMessage = ""
	switch {
	case k == tcell.KeyEsc:
	case vertical(key) == 0 && !isEnter(key) && !erases && k != tcell.KeyTab:
		return false
	case at < 0:
		c.notices.say(styled.Yellow, "That message has left the queue.")
	case vertical(key) != 0:
		if at = max(at+vertical(key), 0); at < len(queue) {
			c.pickedMessage = queue[at].ID
		}
	case isEnter(key):
		c.takeBack(queue[at].ID)
	case erases:
		if c.arming.erased = key.When(); c.notices.report(c.session.Withdraw(queue[at].ID)) {
			c.composer.killed = queue[at].Text
			c.notices.say(styled.Dim, "Withdrawn. Ctrl+Y puts its text in the draft.")
		}
	default:
		c.pickedMessage = queue[at].ID
		c.notices.report(c.session.Requeue(queue[at].ID, !queue[at].Steers))
	}
	return true
}

// takeBackLast reports whether this terminal has a message in the queue.
func (c *controller) takeBackLast() bool {
	message, found := lastFromTerminal(c.fold.Queue)
	if found {
		c.takeBack(message.ID)
	}
	return found
}

// takeBack sets the draft aside, until the message is sent again.
func (c *controller) takeBack(messageID string) {
	aside := c.composer.writing
	c.keepAside()
	c.remember(aside.text)
	text, err := c.session.TakeBack(messageID)
	if !c.notices.report(err) {
		return
	}
	c.setDraft(text)
	if c.recall = (recall{aside: aside, kept: true}); aside.text != "" {
		c.notices.say(styled.Dim, "Your draft comes back once this message is sent.")
	}
}

func lastFromTerminal(queue []transcript.User) (transcript.User, bool) {
	for _, message := range slices.Backward(queue) {
		if message.Source == transcript.FromTerminal {
			return message, true
		}
	}
	return transcript.User{}, false
}

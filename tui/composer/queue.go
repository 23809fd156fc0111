package composer

import (
	"fmt"
	"slices"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/view"
	"agent/tui/edit"
	"agent/tui/styled"
)

// queueShown is how many queued messages are listed: the newest, or those around the picked one.
const queueShown = 3

// QueueRows lists the messages that wait for the agent.
func (c *Composer) QueueRows(width int) []styled.Line {
	queue, picked := c.State.Queue, c.pickedIndex()
	if len(queue) == 0 {
		return nil
	}
	title := styled.Join(styled.Gutter).Add(fmt.Sprintf("%d queued", len(queue)), styled.Cyan)
	if !c.State.Busy {
		title = title.Add(" · paused", styled.Yellow)
	}
	top := max(len(queue)-queueShown, 0)
	if picked >= 0 {
		top = max(min(top, picked-1), 0)
	}
	title = title.Add(c.queueHint(picked), styled.Dim)
	rows := []styled.Line{title.Clip(width)}
	for i, message := range queue[top:min(top+queueShown, len(queue))] {
		row, style := styled.Join(styled.Gutter), styled.Plain
		if top+i == picked {
			style = styled.Cyan.Bold(true)
			row = styled.New("❯ ", style)
		}
		if message.Steers {
			row = row.Add("next step  › ", styled.Dim)
		} else {
			row = row.Add("at the end › ", styled.Dim)
		}
		if from := view.Origin(message.Source); from != "" {
			row = row.Add(from+": ", styled.Dim)
		}
		for _, file := range message.Files {
			row = row.Add("▪ "+styled.ExactLine(file.Name)+"  ", styled.Dim)
		}
		rows = append(rows, row.Add(styled.Inline(message.Text), style).Clip(width-1))
	}
	return rows
}

func (c *Composer) queueHint(picked int) string {
	if picked < 0 {
		hint, empty := " · Alt+↑ to pick", c.Text() == ""
		if empty && c.lastQueuedHere() != "" && !c.State.PromptTakesUp {
			hint = " · ↑ to edit" + hint
		}
		if !c.State.Busy && empty {
			hint = " · Enter to resume" + hint
		}
		return hint
	}
	switch message := c.State.Queue[picked]; {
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

func (c *Composer) pickedIndex() int {
	return slices.IndexFunc(c.State.Queue, func(message transcript.User) bool { return message.ID == c.picked })
}

func (c *Composer) pickQueued() {
	if queue := c.State.Queue; len(queue) > 0 {
		c.closeMenus()
		c.picked = queue[len(queue)-1].ID
	}
}

// queueKey acts on the picked message. A key that it has no use for unpicks the message and goes to the draft.
func (c *Composer) queueKey(key *tcell.EventKey) bool {
	queue, at, k := c.State.Queue, c.pickedIndex(), key.Key()
	erases := k == tcell.KeyDelete || k == tcell.KeyBackspace
	c.picked = ""
	switch {
	case k == tcell.KeyEsc:
	case edit.Vertical(key) == 0 && !edit.IsEnter(key) && !erases && k != tcell.KeyTab:
		return false
	case at < 0:
		c.notices.Say(styled.Yellow, "That message has left the queue.")
	case edit.Vertical(key) != 0:
		at = max(at+edit.Vertical(key), 0)
		if at < len(queue) {
			c.picked = queue[at].ID
		}
	case edit.IsEnter(key):
		c.takeBack(queue[at].ID)
	case erases:
		c.lastBackspace = key.When()
		if c.notices.Report(c.do(session.Withdraw{MessageID: queue[at].ID})) {
			c.draft.Killed = queue[at].Text
			c.notices.Say(styled.Dim, "Withdrawn. Ctrl+Y puts its text in the draft.")
		}
	default:
		c.picked = queue[at].ID
		c.notices.Report(c.do(session.Requeue{MessageID: queue[at].ID, Steers: !queue[at].Steers}))
	}
	return true
}

// takeBack moves a queued message into the composer. The draft is stashed until that message is sent again.
func (c *Composer) takeBack(messageID string) {
	stash := c.draft.Buffer
	c.rememberStash()
	c.remember(stash.Text())
	text, err := call(c, session.TakeBack{MessageID: messageID})
	if !c.notices.Report(err) {
		return
	}
	c.SetText(text)
	c.recall = recall{stash: stash, remembered: true}
	if stash.Text() != "" {
		c.notices.Say(styled.Dim, "Your draft comes back once this message is sent.")
	}
}

// lastQueuedHere returns the ID of the newest queued message that came from the terminal, or "".
func (c *Composer) lastQueuedHere() string {
	for _, message := range slices.Backward(c.State.Queue) {
		if message.Source == transcript.FromTerminal {
			return message.ID
		}
	}
	return ""
}

package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/gdamore/tcell/v2"

	"agent/internal/harness"
	"agent/internal/transcript"
	"agent/tui/styled"
)

// rewinder is the part of a Session that knows its past.
type rewinder interface {
	// Prompts are the User records that can be gone back to, oldest first.
	Prompts() ([]transcript.Event, error)
	// Revisions are the files that the tools have changed since a record, or for 0 at all.
	Revisions(from uint64) ([]harness.Revision, error)
	// Rewind returns the prompt's text.
	Rewind(harness.Rewinding) (string, error)
}

// rewindKey takes the second of two quick Escs that have nothing else to do. One
// that closes a sheet or interrupts a run is not the first of such a pair.
func (c *controller) rewindKey(key *tcell.EventKey) bool {
	now, first := key.When(), c.arming.escaped
	if c.arming.escaped = (time.Time{}); key.Key() != tcell.KeyEsc || c.busy() || c.prompt() != nil || c.pickedMessage != "" {
		return false
	}
	switch {
	case now.Before(c.arming.closed.Add(repeatGap)):
		c.arming.closed = now
	case now.Before(first.Add(repeatGap)):
		return c.notices.report(c.showRewind(""))
	default:
		c.arming.escaped = now
	}
	return false
}

func (c *controller) showRewind(string) error {
	if c.busy() {
		return errors.New("the agent is working: interrupt it with Esc before you rewind")
	}
	c.await("Reading the prompts", func(context.Context) (func(), error) {
		prompts, err := c.session.Prompts()
		slices.Reverse(prompts)
		var items []item
		for i, e := range prompts {
			items = append(items, item{id: strconv.Itoa(i), name: promptName(e), detail: styled.New(humanize.Time(e.Time), styled.Dim)})
		}
		p := fixedPicker("Rewind to before which prompt?", items)
		p.empty = "This session has no prompt to go back to."
		p.actions = []action{{tcell.KeyEnter, "Enter for a preview", func(id string) {
			later, _ := strconv.Atoi(id)
			c.previewRewind(prompts[later], later)
		}}}
		return func() { c.pick(p) }, err
	})
	return nil
}

func promptName(e transcript.Event) string {
	prompt := e.Body.(transcript.User)
	if strings.TrimSpace(prompt.Text) == "" && len(prompt.Files) > 0 {
		return "▪ " + inline(prompt.Files[0].Name)
	}
	return inline(strings.TrimSpace(prompt.Text))
}

// previewRewind shows what going back to before prompt takes away, and asks how much of it should go.
func (c *controller) previewRewind(prompt transcript.Event, later int) {
	c.await("Comparing the files", func(context.Context) (func(), error) {
		revisions, err := c.session.Revisions(prompt.Seq)
		way := func(name string, conversation, files bool) outcome {
			return outcome{name, func() {
				c.rewindAround(harness.Rewinding{To: prompt.Seq, Conversation: conversation, Files: files}, revisions)
			}}
		}
		outcomes := []outcome{way("Rewind the conversation", true, false)}
		if slices.ContainsFunc(revisions, func(r harness.Revision) bool { return r.Obstacle == "" }) {
			outcomes = []outcome{
				way("Rewind the conversation and the files", true, true),
				way("Rewind only the conversation", true, false),
				way("Restore only the files", false, true),
			}
		}
		return func() {
			c.confirm("Rewind to before “"+promptName(prompt)+"”", rewindPreview(later+1, revisions), outcomes...)
		}, err
	})
}

func rewindPreview(prompts int, revisions []harness.Revision) []*styled.Block {
	files := "the agent's tools have changed none since."
	if len(revisions) > 0 {
		files = fmt.Sprint(len(revisions), " changed since. Restoring does what is shown below.")
	}
	return slices.Concat(
		paragraph("Conversation: "+english.Plural(prompts, "prompt goes", "prompts go")+", and this one returns to the draft."),
		paragraph("Files: "+files),
		marked("  ", styled.Plain, "What shell commands did is not undone. Deliveries stay.", styled.Yellow),
		revisionBlocks(revisions, func(r harness.Revision) (diff, remark string) {
			switch {
			case r.Obstacle != "":
				return "", "cannot be restored: " + r.Obstacle
			case r.Created:
				return r.Undo, "will be deleted"
			default:
				return r.Undo, ""
			}
		}),
	)
}

// rewindAround stops at the files that cannot be restored, and goes on only if the user spares them.
func (c *controller) rewindAround(request harness.Rewinding, revisions []harness.Revision) {
	body := paragraph("Nothing has been rewound.")
	for _, r := range revisions {
		if request.Files && r.Obstacle != "" {
			request.Spare = append(request.Spare, r.Path)
			body = append(body, marked("! ", styled.Yellow, exactLine(r.Path)+" cannot be restored: "+r.Obstacle, styled.Yellow)...)
		}
	}
	if len(request.Spare) == 0 {
		c.rewind(request)
		return
	}
	c.confirm("The rewind has stopped", body,
		outcome{"Go on, and leave " + english.Plural(len(request.Spare), "file as it is", "files as they are"), func() { c.rewind(request) }})
}

func (c *controller) rewind(request harness.Rewinding) {
	c.await("Rewinding", func(context.Context) (func(), error) {
		text, err := c.session.Rewind(request)
		return func() {
			c.sheets = nil
			c.transcript.toEnd()
			if request.Conversation {
				c.setDraft(strings.Join(slices.DeleteFunc([]string{c.composer.text, text}, func(s string) bool { return s == "" }), "\n\n"))
			}
		}, err
	})
}

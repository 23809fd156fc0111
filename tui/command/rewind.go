package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/list"
	"agent/tui/sheet"
	"agent/tui/styled"
)

const undoHint = "/rewind can undo this."

// Rewinder runs /rewind and /diff.
type Rewinder struct {
	*Env
	compaction *Compaction
}

func (r Rewinder) checkIdle() error {
	if r.Fold.Running || r.compaction.Running() {
		return errors.New("the agent is working: interrupt it with Esc before you rewind")
	}
	return nil
}

// Start lets the user pick the prompt, or the earlier rewind, to go back to.
func (r Rewinder) Start() error {
	if err := r.checkIdle(); err != nil {
		return err
	}
	r.Scope.Await("Reading the prompts", func(context.Context) (func(), error) {
		prompts, promptsErr := call(r.Env, session.ReadPrompts{})
		rewinds, rewindsErr := call(r.Env, session.ReadRewinds{})
		return func() { r.pick(prompts, rewinds) }, cmp.Or(promptsErr, rewindsErr)
	})
	return nil
}

func (r Rewinder) pick(prompts []transcript.Event, rewinds session.PastRewinds) {
	const finishID = "finish"
	points := slices.Concat(prompts, rewinds.Records)
	slices.SortFunc(points, func(a, b transcript.Event) int { return cmp.Compare(b.Seq, a.Seq) })
	p := &sheet.Picker{Name: "Rewind to before which prompt?", Empty: "This session has no prompt to go back to."}
	if rewinds.Unfinished {
		p.Items = append(p.Items, list.Item{ID: finishID, Name: "Finish restoring the files"})
	}
	for i, e := range points {
		p.Items = append(p.Items, list.Item{ID: strconv.Itoa(i), Name: pointName(e), Detail: styled.New(humanize.Time(e.Time), styled.Dim)})
	}
	r.Sheets.Pick(p, "Enter for a preview", func(id string) {
		if id == finishID {
			r.previewFinish(rewinds.Records[len(rewinds.Records)-1].Body.(transcript.Rewind).To)
			return
		}
		i, _ := strconv.Atoi(id)
		staying := slices.IndexFunc(prompts, func(e transcript.Event) bool { return e.Seq >= points[i].Seq })
		going := 0
		if staying >= 0 {
			going = len(prompts) - staying
		}
		r.preview(points[i], going)
	})
}

// pointName names a prompt or a rewind.
func pointName(e transcript.Event) string {
	if rewind, ok := e.Body.(transcript.Rewind); ok {
		return "Undo: " + styled.Inline(rewind.Notice())
	}
	return promptName(e)
}

func promptName(e transcript.Event) string {
	prompt := e.Body.(transcript.User)
	if strings.TrimSpace(prompt.Text) == "" && len(prompt.Files) > 0 {
		return "▪ " + styled.Inline(prompt.Files[0].Name)
	}
	return styled.Inline(strings.TrimSpace(prompt.Text))
}

func hasObstacle(rev session.Revision) bool { return rev.Obstacle != "" }

func restoresAnything(restore session.Revisions) bool {
	return restore.Folders > 0 || slices.ContainsFunc(restore.Files, func(rev session.Revision) bool { return !hasObstacle(rev) })
}

// preview shows what going back to before a prompt or a rewind would undo, and asks what to rewind.
// going is the number of prompts that would leave the conversation.
func (r Rewinder) preview(point transcript.Event, going int) {
	await(r.Env, "Comparing the files", session.ReadRevisions{Scope: session.Scope{From: point.Seq}}, func(restore session.Revisions) {
		choice := func(name string, conversation, files bool) sheet.Choice {
			return r.choice(name, session.Rewind{To: point.Seq, Conversation: conversation, Files: files}, restore)
		}
		choices := []sheet.Choice{choice("Rewind the conversation", true, false)}
		switch {
		case going == 0:
			choices = []sheet.Choice{choice("Undo the rewind", true, true)}
		case restoresAnything(restore):
			choices = []sheet.Choice{
				choice("Rewind the conversation and the files", true, true),
				choice("Rewind only the conversation", true, false),
				choice("Restore only the files", false, true),
			}
		}
		title := pointName(point)
		if _, isPrompt := point.Body.(transcript.User); isPrompt {
			title = "Rewind to before “" + title + "”"
		}
		r.Sheets.Confirm(title, slices.Concat(
			styled.Paragraph("Conversation: "+conversationPreview(point, going)), styled.Paragraph("Deliveries stay."), filesPreview(restore),
		), choices...)
	})
}

// previewFinish offers to restore what a rewind to the record to has left unrestored.
func (r Rewinder) previewFinish(to uint64) {
	await(r.Env, "Comparing the files", session.ReadRevisions{Scope: session.Scope{From: to}}, func(restore session.Revisions) {
		var choices []sheet.Choice
		if restoresAnything(restore) {
			choices = append(choices, r.choice("Restore the files", session.Rewind{To: to, Files: true}, restore))
		}
		r.Sheets.Confirm("Finish restoring the files", filesPreview(restore), choices...)
	})
}

func conversationPreview(point transcript.Event, going int) string {
	prompts := english.Plural(going, "prompt goes", "prompts go")
	rewind, isRewind := point.Body.(transcript.Rewind)
	switch {
	case !isRewind:
		return prompts + ", and this one returns to the draft."
	case rewind.Conversation && going > 0:
		return prompts + ", and what the rewind took away comes back."
	case rewind.Conversation:
		return "what the rewind took away comes back."
	case going > 0:
		return prompts + "."
	}
	return "no prompt goes."
}

func filesPreview(restore session.Revisions) []*styled.Block {
	files := "there is none to restore."
	switch {
	case len(restore.Files) > 0:
		files = fmt.Sprint(len(restore.Files), " changed since. Restoring does this, and keeps your own edits.")
	case restore.Folders > 0:
		files = english.Plural(restore.Folders, "folder", "folders") + " changed since, and no file."
	}
	return append(styled.Paragraph("Files: "+files), restoreBlocks(restore)...)
}

// choice rewinds at once if every file can be restored, and otherwise asks whether to leave those files as they are.
func (r Rewinder) choice(name string, request session.Rewind, restore session.Revisions) sheet.Choice {
	body := styled.Paragraph("Nothing has been rewound.")
	for _, rev := range restore.Files {
		if request.Files && hasObstacle(rev) {
			request.Spare = append(request.Spare, rev.Path)
			body = append(body, styled.Marked("! ", styled.Yellow, styled.ExactLine(rev.Path)+" cannot be restored: "+styled.Inline(rev.Obstacle), styled.Yellow)...)
		}
	}
	return sheet.Choice{Name: name, Do: func() {
		if len(request.Spare) == 0 {
			r.rewind(request)
			return
		}
		r.Sheets.Confirm("The rewind has stopped", body,
			sheet.Choice{Name: "Go on, and leave " + english.Plural(len(request.Spare), "file as it is", "files as they are"), Do: func() { r.rewind(request) }})
	}}
}

func (r Rewinder) rewind(request session.Rewind) {
	await(r.Env, "Rewinding", request, func(text string) {
		r.Sheets.CloseAll()
		r.Transcript.ToEnd()
		r.Notices.Info(undoHint)
		if request.Conversation {
			r.Draft.SetText(strings.Join(slices.DeleteFunc([]string{r.Draft.Text(), text}, func(s string) bool { return s == "" }), "\n\n"))
		}
	})
}

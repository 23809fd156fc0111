package command

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/view"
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
	points := view.RewindPoints(prompts, rewinds.Records)
	p := &sheet.Picker{Name: "Rewind to before which prompt?", Empty: "This session has no prompt to go back to."}
	if rewinds.Unfinished {
		p.Items = append(p.Items, list.Item{ID: finishID, Name: view.FinishRestoring})
	}
	for i, point := range points {
		p.Items = append(p.Items, list.Item{ID: strconv.Itoa(i), Name: styled.Inline(point.Name()), Detail: styled.New(humanize.Time(point.Time), styled.Dim)})
	}
	r.Sheets.Pick(p, "Enter for a preview", func(id string) {
		if id == finishID {
			r.previewFinish(rewinds.Records[len(rewinds.Records)-1].Body.(transcript.Rewind).To)
			return
		}
		i, _ := strconv.Atoi(id)
		r.preview(points[i])
	})
}

func promptName(e transcript.Event) string {
	return styled.Inline(view.PromptName(e.Body.(transcript.User)))
}

func hasObstacle(rev session.Revision) bool { return rev.Obstacle != "" }

// preview shows what going back to before a prompt or a rewind would undo, and asks what to rewind.
func (r Rewinder) preview(point view.RewindPoint) {
	await(r.Env, "Comparing the files", session.ReadRevisions{Scope: session.Scope{From: point.Seq}}, func(restore session.Revisions) {
		title := styled.Inline(point.Name())
		if _, isPrompt := point.Body.(transcript.User); isPrompt {
			title = "Rewind to before “" + title + "”"
		}
		r.Sheets.Confirm(title, slices.Concat(
			styled.Paragraph("Conversation: "+point.ConversationEffect()), styled.Paragraph("Deliveries stay."), filesPreview(restore),
		), r.choices(point.Seq, point.Choices(restore), restore)...)
	})
}

// previewFinish offers to restore what a rewind to the record to has left unrestored.
func (r Rewinder) previewFinish(to uint64) {
	await(r.Env, "Comparing the files", session.ReadRevisions{Scope: session.Scope{From: to}}, func(restore session.Revisions) {
		r.Sheets.Confirm(view.FinishRestoring, filesPreview(restore), r.choices(to, view.FinishChoices(restore), restore)...)
	})
}

func filesPreview(restore session.Revisions) []*styled.Block {
	return append(styled.Paragraph("Files: "+view.FilesEffect(restore)), restoreBlocks(restore)...)
}

func (r Rewinder) choices(to uint64, offered []view.RewindChoice, restore session.Revisions) (choices []sheet.Choice) {
	for _, c := range offered {
		choices = append(choices, r.choice(c.Name, session.Rewind{To: to, Conversation: c.Conversation, Files: c.Files}, restore))
	}
	return choices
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

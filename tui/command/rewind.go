package command

import (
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

// Rewinder runs /rewind.
type Rewinder struct {
	*Env
	compaction *Compaction
}

// Start lets the user pick the prompt to go back to.
func (r Rewinder) Start() error {
	if r.Fold.Running || r.compaction.Running() {
		return errors.New("the agent is working: interrupt it with Esc before you rewind")
	}
	await(r.Env, "Reading the prompts", session.ReadPrompts{}, func(prompts []transcript.Event) {
		slices.Reverse(prompts)
		p := &sheet.Picker{Name: "Rewind to before which prompt?", Empty: "This session has no prompt to go back to."}
		for i, e := range prompts {
			p.Items = append(p.Items, list.Item{ID: strconv.Itoa(i), Name: promptName(e), Detail: styled.New(humanize.Time(e.Time), styled.Dim)})
		}
		r.Sheets.Pick(p, "Enter for a preview", func(id string) {
			laterPrompts, _ := strconv.Atoi(id)
			r.preview(prompts[laterPrompts], laterPrompts)
		})
	})
	return nil
}

func promptName(e transcript.Event) string {
	prompt := e.Body.(transcript.User)
	if strings.TrimSpace(prompt.Text) == "" && len(prompt.Files) > 0 {
		return "▪ " + styled.Inline(prompt.Files[0].Name)
	}
	return styled.Inline(strings.TrimSpace(prompt.Text))
}

// preview shows what going back to before prompt would undo, and asks what to rewind.
func (r Rewinder) preview(prompt transcript.Event, laterPrompts int) {
	await(r.Env, "Comparing the files", session.ReadRevisions{From: prompt.Seq}, func(revisions []session.Revision) {
		choice := func(name string, conversation, files bool) sheet.Choice {
			return sheet.Choice{Name: name, Do: func() {
				r.checkObstacles(session.Rewind{To: prompt.Seq, Conversation: conversation, Files: files}, revisions)
			}}
		}
		choices := []sheet.Choice{choice("Rewind the conversation", true, false)}
		if slices.ContainsFunc(revisions, func(rev session.Revision) bool { return rev.Obstacle == "" }) {
			choices = []sheet.Choice{
				choice("Rewind the conversation and the files", true, true),
				choice("Rewind only the conversation", true, false),
				choice("Restore only the files", false, true),
			}
		}
		r.Sheets.Confirm("Rewind to before “"+promptName(prompt)+"”", rewindPreview(laterPrompts+1, revisions), choices...)
	})
}

func rewindPreview(prompts int, revisions []session.Revision) []*styled.Block {
	files := "the agent's tools have changed none since."
	if len(revisions) > 0 {
		files = fmt.Sprint(len(revisions), " changed since. Restoring does what is shown below.")
	}
	return slices.Concat(
		styled.Paragraph("Conversation: "+english.Plural(prompts, "prompt goes", "prompts go")+", and this one returns to the draft."),
		styled.Paragraph("Files: "+files),
		styled.Marked("  ", styled.Plain, "What shell commands did is not undone. Deliveries stay.", styled.Yellow),
		revisionBlocks(revisions, func(rev session.Revision) (patch, remark string) {
			switch {
			case rev.Obstacle != "":
				return "", "cannot be restored: " + rev.Obstacle
			case rev.Created:
				return rev.Undo, "will be deleted"
			default:
				return rev.Undo, ""
			}
		}),
	)
}

// checkObstacles rewinds at once if every file can be restored, and otherwise asks whether to leave those files as they are.
func (r Rewinder) checkObstacles(request session.Rewind, revisions []session.Revision) {
	body := styled.Paragraph("Nothing has been rewound.")
	for _, rev := range revisions {
		if request.Files && rev.Obstacle != "" {
			request.Spare = append(request.Spare, rev.Path)
			body = append(body, styled.Marked("! ", styled.Yellow, styled.ExactLine(rev.Path)+" cannot be restored: "+rev.Obstacle, styled.Yellow)...)
		}
	}
	if len(request.Spare) == 0 {
		r.rewind(request)
		return
	}
	r.Sheets.Confirm("The rewind has stopped", body,
		sheet.Choice{Name: "Go on, and leave " + english.Plural(len(request.Spare), "file as it is", "files as they are"), Do: func() { r.rewind(request) }})
}

func (r Rewinder) rewind(request session.Rewind) {
	await(r.Env, "Rewinding", request, func(text string) {
		r.Sheets.CloseAll()
		r.Transcript.ToEnd()
		if request.Conversation {
			r.Draft.SetText(strings.Join(slices.DeleteFunc([]string{r.Draft.Text(), text}, func(s string) bool { return s == "" }), "\n\n"))
		}
	})
}

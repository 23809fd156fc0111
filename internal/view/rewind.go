package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"agent/internal/session"
	"agent/internal/transcript"
)

// RewindPoint is a prompt or an earlier rewind, to just before which a session can be rewound.
type RewindPoint struct {
	transcript.Event
	// Going is the number of prompts that would leave the conversation.
	Going int
}

// RewindPoints merges a session's User and Rewind records, the newest first.
func RewindPoints(prompts, rewinds []transcript.Event) []RewindPoint {
	events := slices.Concat(prompts, rewinds)
	slices.SortFunc(events, func(a, b transcript.Event) int { return cmp.Compare(b.Seq, a.Seq) })
	points, going := make([]RewindPoint, len(events)), 0
	for i, e := range events {
		if _, isPrompt := e.Body.(transcript.User); isPrompt {
			going++
		}
		points[i] = RewindPoint{e, going}
	}
	return points
}

// Name is what a list calls the point. It may have several lines.
func (p RewindPoint) Name() string {
	if rewind, ok := p.Body.(transcript.Rewind); ok {
		return "Undo: " + rewind.Notice()
	}
	return PromptName(p.Body.(transcript.User))
}

// PromptName is a prompt's text or, if it has none, the name of its first file.
func PromptName(prompt transcript.User) string {
	if strings.TrimSpace(prompt.Text) == "" && len(prompt.Files) > 0 {
		return "▪ " + prompt.Files[0].Name
	}
	return strings.TrimSpace(prompt.Text)
}

// ConversationEffect says what rewinding to the point does to the conversation.
func (p RewindPoint) ConversationEffect() string {
	prompts := english.Plural(p.Going, "prompt goes", "prompts go")
	rewind, isRewind := p.Body.(transcript.Rewind)
	switch {
	case !isRewind:
		return prompts + ", and this one returns to the draft."
	case rewind.Conversation && p.Going > 0:
		return prompts + ", and what the rewind took away comes back."
	case rewind.Conversation:
		return "what the rewind took away comes back."
	case p.Going > 0:
		return prompts + "."
	}
	return "no prompt goes."
}

// FilesEffect introduces the list of what a rewind would restore.
func FilesEffect(restore session.Revisions) string {
	switch {
	case len(restore.Files) > 0:
		return fmt.Sprint(len(restore.Files), " changed since. Restoring does this, and keeps your own edits.")
	case restore.Folders > 0:
		return english.Plural(restore.Folders, "folder", "folders") + " changed since, and no file."
	}
	return "there is none to restore."
}

// RewindChoice is one of the ways to rewind that a preview offers.
type RewindChoice struct {
	Name         string `json:"name"`
	Conversation bool   `json:"conversation"`
	Files        bool   `json:"files"`
}

// Choices returns the ways to rewind to the point, given what that would do to the files.
func (p RewindPoint) Choices(restore session.Revisions) []RewindChoice {
	switch {
	case p.Going == 0:
		return []RewindChoice{{"Undo the rewind", true, true}}
	case restoresAnything(restore):
		return []RewindChoice{
			{"Rewind the conversation and the files", true, true},
			{"Rewind only the conversation", true, false},
			{"Restore only the files", false, true},
		}
	}
	return []RewindChoice{{"Rewind the conversation", true, false}}
}

// FinishRestoring names the step that restores what an interrupted rewind has left.
const FinishRestoring = "Finish restoring the files"

// FinishChoices returns the way to take that step, unless no file can be restored.
func FinishChoices(restore session.Revisions) []RewindChoice {
	if !restoresAnything(restore) {
		return nil
	}
	return []RewindChoice{{"Restore the files", false, true}}
}

func restoresAnything(restore session.Revisions) bool {
	return restore.Folders > 0 || slices.ContainsFunc(restore.Files, func(file session.Revision) bool { return file.Obstacle == "" })
}

package harness

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"agent/internal/transcript"
)

// carriedShare is how much of the conversation's room, in percent, the skills may take after a compaction.
const carriedShare = 20

// carryOver returns the skills and the checklist that would be lost with the events old, and puts
// their text before verbatim. A summary cannot stand in for instructions.
func (r *run) carryOver(old, kept []transcript.Event, room int, verbatim string) (*transcript.Carried, string) {
	var carried transcript.Carried
	for _, e := range r.history.events {
		if last, ok := e.Body.(transcript.Compaction); ok && last.Carried != nil {
			carried = *last.Carried
		}
	}
	carried = withLoaded(carried, old)
	staying := withLoaded(transcript.Carried{}, kept)
	if len(carried.Skills) == 0 && carried.Checklist == "" {
		return nil, verbatim
	}
	var text string
	if carried.Checklist != "" && staying.Checklist == "" {
		text = "Your to-do list, as you last wrote it:\n\n" + carried.Checklist
	}
	space := min(room, r.compactionSize()) * carriedShare / 100 * bytesPerToken
	for _, skill := range slices.Backward(carried.Skills) { // The latest has the first claim on the space.
		if slices.ContainsFunc(staying.Skills, isSkill(skill.Name)) || strings.Contains(verbatim, skill.Text) {
			continue
		}
		const unread = "[There is no room for this part: load the skill again if you need it.]"
		instructions := unread
		if len(skill.Text) <= space || space >= minCutBytes {
			instructions = clipMiddle(skill.Text, space, unread)
		}
		space -= len(instructions)
		text = joinParagraphs(fmt.Sprintf("The skill %s was loaded earlier:\n\n%s", skill.Name, instructions), text)
	}
	return &carried, joinParagraphs(text, verbatim)
}

func isSkill(name string) func(transcript.LoadedSkill) bool {
	return func(skill transcript.LoadedSkill) bool { return skill.Name == name }
}

// withLoaded returns carried with the skills that events load, and with the last checklist among them.
func withLoaded(carried transcript.Carried, events []transcript.Event) transcript.Carried {
	load := func(name, text string) {
		carried.Skills = slices.DeleteFunc(slices.Clone(carried.Skills), isSkill(name)) // Readers share the record.
		carried.Skills = append(carried.Skills, transcript.LoadedSkill{Name: name, Text: text})
	}
	calls := map[transcript.Anchor]transcript.Call{}
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.User:
			if body.Slash != nil && body.Slash.Skill != "" {
				load(body.Slash.Skill, body.Text)
			}
		case transcript.Assistant:
			for position, call := range body.Calls {
				calls[transcript.Anchor{Seq: e.Seq, Position: position}] = call
			}
		case transcript.ToolResult:
			var arguments struct{ Name string }
			switch {
			case body.State != transcript.CallOK:
			case body.Tool == "todo":
				carried.Checklist = body.Text
			case body.Tool == "skill" && json.Unmarshal(calls[body.Anchor].Arguments, &arguments) == nil:
				load(arguments.Name, body.Text)
			}
		}
	}
	return carried
}

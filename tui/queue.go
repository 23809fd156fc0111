package tui

import (
	"fmt"
	"slices"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// queueShown is how many of the newest queued messages are listed.
const queueShown = 3

func queueRows(queue []transcript.User, paused bool, width int) []styled.Line {
	if len(queue) == 0 {
		return nil
	}
	title := styled.Join(gutter).Add(fmt.Sprintf("%d queued", len(queue)), styled.Cyan)
	if paused {
		title = title.Add(" · paused", styled.Yellow).Add(" · Enter to resume", styled.Dim)
	}
	if last, found := lastFromTerminal(queue); found && len(last.Files) == 0 {
		title = title.Add(" · ↑ to edit", styled.Dim)
	}
	rows := []styled.Line{title.Clip(width)}
	for _, message := range queue[max(len(queue)-queueShown, 0):] {
		row := styled.Join(gutter).Add("› ", styled.Dim)
		if from := origin(message.Source); from != "" {
			row = row.Add(from+": ", styled.Dim)
		}
		for _, file := range message.Files {
			row = row.Add("▪ "+exactLine(file.Name)+"  ", styled.Dim)
		}
		rows = append(rows, row.Add(inline(message.Text), styled.Plain).Clip(width-1))
	}
	return rows
}

func lastFromTerminal(queue []transcript.User) (transcript.User, bool) {
	for _, message := range slices.Backward(queue) {
		if message.Source == transcript.FromTerminal {
			return message, true
		}
	}
	return transcript.User{}, false
}

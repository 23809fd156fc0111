package tui

import (
	"fmt"
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// hunks is a unified diff without the two lines that name its file.
func hunks(diff string) string {
	if lines := strings.SplitN(diff, "\n", 3); len(lines) == 3 &&
		strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") {
		return lines[2]
	}
	return diff
}

func diffStyle(line string) tcell.Style {
	switch line[0] {
	case '+':
		return styled.Green
	case '-':
		return styled.Red
	case ' ':
		return styled.Plain
	default:
		return styled.Dim
	}
}

func changes(hunks string) (added, removed int) {
	return strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
}

func diffSummary(hunks string) styled.Line {
	added, removed := changes(hunks)
	return styled.New(fmt.Sprintf("+%d", added), styled.Green).Add(fmt.Sprintf(" -%d", removed), styled.Red)
}

// shortDiff shows the first lines that change, without their context.
func shortDiff(hunks string) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line {
		var rows []styled.Line
		added, removed := changes(hunks)
		for line := range strings.Lines(hunks) {
			if line[0] != '+' && line[0] != '-' {
				continue
			}
			if left := added + removed - len(rows); len(rows) == diffLines && left > 1 {
				rows = append(rows, styled.New("… "+count(left, "more line", "more lines"), styled.Dim.Italic(true)))
				break
			}
			rows = append(rows, styled.New(styled.Head(line, glimpse), diffStyle(line)).Clip(width-cardMargin.Width()))
		}
		return styled.Hang(cardMargin, cardMargin, rows)
	})
}

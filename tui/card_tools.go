package tui

import (
	"fmt"
	"slices"
	"strings"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// toolName shows mcp__SERVER__TOOL as SERVER/TOOL.
func toolName(tool string) string { return transcript.ToolName(tool, "/") }

// hasMedia reports whether an MCP server's result has files, which the companion shows.
func hasMedia(e *transcript.Entry) bool {
	return strings.HasPrefix(e.Card.Tool, transcript.MCPPrefix) && len(e.Files) > 0
}

func mediaBlocks(e *transcript.Entry) []*styled.Block {
	if !hasMedia(e) {
		return []*styled.Block{fileList(e.Files, cardMargin)}
	}
	return []*styled.Block{fileList(e.Files, cardMargin), oneRow(styled.Join(cardMargin).Add("Ctrl+O to view", styled.Magenta))}
}

// withoutFileNotes is the start of a result, less the lines that tell the model of its files.
func withoutFileNotes(output string) string {
	lines := strings.Split(styled.Head(output, glimpse), "\n")
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "[Attached: ") }), "\n")
}

// checklist lays out todo's result, which has a transcript.Todo on each line.
func checklist(output string) *styled.Block {
	return styled.NewBlock(func(width int) (rows []styled.Line) {
		for line := range strings.Lines(output) {
			mark, style := styled.New("○ ", styled.Dim), styled.Plain
			switch item := transcript.ParseTodo(line); item.Status {
			case transcript.TodoCompleted:
				line, mark, style = item.Text, styled.New("✓ ", styled.Green), styled.Dim
			case transcript.TodoInProgress:
				line, mark, style = item.Text, styled.New("▸ ", styled.Cyan), styled.Bold
			case transcript.TodoPending:
				line = item.Text
			default:
				mark, style = nil, styled.Dim
			}
			text := styled.New(inline(line), style).Wrap(width - cardMargin.Width() - gutter.Width())
			rows = append(rows, styled.Hang(styled.Join(cardMargin, mark), styled.Join(cardMargin, gutter), text)...)
		}
		return rows
	})
}

func checklistSummary(output string) string {
	counts := map[transcript.TodoStatus]int{}
	for line := range strings.Lines(output) {
		counts[transcript.ParseTodo(line).Status]++
	}
	done := counts[transcript.TodoCompleted]
	if all := done + counts[transcript.TodoPending] + counts[transcript.TodoInProgress]; all > 0 {
		return fmt.Sprintf("%d of %d done", done, all)
	}
	return ""
}

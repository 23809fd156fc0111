package tui

import (
	"regexp"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// painting matches the sequences that set a colour, move the cursor or erase.
var painting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[0-9;:?]*[ABCDEFGHJKhlm]|\(B)`)
})

// cardOutput is a call's output. A command's is as a terminal would have left
// it: without colour codes, and with a progress bar in its last state.
func cardOutput(card transcript.Card) string {
	output := card.Output
	if card.Tool != "shell" && card.Tool != "job" || !strings.ContainsAny(output, "\r\x1b") {
		return strings.TrimRight(output, "\r\n")
	}
	output = strings.NewReplacer("\x1b[G", "\r", "\x1b[0G", "\r", "\x1b[1G", "\r").Replace(output)
	lines := strings.Split(painting().ReplaceAllString(output, ""), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// ownCommandBlocks shows a command that the user ran. The entry above it has the
// command, so here is the output, and then how it ended.
func ownCommandBlocks(state transcript.State, output string, open bool) []*styled.Block {
	var blocks []*styled.Block
	if hidden := strings.Count(output, "\n") + 1 - ownLines; hidden > 1 && !open {
		output = strings.SplitAfterN(output, "\n", hidden+1)[hidden]
		blocks = append(blocks, oneRow(styled.Join(cardMargin, linesAbove(hidden))))
	}
	blocks = append(blocks, styled.Listing{Margin: cardMargin}.Blocks(output)...)
	if state == transcript.CallOK && output != "" {
		return blocks
	}
	return append(blocks, oneRow(styled.Join(gutter, stateMark(state)).Add(stateWord(state), styled.Dim)))
}

func linesAbove(n int) styled.Line {
	return styled.New("… "+english.Plural(n, "line", "lines")+" above", styled.Dim.Italic(true))
}

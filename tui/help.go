package tui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent/tui/styled"
)

type tip struct{ key, does string }

var mainKeys = []tip{
	{"Enter", "send"},
	{"Ctrl+J", "add a line"},
	{"Esc", "interrupt"},
	{"Ctrl+O", "view images, audio and video in the browser"},
}

var otherKeys = []tip{
	{"Ctrl+C", "clear the draft (Ctrl+Y undoes), or interrupt, or quit (twice)"},
	{"Ctrl+D", "quit, when the draft is empty"},
}

// tipRows lays tips out in two columns, within width.
func tipRows(tips []tip, width int) []styled.Line {
	column := 12
	for _, t := range tips {
		column = max(column, styled.New(t.key, styled.Plain).Width()+2)
	}
	column = min(column, width/2)
	var rows []styled.Line
	for _, t := range tips {
		key := styled.New(t.key, styled.Cyan).Clip(column - 1)
		does := styled.New(t.does, styled.Plain).Wrap(width - column)
		rows = append(rows, styled.Hang(styled.Join(key, styled.Spaces(column-key.Width())), styled.Spaces(column), does)...)
	}
	return rows
}

func (c *controller) showHelp() {
	var commands []tip
	for _, command := range c.commands.all() {
		commands = append(commands, tip{strings.TrimSpace("/" + inline(command.name) + " " + command.takes), inline(command.does)})
	}
	table := func(tips []tip) *styled.Block {
		return styled.NewBlock(func(width int) []styled.Line { return styled.Hang(gutter, gutter, tipRows(tips, width-gutter.Width())) })
	}
	c.view("Keys and commands", []*styled.Block{table(slices.Concat(mainKeys, composerTips, transcriptTips, otherKeys)), blankRow(), table(commands)})
}

// welcomeRows is what an empty session shows.
func welcomeRows(workspace string, demo bool) []styled.Line {
	invitation := "Say what you want built, fixed or explained."
	if demo {
		invitation = "A script plays the model; the tools are real. Send any message to start."
	}
	rows := []styled.Line{
		nil,
		styled.New("agent", styled.Magenta.Bold(true)).Add("  "+inline(abbreviated(workspace)), styled.Dim),
		styled.New(invitation, styled.Plain),
		nil,
	}
	return append(rows, tipRows(slices.Concat(mainKeys, []tip{{"/", "commands; /help has all keys too"}}), 80)...)
}

func abbreviated(path string) string {
	if home, err := os.UserHomeDir(); err == nil {
		if rest, under := strings.CutPrefix(path, home+string(filepath.Separator)); under {
			return filepath.Join("~", rest)
		}
	}
	return path
}

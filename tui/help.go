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
	{"Shift+Tab", "switch between asking, accepting edits and planning"},
	{"Ctrl+O", "view images, audio and video in the browser"},
}

var otherKeys = []tip{
	{"Ctrl+C", "clear the draft (Ctrl+Y undoes), or interrupt, or quit (twice)"},
	{"Esc Esc", "rewind, while the agent is idle"},
	{"Ctrl+D", "quit, when the draft is empty"},
	{"Ctrl+Z", "suspend; the shell's fg comes back"},
	{"Ctrl+L", "draw the screen again"},
}

var approvalTips = []tip{
	{"Ctrl+A", "allow once"},
	{"← → Enter", "allow for the session or always, or deny with a message"},
	{"Esc", "deny; pressed twice, interrupt the run as well"},
	{"Tab", "move from a draft or the transcript to the approval"},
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
	var page []*styled.Block
	for _, group := range []struct {
		name string
		tips []tip
	}{
		{"Keys", slices.Concat(mainKeys, otherKeys)}, {"Writing", composerTips},
		{"Reading", transcriptTips}, {"Approvals", approvalTips}, {"Commands", commands},
	} {
		var source strings.Builder
		source.WriteString(group.name)
		for _, t := range group.tips {
			source.WriteString("\n" + t.key + "\n" + t.does)
		}
		page = append(page, styled.NewBlock(func(width int) []styled.Line {
			rows := append([]styled.Line{styled.New(group.name, styled.Bold)}, tipRows(group.tips, width-gutter.Width())...)
			return styled.Hang(gutter, gutter, rows)
		}).Of(source.String()), blankRow())
	}
	c.view("Keys and commands", page[:len(page)-1])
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

package command

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent/tui/composer"
	"agent/tui/styled"
	pane "agent/tui/transcript"
)

var mainKeys = []styled.Tip{
	{Key: "Enter", Does: "send"},
	{Key: "Ctrl+J", Does: "add a line"},
	{Key: "Esc", Does: "interrupt"},
	{Key: "Shift+Tab", Does: "change the mode: ask, accept edits, plan, auto"},
	{Key: "Ctrl+O", Does: "view media and documents in the browser"},
}

var otherKeys = []styled.Tip{
	{Key: "Ctrl+C", Does: "clear the draft (Ctrl+Y undoes), or interrupt, or quit (twice)"},
	{Key: "Esc Esc", Does: "rewind, while the agent is idle"},
	{Key: "Ctrl+D", Does: "quit, when the draft is empty"},
	{Key: "Ctrl+Z", Does: "suspend; the shell's fg comes back"},
	{Key: "Ctrl+L", Does: "draw the screen again"},
}

var approvalTips = []styled.Tip{
	{Key: "Ctrl+A", Does: "allow once"},
	{Key: "Ctrl+E Enter", Does: "allow always; you can edit the rule before Enter"},
	{Key: "Ctrl+T Enter", Does: "switch to auto mode, and remember that for the workspace"},
	{Key: "← → Enter", Does: "allow for the session or always, or deny with a message"},
	{Key: "Esc", Does: "deny; pressed twice, interrupt the run as well"},
	{Key: "Tab", Does: "move from a draft or the transcript to the approval"},
}

// tipRows lays tips out in two columns, within width.
func tipRows(tips []styled.Tip, width int) []styled.Line {
	column := 12
	for _, t := range tips {
		column = max(column, styled.New(t.Key, styled.Plain).Width()+2)
	}
	column = min(column, width/2)
	var rows []styled.Line
	for _, t := range tips {
		key := styled.New(t.Key, styled.Cyan).Clip(column - 1)
		does := styled.New(t.Does, styled.Plain).Wrap(width - column)
		rows = append(rows, styled.Hang(styled.Join(key, styled.Spaces(column-key.Width())), styled.Spaces(column), does)...)
	}
	return rows
}

func (r *Registry) showHelp() {
	var commands []styled.Tip
	for _, c := range r.all() {
		commands = append(commands, styled.Tip{Key: strings.TrimSpace("/" + styled.Inline(c.name) + " " + c.arguments), Does: styled.Inline(c.description)})
	}
	var page []*styled.Block
	for _, group := range []struct {
		name string
		tips []styled.Tip
	}{
		{"Keys", slices.Concat(mainKeys, otherKeys)}, {"Writing", composer.Tips},
		{"Reading", pane.Tips}, {"Approvals", approvalTips}, {"Commands", commands},
	} {
		var source strings.Builder
		source.WriteString(group.name)
		for _, t := range group.tips {
			source.WriteString("\n" + t.Key + "\n" + t.Does)
		}
		page = append(page, styled.NewBlock(func(width int) []styled.Line {
			rows := append([]styled.Line{styled.New(group.name, styled.Bold)}, tipRows(group.tips, width-styled.Gutter.Width())...)
			return styled.Hang(styled.Gutter, styled.Gutter, rows)
		}).Of(source.String()), styled.BlankRow())
	}
	r.Sheets.View("Keys and commands", page[:len(page)-1])
}

// Welcome returns the rows that an empty session shows.
func Welcome(workspace string, demo bool) []styled.Line {
	invitation := "Say what you want built, fixed or explained."
	if demo {
		invitation = "A script plays the model; the tools are real. Send any message to start."
	}
	rows := []styled.Line{
		nil,
		styled.New("agent", styled.Magenta.Bold(true)).Add("  "+styled.Inline(abbreviateHome(workspace)), styled.Dim),
		styled.New(invitation, styled.Plain),
		nil,
	}
	return append(rows, tipRows(slices.Concat(mainKeys, []styled.Tip{{Key: "/", Does: "commands; /help has all keys too"}}), 80)...)
}

func abbreviateHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil {
		if rest, under := strings.CutPrefix(path, home+string(filepath.Separator)); under {
			return filepath.Join("~", rest)
		}
	}
	return path
}

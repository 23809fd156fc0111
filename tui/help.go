package tui

import (
	"os"
	"path/filepath"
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
	{"PgUp PgDn", "scroll; Ctrl+Home and Ctrl+End go all the way"},
	{"F6", "pick a card to open; or move between a question and the draft"},
	{"↑", "take the last queued message back"},
	{"Backspace", "remove the last attached file, when the draft is empty"},
	{"Ctrl+C", "clear the draft (Ctrl+Y undoes), or interrupt, or quit (twice)"},
	{"Ctrl+D", "quit, when the draft is empty"},
}

func tipRows(tips []tip) []styled.Line {
	var rows []styled.Line
	for _, t := range tips {
		key := styled.New(t.key, styled.Cyan)
		rows = append(rows, styled.Join(key, styled.Spaces(12-key.Width())).Add(t.does, styled.Plain))
	}
	return rows
}

func helpRows() []styled.Line {
	rows := append(tipRows(mainKeys), tipRows(otherKeys)...)
	for _, command := range commands() {
		rows = append(rows, tipRows([]tip{{"/" + command.name, command.does}})...)
	}
	return rows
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
	rows = append(rows, tipRows(mainKeys)...)
	return append(rows, tipRows([]tip{{"/help", "all keys and commands"}})...)
}

func abbreviated(path string) string {
	if home, err := os.UserHomeDir(); err == nil {
		if rest, under := strings.CutPrefix(path, home+string(filepath.Separator)); under {
			return filepath.Join("~", rest)
		}
	}
	return path
}

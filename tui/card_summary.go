package tui

import (
	"regexp"
	"strings"

	"github.com/dustin/go-humanize/english"

	"agent/internal/media"
	"agent/internal/transcript"
	"agent/tui/styled"
)

// summary is the outcome of a call in a few words, or nothing.
func summary(e *transcript.Entry, output string) styled.Line {
	card := e.Card
	switch {
	case card.Answer != "" && e.Source != transcript.FromTerminal:
		return styled.New("answered "+origin(e.Source), styled.Dim)
	case card.State == transcript.CallDenied && output != "":
		return styled.New(inline(output), styled.Yellow)
	case card.State == transcript.CallDenied, card.State == transcript.CallBlocked, card.State == transcript.CallInterrupted:
		return styled.New(string(card.State), styled.Yellow)
	case card.State != transcript.CallOK, hasMedia(e):
		return nil
	case card.Diff != "":
		return diffSummary(transcript.Hunks(card.Diff))
	case len(e.Files) > 0:
		return styled.New(inline(e.Files[0].MediaType), styled.Dim)
	case card.Task != "":
		return styled.New(inline(card.Progress), styled.Dim)
	case card.Tool == "todo":
		return styled.New(checklistSummary(output), styled.Dim)
	case card.Tool == "fetch":
		return styled.New(media.Size(int64(len(output))), styled.Dim)
	default:
		return styled.New(found(card.Tool, output), styled.Dim)
	}
}

// findings says what each tool that reads has found on the lines of its output.
var findings = map[string]struct{ one, many, none string }{
	"read": {"line", "lines", "(empty file)"},
	"grep": {"match", "matches", "No matches."},
	"glob": {"file", "files", "No files match."},
}

// statedCount is the remark with which grep ends when its lines are not all matches.
var statedCount = regexp.MustCompile(`^\[Found ([\d,]+ \w+)\..*\]$`)

// found counts a tool's findings. A line in brackets is the tool's own remark.
func found(tool, output string) string {
	words, counts := findings[tool]
	if !counts {
		return ""
	}
	lastLine := output[strings.LastIndex(output, "\n")+1:]
	if stated := statedCount.FindStringSubmatch(lastLine); stated != nil {
		return stated[1]
	}
	n := 0
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		remark := strings.HasPrefix(line, "[") && strings.HasSuffix(line, ".]")
		if line != "" && !remark && !strings.HasPrefix(line, words.none) {
			n++
		}
	}
	return english.Plural(n, words.one, words.many)
}

// Package plaintext prints transcripts and lists of sessions as plain text, for `agent sessions`.
// What an entry says is decided by package view.
package plaintext

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/view"
)

// Transcript prints a session. With all, it includes what compactions and rewinds have
// hidden, and each subagent's transcript follows the call that started it.
func Transcript(w io.Writer, info session.Info, events []transcript.Event, all bool) error {
	out, fold := bufio.NewWriter(w), view.Fold(events, all)
	fmt.Fprintf(out, "%s  %s\n", info.ID, Label(info))
	writeEntries(out, fold, fold.Entries, all)
	if reply, _ := fold.Reply(); reply != "" {
		writeBlock(out, "Agent (still writing)", reply, nil)
	}
	for _, queued := range fold.Queue {
		writeBlock(out, "Queued", queued.Text, queued.Files)
	}
	return out.Flush()
}

func writeEntries(out io.Writer, fold *transcript.Fold, entries []*transcript.Entry, subagents bool) {
	for _, entry := range entries {
		heading, text := view.Plain(entry)
		writeBlock(out, heading, text, entry.Files)
		if sub := fold.Subagent(entry.Card.Task); subagents && sub != nil {
			var inner strings.Builder
			writeEntries(&inner, fold, sub.Fold.Entries, subagents)
			for line := range strings.Lines(strings.TrimPrefix(inner.String(), "\n")) {
				fmt.Fprintln(out, strings.TrimRight("  │ "+line, " \n"))
			}
		}
	}
}

// writeBlock indents the text, so that no line of it can pass for a heading.
func writeBlock(out io.Writer, heading, text string, files []transcript.File) {
	fmt.Fprintf(out, "\n%s\n", transcript.Line(heading))
	for line := range strings.Lines(transcript.Printable(strings.Trim(text, "\n"))) {
		fmt.Fprintf(out, "  %s\n", strings.TrimSuffix(line, "\n"))
	}
	for _, file := range files {
		fmt.Fprintf(out, "  %s\n", view.File(file))
	}
}

// Sessions prints a table with one row for each session.
func Sessions(out io.Writer, infos []session.Info) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tUSED\tSIZE\tTITLE")
	for _, info := range infos {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", info.ID, humanize.Time(info.Used), media.Size(info.Size), Label(info))
	}
	return table.Flush()
}

// Label is a session's printable title, with whose it is and whether it is open or unreadable.
func Label(info session.Info) string {
	label := cmp.Or(info.Title, "(untitled)")
	if info.Worktree != "" {
		label = fmt.Sprintf("[worktree %s] %s", info.Worktree, label)
	}
	if info.Connector != "" {
		label = fmt.Sprintf("[%s %s] %s", info.Connector, info.Conversation, label)
	}
	if problem := cmp.Or(info.Damage, info.Newer); problem != "" {
		label += ": " + problem
	} else if info.Owner != "" {
		label += " (open)"
	}
	return transcript.Line(label)
}

// subagent is a subagent's transcript. Its ID is the task in the card of the call that started it.
type subagent struct {
	ID      string              `json:"id"`
	Name    string              `json:"name"`
	State   transcript.State    `json:"state"`
	Entries []*transcript.Entry `json:"entries"`
}

// TranscriptJSON is Transcript for scripts. It prints one object, which has every event too.
func TranscriptJSON(out io.Writer, info session.Info, events []transcript.Event, all bool) error {
	fold, subagents := view.Fold(events, all), []subagent{}
	for _, sub := range fold.Subagents {
		subagents = append(subagents, subagent{sub.ID, sub.Name, sub.State, view.Upgraded(sub.Fold.Entries)})
	}
	return json.NewEncoder(out).Encode(struct {
		session.Info
		Entries   []*transcript.Entry `json:"entries"`
		Subagents []subagent          `json:"subagents"`
		Queue     []transcript.User   `json:"queue"`
		Events    []transcript.Event  `json:"events"`
	}{info, view.Upgraded(fold.Entries), subagents, fold.Queue, append([]transcript.Event{}, events...)})
}

package cmd

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"agent/internal/transcript"
	"agent/store"
)

func newSessionsShow(g *globals) *cobra.Command {
	var all, asJSON bool
	c := g.command("show ID", "Print a session's transcript", func(ctx context.Context, a *app, args []string) error {
		events, err := a.host.Backlog(ctx, args[0])
		if err != nil {
			return err
		}
		info, err := a.host.Info(args[0])
		if err != nil {
			return err
		}
		fold := foldEvents(events, all)
		if asJSON {
			return json.NewEncoder(g.stdout).Encode(struct {
				store.Listing
				Entries   []*transcript.Entry `json:"entries"`
				Subagents []shownSubagent     `json:"subagents"`
				Queue     []transcript.User   `json:"queue"`
				Events    []transcript.Event  `json:"events"`
			}{info.Listing(), fold.Entries, subagentsOf(fold), fold.Queue, append([]transcript.Event{}, events...)})
		}
		out := bufio.NewWriter(g.stdout)
		fmt.Fprintf(out, "%s  %s\n", info.ID, transcript.Line(label(info.Listing())))
		writeEntries(out, fold.Entries, func(id string) *transcript.Subagent {
			if !all {
				return nil
			}
			return fold.Subagent(id)
		})
		if reply, _ := fold.Reply(); reply != "" {
			writeBlock(out, "Agent (still writing)", reply, nil)
		}
		for _, queued := range fold.Queue {
			writeBlock(out, "Queued", queued.Text, queued.Files)
		}
		return out.Flush()
	})
	c.Flags().BoolVar(&all, "all", false, "show subagents' transcripts and what compaction has summarised too, each in its place")
	c.Flags().BoolVar(&asJSON, "json", false, "print the entries, the subagents, the queue and every event as JSON")
	return c
}

// foldEvents with all leaves compactions and rewinds undone, so that what they hide stays in its place.
func foldEvents(events []transcript.Event, all bool) *transcript.Fold {
	fold := &transcript.Fold{Entries: []*transcript.Entry{}, Queue: []transcript.User{}}
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.Compaction:
			if all {
				continue
			}
		case transcript.Result:
			if e.Seq == 0 { // the run's end could not be stored, and would hide the partial reply
				continue
			}
		case transcript.Rewind:
			if all {
				e.Body = transcript.Notice{Text: body.Notice()}
			}
		}
		fold.Apply(e)
	}
	return fold
}

// shownSubagent has the ID that its card gives as its task.
type shownSubagent struct {
	ID      string              `json:"id"`
	Name    string              `json:"name"`
	State   transcript.State    `json:"state"`
	Entries []*transcript.Entry `json:"entries"`
}

func subagentsOf(fold *transcript.Fold) []shownSubagent {
	shown := []shownSubagent{}
	for _, sub := range fold.Subagents {
		shown = append(shown, shownSubagent{sub.ID, sub.Name, sub.State, sub.Fold.Entries})
	}
	return shown
}

// writeEntries puts each transcript that subagent finds under its card, behind a bar.
func writeEntries(out io.Writer, entries []*transcript.Entry, subagent func(id string) *transcript.Subagent) {
	for _, entry := range entries {
		writeEntry(out, entry)
		if sub := subagent(entry.Card.Task); sub != nil {
			var inner strings.Builder
			writeEntries(&inner, sub.Fold.Entries, subagent)
			for line := range strings.Lines(strings.TrimPrefix(inner.String(), "\n")) {
				fmt.Fprintln(out, strings.TrimRight("  │ "+line, " \n"))
			}
		}
	}
}

func writeEntry(out io.Writer, entry *transcript.Entry) {
	heading, text := "", entry.Text
	switch card := entry.Card; entry.Kind {
	case transcript.UserEntry:
		if heading = "You"; entry.Source == "" {
			heading = "Prompt" // of a subagent
		} else if entry.Source == transcript.FromVisitor {
			heading = "Message"
		}
	case transcript.AssistantEntry:
		heading = "Agent"
	case transcript.ToolEntry:
		heading, text = fmt.Sprintf("Tool %s (%s)", card.Tool, card.State), card.Subject
		if card.Progress != "" {
			text += "\n" + card.Progress
		}
		if card.Answer != "" {
			text += "\nAnswer: " + card.Answer
		} else if card.State != transcript.CallOK || card.Tool == "todo" {
			text += "\n" + card.Output
		}
	case transcript.DeliveryEntry:
		heading = "Delivery " + entry.DeliveryID + " to " + entry.Channel + ifSet(entry.Destination, " "+entry.Destination)
	case transcript.HeadingEntry, transcript.NoticeEntry:
		heading, text = entry.Text, ""
	case transcript.ErrorEntry:
		heading = "Error"
	case transcript.SummaryEntry:
		heading = "Summary of the earlier conversation (--all shows that)"
	}
	if entry.Source != "" && entry.Source != transcript.FromTerminal {
		heading += " (from a " + string(entry.Source) + ")"
	}
	if entry.Interrupted {
		heading += " (interrupted)"
	}
	writeBlock(out, heading, text, entry.Files)
}

// writeBlock indents the text, so that it cannot pass for a heading.
func writeBlock(out io.Writer, heading, text string, files []transcript.File) {
	fmt.Fprintf(out, "\n%s\n", transcript.Line(heading))
	for line := range strings.Lines(transcript.Printable(strings.Trim(text, "\n"))) {
		fmt.Fprintf(out, "  %s\n", strings.TrimSuffix(line, "\n"))
	}
	for _, file := range files {
		fmt.Fprintf(out, "  %s\n", describeFile(file))
	}
}

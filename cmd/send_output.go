package cmd

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"agent/internal/media"
	"agent/internal/transcript"
)

// printer is `agent send`'s view of the event stream.
//
// On a terminal every reply streams to stdout. Into a pipe or a file, stdout gets
// the last reply alone, and the remarks before it are progress like the rest.
type printer struct {
	*globals
	json, streams bool

	fold transcript.Fold
	// midLine means that stdout's last line is unfinished.
	midLine bool
	err     error
}

func newPrinter(g *globals, asJSON bool) *printer {
	return &printer{globals: g, json: asJSON, streams: !asJSON && isTerminal(g.stdout)}
}

// event prints e, and reports whether stdout has ever failed.
func (p *printer) event(e transcript.Event) error {
	// A reader that lags gets a reply's record before its last deltas. Make them
	// up, so that the deltas always add up to the reply.
	if reply, ok := e.Body.(transcript.Assistant); ok && e.Actor == "" {
		sofar, _ := p.fold.Reply()
		if rest, continues := strings.CutPrefix(reply.Text, sofar); rest != "" {
			_ = p.event(transcript.Event{Body: transcript.Delta{Reset: !continues || sofar == "", Text: rest}})
		}
	}
	change := p.fold.Apply(e)
	if p.json {
		p.encode(e)
		return p.err
	}
	if e.Actor != "" {
		p.subagent(e, change)
		return p.err
	}

	switch body := e.Body.(type) {
	case transcript.Queued:
		p.progress("queued behind the session's current work")
	case transcript.Delta:
		if body.Reset {
			p.endLine()
		}
		if p.streams {
			p.write(body.Text)
		}
	case transcript.Assistant:
		if p.endLine(); !p.streams && len(body.Calls) > 0 && strings.TrimSpace(body.Text) != "" {
			fmt.Fprintln(p.stderr, transcript.Printable(strings.TrimSpace(body.Text)))
		}
	default:
		for _, entry := range change.Entries {
			p.entry(entry)
		}
	}
	return p.err
}

// subagent reports the calls that a subagent starts, and those that it may not.
func (p *printer) subagent(e transcript.Event, change transcript.Change) {
	switch body := e.Body.(type) {
	case transcript.ToolStart:
		for _, entry := range change.Entries {
			p.progress("  %s: %s", p.fold.Subagent(e.Actor).Name, entry.Card.Progress)
		}
	case transcript.ToolResult:
		if body.State == transcript.CallBlocked || body.State == transcript.CallDenied {
			p.progress("  %s: ✗ %s: %.400s", p.fold.Subagent(e.Actor).Name, body.Tool, body.Text)
		}
	}
}

func (p *printer) entry(entry *transcript.Entry) {
	switch card := entry.Card; {
	case entry.Kind == transcript.NoticeEntry:
		p.progress("%s", entry.Text)
	case entry.Kind == transcript.DeliveryEntry:
		p.progress("delivered %s to %s", entry.DeliveryID, entry.Channel+ifSet(entry.Destination, " "+entry.Destination))
		for _, file := range entry.Files {
			p.progress("  %s", describeFile(file))
		}
	case card.Tool == "ask_user" && card.State == transcript.CallRunning:
		if card.Answer != "" && entry.Source != transcript.FromTerminal {
			p.progress("answered from a %s: %.400s", entry.Source, card.Answer)
		}
	case card.State == transcript.CallRunning:
		p.progress("→ %s %.200s", card.Tool, card.Subject)
	case entry.Kind == transcript.ToolEntry && card.State != transcript.CallWaiting && card.State != transcript.CallOK:
		lastLine := card.Output[strings.LastIndexByte(card.Output, '\n')+1:]
		p.progress("✗ %s %.80s: %.400s", card.Tool, card.Subject, lastLine)
	}
}

func describeFile(file transcript.File) string {
	return fmt.Sprintf("%s (%s, %s)", transcript.Line(file.Name), file.MediaType, media.Size(file.Size))
}

// preview shows all that an approval is about.
func (p *printer) preview(approval transcript.Approval) {
	p.endLine()
	p.note("%s", approval.Title)
	for _, part := range []string{transcript.Exact(approval.Command), transcript.Printable(approval.Diff), transcript.Printable(approval.Text)} {
		for line := range strings.Lines(part) {
			fmt.Fprintln(p.stderr, "  │", strings.TrimSuffix(line, "\n"))
		}
	}
	for _, file := range approval.Files {
		p.note("  │ %s", describeFile(file))
	}
	if len(approval.Grants) > 0 {
		p.note("The rule, for this session or to save: %s", strings.Join(approval.Grants, ", "))
	}
}

func (p *printer) finish(result transcript.Result) error {
	switch {
	case p.json:
		p.encode(transcript.Event{Body: result})
	case !p.streams:
		p.write(result.Text)
	}
	p.endLine()
	return p.err
}

func (p *printer) progress(format string, args ...any) {
	if !p.json {
		p.endLine()
		p.note(format, args...)
	}
}

func (p *printer) encode(e transcript.Event) {
	if p.err == nil {
		p.err = json.NewEncoder(p.stdout).Encode(e)
	}
}

func (p *printer) write(text string) {
	if p.err == nil && text != "" {
		_, p.err = io.WriteString(p.stdout, transcript.Printable(text))
		p.midLine = !strings.HasSuffix(text, "\n")
	}
}

func (p *printer) endLine() {
	if p.midLine {
		p.write("\n")
	}
}

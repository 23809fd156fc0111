package headless

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"agent/internal/console"
	"agent/internal/transcript"
	"agent/internal/view"
)

// Printer prints a run's events, as JSON or as text.
//
// As text, every reply streams to stdout if that is a terminal. A pipe or a file gets
// the last reply alone, and the earlier replies go to stderr with the progress lines.
type Printer struct {
	console.Console
	json, streams bool
	// outputOnly means that, as text, stdout gets the result's Output and no reply.
	outputOnly bool

	fold transcript.Fold
	// midLine means that stdout's last line is unfinished.
	midLine bool
	// err is the first error in writing to stdout.
	err error
}

// NewPrinter returns a printer for one run.
func NewPrinter(c console.Console, asJSON bool) *Printer {
	return &Printer{Console: c, json: asJSON, streams: !asJSON && console.IsTerminal(c.Out)}
}

// PrintOutputOnly keeps replies off stdout, which gets the result's Output or nothing. It does not affect JSON.
func (p *Printer) PrintOutputOnly() { p.outputOnly, p.streams = true, false }

// Event prints e. It returns an error if any write to stdout has failed so far.
func (p *Printer) Event(e transcript.Event) error {
	// A reader that lags gets a reply's record instead of its last deltas. The missing
	// text is printed as one more delta, so that the deltas always add up to the reply.
	if reply, ok := e.Body.(transcript.Assistant); ok && e.Actor == "" {
		sofar, _ := p.fold.Reply()
		if rest, continues := strings.CutPrefix(reply.Text, sofar); rest != "" {
			_ = p.Event(transcript.Event{Body: transcript.Delta{Reset: !continues || sofar == "", Text: rest}})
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
		p.Progress("queued behind the session's current work")
	case transcript.Delta:
		if body.Reset {
			p.endLine()
		}
		if p.streams {
			p.write(body.Text)
		}
	case transcript.Assistant:
		p.endLine()
		if !p.streams && len(body.Calls) > 0 && strings.TrimSpace(body.Text) != "" {
			fmt.Fprintln(p.Err, transcript.Printable(strings.TrimSpace(body.Text)))
		}
	default:
		for _, entry := range change.Entries {
			for _, line := range view.Progress(entry) {
				p.Progress("%s", line)
			}
		}
	}
	return p.err
}

// subagent reports the calls that a subagent starts, and those that it is refused.
func (p *Printer) subagent(e transcript.Event, change transcript.Change) {
	switch body := e.Body.(type) {
	case transcript.ToolStart:
		for _, entry := range change.Entries {
			p.Progress("  %s: %s", p.fold.Subagent(e.Actor).Name, entry.Card.Progress)
		}
	case transcript.ToolResult:
		if body.State == transcript.CallBlocked || body.State == transcript.CallDenied {
			p.Progress("  %s: ✗ %s: %.400s", p.fold.Subagent(e.Actor).Name, body.Tool, body.Text)
		}
	}
}

// Finish prints the result, which is the last of the output.
func (p *Printer) Finish(result transcript.Result) error {
	if result.MessageID == "" { // The turn never started.
		result.ChangedFiles = []string{}
	}
	switch {
	case p.json:
		p.encode(transcript.Event{Body: result})
	case p.outputOnly:
		p.write(printableJSON(result.Output))
	case !p.streams:
		p.write(result.Text)
	}
	p.endLine()
	if line := result.Summary(); line != "" {
		p.Progress("%s", line)
	}
	return p.err
}

// Progress writes a line to stderr, unless the output is JSON.
func (p *Printer) Progress(format string, args ...any) {
	if !p.json {
		p.endLine()
		p.Note(format, args...)
	}
}

func (p *Printer) encode(e transcript.Event) {
	if p.err == nil {
		p.err = json.NewEncoder(p.Out).Encode(e)
	}
}

func (p *Printer) write(text string) {
	if p.err == nil && text != "" {
		_, p.err = io.WriteString(p.Out, transcript.Printable(text))
		p.midLine = !strings.HasSuffix(text, "\n")
	}
}

// printableJSON escapes the characters that transcript.Printable would replace, so that the value stays the same.
// The JSON must be compact, since then such characters occur only in its strings.
func printableJSON(data []byte) string {
	var out strings.Builder
	for _, r := range string(data) {
		if char := string(r); transcript.Printable(char) == char {
			out.WriteString(char)
		} else {
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

func (p *Printer) endLine() {
	if p.midLine {
		p.write("\n")
	}
}

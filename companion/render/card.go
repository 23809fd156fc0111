package render

import (
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"agent/internal/transcript"
	"agent/internal/view"
)

// maxSubjectBytes bounds the subject in a card's summary, which wraps once it is open.
const maxSubjectBytes = 240

// nameSeparator stands between an MCP server and its tool, and between task and its subagent.
const nameSeparator = " › "

// stateWords is written into Markdown unescaped, so a state that is not known has no word.
var stateWords = map[transcript.State]string{
	transcript.CallPending:     "Pending",
	transcript.CallWaiting:     "Waiting",
	transcript.CallRunning:     "Running",
	transcript.CallOK:          "Done",
	transcript.CallFailed:      "Failed",
	transcript.CallDenied:      "Denied",
	transcript.CallBlocked:     "Blocked",
	transcript.CallInterrupted: "Interrupted",
}

// card writes a call. It does not close the root element, so that the caller can add
// the call's files, which are visible while the details are collapsed.
func (m markup) card(card view.Card) {
	diff, output, todos := card.Hunks, strings.TrimRight(card.Output, "\r\n"), card.Todos()
	var open trusted
	if diff != "" || todos != nil || card.State == transcript.CallFailed {
		open = " open"
	}
	m.add(`<div class="entry tool" data-state="%s"><details%s><summary>`, card.State, open)
	m.state(card.State)
	m.add(`<span class="tool-name">%s</span> <span class="subject">%s</span> `, transcript.Line(card.Name(nameSeparator)), shortLine(card.Topic()))
	if todos != nil {
		m.add(`<span class="outcome">%s</span></summary>`, card.TodoTally())
		m.todos(todos)
		m.add(`</details>`)
		return
	}
	m.outcome(card)
	m.add(`</summary>`)

	if len(card.Subject) > maxSubjectBytes || strings.Contains(card.Subject, "\n") {
		m.listing("whole-subject", transcript.Exact(card.Subject))
	}
	switch {
	case diff != "":
		m.diff(diff)
		if card.State != transcript.CallOK && output != "" {
			m.listing("output", output)
		}
	case output != "" && card.IsProse():
		m.listing("output prose", output)
	case output != "":
		m.listing("output", output)
	case card.InProgress():
		m.add(`<p class="no-output">No output yet</p>`)
	default:
		m.add(`<p class="no-output">No output</p>`)
	}
	m.add(`</details>`)
}

// task writes the card of a subagent up to where its transcript belongs, and returns
// the markup that follows the transcript.
func (m markup) task(card view.Card) (end string) {
	m.add(`<div class="entry tool task" data-state="%s"><details><summary>`, card.State)
	m.state(card.State)
	name := strings.TrimSuffix(card.Tool+nameSeparator+card.Subject, nameSeparator)
	m.add(`<span class="tool-name">%s</span> <span class="subject">%s</span> `, transcript.Line(name), shortLine(card.Progress))
	if card.State != transcript.CallOK {
		m.outcome(card)
	}
	m.add(`</summary><div class="subagent" data-task="%s">`, card.Task)

	// The transcript ends with the subagent's report, but it does not say why the call failed.
	var failure strings.Builder
	if card.State == transcript.CallFailed {
		markup{&failure}.listing("output", strings.TrimSpace(card.Output))
	}
	return "</div></details>" + failure.String() + "</div>"
}

func (m markup) state(state transcript.State) {
	m.add(`<span class="state"><span class="spoken">%s: </span></span>`, stateWords[state])
}

// shortLine returns the start of a subject as one printable line.
func shortLine(subject string) string {
	if short := clip(subject, maxSubjectBytes); short != subject {
		subject = short + "…"
	}
	return transcript.Line(strings.ReplaceAll(transcript.Exact(subject), "\n", " ↵ "))
}

func (m markup) outcome(card view.Card) {
	switch {
	case card.State != transcript.CallOK:
		// A screen reader has already read this word as the card's state.
		m.add(`<span class="outcome" aria-hidden="true">%s</span>`, stateWords[card.State])
	case card.Hunks != "":
		added, removed := view.Changes(card.Hunks)
		m.add(`<span class="outcome"><span class="hl-added">+%s</span> <span class="hl-removed">−%s</span></span>`, added, removed)
	case card.HasMedia() && card.Summary().Text != "":
		m.add(`<span class="outcome">%s</span>`, card.Summary().Text)
	case card.Lines() > 1:
		m.add(`<span class="outcome">%s</span>`, english.Plural(card.Lines(), "line", "lines"))
	}
}

// listing writes preformatted text. The inner <code> keeps a browser from dropping a line feed that follows <pre>.
func (m markup) listing(class, text string) {
	shown := cut(text)
	m.add(`<pre class="%s" tabindex="0"><code>%s`, class, shown.head)
	if shown.note != "" {
		m.add("\n"+`<span class="cut">%s</span>`+"\n%s", shown.note, shown.tail)
	}
	m.add(`</code></pre>`)
}

var diffClasses = map[byte]string{'+': "added", '-': "removed", '@': "hunk", '\\': "hunk"}

func (m markup) diff(diff string) {
	lines := func(text string) {
		for line := range strings.Lines(text) {
			m.add(`<span class="line %s">%s</span>`, diffClasses[line[0]], line)
		}
	}
	shown := cut(diff)
	m.add(`<pre class="diff" tabindex="0"><code>`)
	lines(shown.head)
	if shown.note != "" {
		m.add(`<span class="line cut">%s</span>`, shown.note)
		lines(shown.tail)
	}
	m.add(`</code></pre>`)
}

// question writes a question and its answer in full, as a part of the conversation.
func (m markup) question(card view.Card, asked time.Time) {
	m.add(`<div class="entry tool asked" data-state="%s">`, card.State)
	m.byline("The agent asks", asked)
	m.markdown(card.Subject)
	m.add(`<div class="response"><p class="byline">`)
	m.state(card.State)
	heading, text := card.Response()
	m.add(`<span>%s</span></p><div class="plain">%s</div></div>`, heading, cut(text))
}

var todoWords = map[transcript.TodoStatus]string{
	transcript.TodoPending: "To do", transcript.TodoInProgress: "In progress", transcript.TodoCompleted: "Done",
}

func (m markup) todos(items []transcript.Todo) {
	m.add(`<ul class="todos">`)
	for _, item := range items {
		m.add(`<li data-status="%s"><span class="spoken">%s: </span>%s</li>`, item.Status, todoWords[item.Status], item.Text)
	}
	m.add(`</ul>`)
}

package render

import (
	"cmp"
	"strings"

	"github.com/dustin/go-humanize/english"

	"agent/internal/transcript"
)

// longestSubject bounds the subject in a card's summary, which wraps once it is open.
const longestSubject = 240

// card leaves its root open, so that the call's files show without the details.
func (m *markup) card(e *transcript.Entry) {
	card := e.Card
	if isQuestion(card) {
		m.question(e)
		return
	}
	diff, output, todos := transcript.Hunks(card.Diff), strings.TrimRight(card.Output, "\r\n"), todosOf(card)
	var open trusted
	if diff != "" || todos != nil || card.State == transcript.CallFailed {
		open = " open"
	}
	m.add(`<div class="entry tool" data-state="%s"><details%s><summary>`, card.State, open)
	m.state(card.State)
	m.add(`<span class="tool-name">%s</span> <span class="subject">%s</span> `, toolName(card), glimpse(cmp.Or(card.Subject, gist(card))))
	if todos != nil {
		m.add(`<span class="outcome">%s</span></summary>`, todoTally(todos))
		m.todos(todos)
		m.add(`</details>`)
		return
	}
	m.outcome(card, diff, output)
	m.add(`</summary>`)

	if len(card.Subject) > longestSubject || strings.Contains(card.Subject, "\n") {
		m.listing("whole-subject", transcript.Exact(card.Subject))
	}
	switch {
	case diff != "":
		m.diff(diff)
		if card.State != transcript.CallOK && output != "" {
			m.listing("output", output)
		}
	case output != "" && isProse(card):
		m.listing("output prose", output)
	case output != "":
		m.listing("output", output)
	case card.State == transcript.CallPending, card.State == transcript.CallWaiting, card.State == transcript.CallRunning:
		m.add(`<p class="no-output">No output yet</p>`)
	default:
		m.add(`<p class="no-output">No output</p>`)
	}
	m.add(`</details>`)
}

// task leaves its card open at the place of the subagent's transcript, and
// returns what follows that.
func (m *markup) task(card transcript.Card) (end string) {
	m.add(`<div class="entry tool task" data-state="%s"><details><summary>`, card.State)
	m.state(card.State)
	m.add(`<span class="tool-name">%s</span> <span class="subject">%s</span> `, transcript.Line(strings.TrimSuffix(card.Tool+within+card.Subject, within)), glimpse(card.Progress))
	m.outcome(card, "", "")
	m.add(`</summary><div class="subagent" data-task="%s">`, card.Task)

	// A report is the transcript's last reply, but the reason for a failure is only here.
	var rest markup
	if rest.add(`</div></details>`); card.State == transcript.CallFailed {
		rest.listing("output", strings.TrimSpace(card.Output))
	}
	return rest.String() + "</div>"
}

func (m *markup) state(state transcript.State) {
	m.add(`<span class="state"><span class="spoken">%s: </span></span>`, stateWords[state])
}

// glimpse is a subject on one line.
func glimpse(subject string) string {
	if short := clip(subject, longestSubject); short != subject {
		subject = short + "…"
	}
	return transcript.Line(strings.ReplaceAll(transcript.Exact(subject), "\n", " ↵ "))
}

// countRemarks has, for the tools that end their output with a count, how that line starts.
var countRemarks = map[string]string{"read": "\n[The file has ", "grep": "\n[Found "}

// withoutCount leaves out a tool's closing count, which is not one of the lines that it found.
func withoutCount(tool, output string) string {
	remark, counts := countRemarks[tool]
	if at := strings.LastIndex(output, "\n"); counts && at >= 0 && strings.HasPrefix(output[at:], remark) {
		return output[:at]
	}
	return output
}

func (m *markup) outcome(card transcript.Card, diff, output string) {
	output = withoutCount(card.Tool, output)
	switch {
	case card.State != transcript.CallOK:
		// A screen reader has had this word from the state.
		m.add(`<span class="outcome" aria-hidden="true">%s</span>`, stateWords[card.State])
	case diff != "":
		lines := "\n" + diff
		m.add(`<span class="outcome"><span class="hl-added">+%s</span> <span class="hl-removed">−%s</span></span>`,
			strings.Count(lines, "\n+"), strings.Count(lines, "\n-"))
	case strings.Contains(output, "\n"):
		m.add(`<span class="outcome">%s</span>`, english.Plural(strings.Count(output, "\n")+1, "line", "lines"))
	}
}

// listing wraps its text in code, since a parser drops a line feed that follows <pre>.
func (m *markup) listing(class, text string) {
	shown := cut(text)
	m.add(`<pre class="%s" tabindex="0"><code>%s`, class, shown.head)
	if shown.note != "" {
		m.add("\n"+`<span class="cut">%s</span>`+"\n%s", shown.note, shown.tail)
	}
	m.add(`</code></pre>`)
}

var diffClasses = map[byte]string{'+': "added", '-': "removed", '@': "hunk", '\\': "hunk"}

func (m *markup) diff(diff string) {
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

// question has nothing to open: it is part of the conversation.
func (m *markup) question(e *transcript.Entry) {
	card := e.Card
	m.add(`<div class="entry tool asked" data-state="%s"><p class="byline"><span>The agent asks</span>`, card.State)
	m.time(e.Time)
	m.add(`</p>`)
	m.markdown(card.Subject)
	m.add(`<div class="response"><p class="byline">`)
	m.state(card.State)
	if answered(e) {
		m.add(`<span>%s</span></p><div class="plain">%s</div></div>`, answerer(e.Source), cut(card.Answer))
		return
	}
	m.add(`<span>%s</span></p><div class="plain">%s</div></div>`, unanswered(card.State), cut(strings.TrimSpace(card.Output)))
}

package render

import (
	"strings"

	"agent/internal/transcript"
	"agent/internal/view"
)

// The page and both exports use these words.
const (
	compacted   = "The conversation was compacted"
	interrupted = "This reply was interrupted"
)

// Entry returns one element, whose classes are "entry" and the entry's kind.
// Only a delivery is an article. Each file is an empty figure, with data-file,
// data-name, data-type and data-size, for the page to fill. A subagent's
// transcript is an empty element too, with data-task.
func Entry(e *transcript.Entry) string {
	m, end := openEntry(e)
	for _, file := range e.Files {
		m.add(`<figure data-file="%s" data-name="%s" data-type="%s" data-size="%s"></figure>`,
			file.ID, transcript.Line(file.Name), file.MediaType, file.Size)
	}
	return m.String() + end
}

// openEntry returns the markup that precedes an entry's files or subagent, and the markup that follows them.
func openEntry(e *transcript.Entry) (m *markup, end string) {
	m = new(markup)
	switch e.Kind {
	case transcript.DeliveryEntry:
		m.add(`<article class="entry delivery" data-delivery="%s">`, e.DeliveryID)
		m.byline(e)
		m.markdown(e.Text)
		return m, "</article>"
	case transcript.HeadingEntry:
		m.add(`<h2 class="entry heading divider">%s`, e.Text)
		return m, "</h2>"
	case transcript.UserEntry:
		m.add(`<div class="entry user">`)
		m.byline(e)
		m.plain(e.Text)
	case transcript.AssistantEntry:
		m.reply(e)
	case transcript.ToolEntry:
		switch card := view.CardOf(e); {
		case card.Task != "":
			return m, m.task(card)
		case card.Kind == transcript.QuestionCard:
			m.question(card, e.Time)
		default:
			m.card(card)
		}
	case transcript.SummaryEntry:
		m.add(`<div class="entry summary"><details><summary class="divider">%s</summary>`, compacted)
		m.markdown(e.Text)
		m.add(`</details>`)
	case transcript.ErrorEntry:
		m.add(`<div class="entry error"><p class="byline"><span>Error</span>`)
		m.time(e.Time)
		m.add(`</p>`)
		m.plain(cut(e.Text).String())
	default:
		m.add(`<div class="entry notice">`)
		m.plain(cut(e.Text).String())
	}
	return m, "</div>"
}

func (m *markup) byline(e *transcript.Entry) {
	m.add(`<p class="byline"><span>%s</span>`, view.Sender(e))
	m.time(e.Time)
	m.add(`</p>`)
}

func (m *markup) markdown(source string) {
	m.add(`<div class="text">%s</div>`, trusted(Markdown(source)))
}

func (m *markup) plain(text string) {
	text = strings.Trim(text, "\r\n")
	if text != "" {
		m.add(`<div class="text plain">%s</div>`, text)
	}
}

func (m *markup) reply(e *transcript.Entry) {
	m.add(`<div class="entry assistant">`)
	if reasoning := strings.TrimSpace(e.Reasoning); reasoning != "" {
		m.add(`<details class="reasoning"><summary>Reasoning</summary><div class="plain">%s</div></details>`, reasoning)
	}
	m.markdown(e.Text)
	if e.Interrupted {
		m.add(`<p class="interrupted">%s</p>`, interrupted)
	}
}

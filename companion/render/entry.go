package render

import (
	"strings"
	"time"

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
	var out strings.Builder
	m := markup{&out}
	end := m.openEntry(e)
	for _, file := range e.Files {
		m.add(`<figure data-file="%s" data-name="%s" data-type="%s" data-size="%s"></figure>`,
			file.ID, transcript.Line(file.Name), file.MediaType, file.Size)
	}
	return out.String() + end
}

// openEntry writes the markup that precedes an entry's files or subagent, and returns the markup that follows them.
func (m markup) openEntry(e *transcript.Entry) (end string) {
	switch e.Kind {
	case transcript.DeliveryEntry:
		m.add(`<article class="entry delivery" data-delivery="%s">`, e.DeliveryID)
		m.byline(view.Sender(e), e.Time)
		m.markdown(e.Text)
		return "</article>"
	case transcript.HeadingEntry:
		m.add(`<h2 class="entry heading divider">%s`, e.Text)
		return "</h2>"
	case transcript.UserEntry:
		m.add(`<div class="entry user">`)
		m.byline(view.Sender(e), e.Time)
		m.plain(e.Text)
	case transcript.AssistantEntry:
		m.reply(e)
	case transcript.ToolEntry:
		switch card := view.CardOf(e); {
		case card.Task != "":
			return m.task(card)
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
		m.add(`<div class="entry error">`)
		m.byline("Error", e.Time)
		m.plain(cut(e.Text).String())
	default:
		if e.ChangedTurn == "" {
			m.add(`<div class="entry notice">`)
		} else {
			m.add(`<div class="entry notice" data-turn="%s">`, e.ChangedTurn)
		}
		m.plain(cut(e.Text).String())
	}
	return "</div>"
}

func (m markup) byline(label string, t time.Time) {
	m.add(`<p class="byline"><span>%s</span>`, label)
	m.time(t)
	m.add(`</p>`)
}

func (m markup) markdown(source string) {
	m.add(`<div class="text">%s</div>`, trusted(Markdown(source)))
}

func (m markup) plain(text string) {
	text = strings.Trim(text, "\r\n")
	if text != "" {
		m.add(`<div class="text plain">%s</div>`, text)
	}
}

func (m markup) reply(e *transcript.Entry) {
	m.add(`<div class="entry assistant">`)
	if reasoning := strings.TrimSpace(e.Reasoning); reasoning != "" {
		m.add(`<details class="reasoning"><summary>Reasoning</summary><div class="plain">%s</div></details>`, reasoning)
	}
	m.markdown(e.Text)
	if e.Interrupted {
		m.add(`<p class="interrupted">%s</p>`, interrupted)
	}
}

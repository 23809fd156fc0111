package render

import (
	"fmt"
	"io"
	"net/url"
	"strings"

	"agent/internal/transcript"
	"agent/internal/view"
)

// WriteMarkdown writes a document whose links point into folder, which is to lie beside it. It calls save once for
// each file that belongs in the folder, with a safe and unique name.
func (x Export) WriteMarkdown(w io.Writer, folder string, save func(name string, data []byte) error) error {
	blocks := []string{"# " + literal(x.title()), "Session " + literal(x.ID) + " · " + formatTime(x.Created)}
	if len(x.Entries) == 0 {
		blocks = append(blocks, noEntries)
	}
	if _, err := io.WriteString(w, paragraphs(blocks...)+"\n"); err != nil {
		return err
	}
	document := markdownExport{x, folder, save, map[string]string{}, map[string]bool{}}
	return document.entries(x.shownEntries(), "## ", func(text string) error {
		_, err := io.WriteString(w, "\n"+text+"\n")
		return err
	})
}

type markdownExport struct {
	Export
	folder string
	save   func(name string, data []byte) error
	// names maps a file's ID to its name in the folder. taken holds those names in lower case, so that no two differ
	// only in case.
	names map[string]string
	taken map[string]bool
}

// entries calls write with the Markdown of each entry. level is the prefix of a heading, such as "## ".
func (x markdownExport) entries(entries []*transcript.Entry, level string, write func(string) error) error {
	speaker := ""
	for _, e := range entries {
		var blocks []string
		// Consecutive replies and calls of the agent share one heading.
		if heading := headingOf(e); heading != "" && (heading != speaker || heading != agentHeading) {
			blocks, speaker = append(blocks, level+heading), heading
		}
		blocks = append(blocks, bodyOf(e)...)
		for _, file := range e.Files {
			link, err := x.link(file)
			if err != nil {
				return err
			}
			blocks = append(blocks, link)
		}
		var subagent []string
		if err := x.entries(x.Subagents[e.Card.Task], "#"+level, func(text string) error {
			subagent = append(subagent, text)
			return nil
		}); err != nil {
			return err
		}
		if subagent != nil {
			blocks = append(blocks, quoted(subagent...))
		}
		if err := write(paragraphs(blocks...)); err != nil {
			return err
		}
	}
	return nil
}

// link returns the Markdown that links to a file. It saves the file when it first sees it.
func (x markdownExport) link(file transcript.File) (string, error) {
	name, saved := x.names[file.ID]
	if !saved {
		stem, extension := safeName(file)
		name = stem + extension
		for n := 2; x.taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s-%d%s", stem, n, extension)
		}
		x.names[file.ID], x.taken[strings.ToLower(name)] = name, true
		data, err := x.Read(file)
		if err != nil {
			return "", err
		}
		if err := x.save(name, data); err != nil {
			return "", err
		}
	}
	return fileLink(file, pathSegment(x.folder)+"/"+pathSegment(name)), nil
}

const agentHeading = "Agent"

func headingOf(e *transcript.Entry) string {
	switch e.Kind {
	case transcript.UserEntry, transcript.DeliveryEntry:
		if e.Time.IsZero() {
			return literal(view.Sender(e))
		}
		return literal(view.Sender(e)) + " · " + formatTime(e.Time)
	case transcript.AssistantEntry, transcript.ToolEntry:
		return agentHeading
	case transcript.HeadingEntry:
		return literal(transcript.Line(e.Text))
	case transcript.SummaryEntry:
		return compacted
	default:
		return ""
	}
}

func bodyOf(e *transcript.Entry) (blocks []string) {
	switch e.Kind {
	case transcript.HeadingEntry:
	case transcript.UserEntry:
		blocks = append(blocks, literal(e.Text))
	case transcript.AssistantEntry, transcript.DeliveryEntry, transcript.SummaryEntry:
		if strings.TrimSpace(e.Reasoning) != "" {
			blocks = append(blocks, quoted("*Reasoning*", literal(e.Reasoning)))
		}
		blocks = append(blocks, sanitizeMarkdown(e.Text))
		if e.Interrupted {
			blocks = append(blocks, "*"+interrupted+"*")
		}
	case transcript.ToolEntry:
		return cardBlocks(view.CardOf(e))
	case transcript.ErrorEntry:
		blocks = append(blocks, quoted("**Error**", literal(cut(e.Text).String())))
	default:
		blocks = append(blocks, quoted(literal(cut(e.Text).String())))
	}
	return blocks
}

func cardBlocks(card view.Card) []string {
	if card.Kind == transcript.QuestionCard {
		outcome, text := card.Response()
		return []string{quoted("**The agent asks**", literal(card.Subject), "**"+outcome+"**", literal(cut(text).String()))}
	}
	line, subject := "**"+literal(transcript.Line(card.Name(nameSeparator)))+"** ", transcript.Exact(card.Subject)
	if subject != "" && len(subject) <= maxSubjectBytes && !strings.Contains(subject, "\n") {
		line, subject = line+codeSpan(subject)+" ", ""
	}
	blocks := []string{line + "· " + stateWords[card.State]}
	if todos := card.Todos(); todos != nil {
		return append(blocks, todoMarkdown(todos))
	}
	if card.Task != "" && card.State == transcript.CallOK {
		return blocks // The subagent's transcript follows, and ends with the report.
	}
	for _, part := range []struct{ language, text string }{{"text", subject}, {"diff", card.Diff}, {"text", card.Output}} {
		if strings.TrimSpace(part.text) != "" {
			blocks = append(blocks, fenced(part.language, cut(part.text).String()))
		}
	}
	return blocks
}

func fileLink(file transcript.File, target string) string {
	link := "[" + literal(transcript.Line(file.Name)) + "](" + target + ")"
	caption := link + " · " + literal(transcript.Line(typeAndSize(file)))
	if strings.HasPrefix(file.MediaType, "image/") {
		return paragraphs("!"+link, caption)
	}
	return caption
}

// pathSegment escapes a name for a relative URL. It also escapes a colon, or the text before it would be read as a
// scheme.
func pathSegment(name string) string {
	return strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
}

func todoMarkdown(items []transcript.Todo) string {
	var lines []string
	for _, item := range items {
		line := "- [ ] " + literal(item.Text)
		switch item.Status {
		case transcript.TodoCompleted:
			line = "- [x] " + literal(item.Text)
		case transcript.TodoInProgress:
			line += " *(in progress)*"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

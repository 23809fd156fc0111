package tui

import (
	"regexp"
	"slices"
	"strings"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// matches finds a query in the source of entries, and again in the rows that show them.
type matches struct {
	query   string // in lower case
	version int    // of the view
	hits    []hit
	// sources are in lower case, by entry ID.
	sources map[string]*searched
	shown   *regexp.Regexp
}

type searched struct {
	entry *transcript.Entry
	text  string
	query string // of which text has count
	count int
}

// hit is an entry with matches.
type hit struct {
	id    string
	count int
}

// mark is where a match starts on the screen.
type mark struct {
	place
	offset int
}

func findHit(hits []hit, id string) (int, bool) {
	return slices.BinarySearchFunc(hits, id, func(h hit, id string) int { return strings.Compare(h.id, id) })
}

// searchedText has what an open entry shows, in the same order.
func searchedText(e *transcript.Entry) string {
	subject := e.Card.Subject
	if e.Card.ByUser {
		subject = ""
	}
	parts := []string{e.Reasoning, e.Text, subject, diffText(diffReader{}, hunks(e.Card.Diff)), cardOutput(e.Card), fileNames(e.Files)}
	return strings.ToLower(strings.Join(parts, "\n"))
}

// in returns the hits, which are counted again only where something has changed.
func (m *matches) in(v *transcriptView, query string) []hit {
	if query = strings.ToLower(query); query == m.query && v.version == m.version {
		return m.hits
	}
	if m.query, m.version, m.hits, m.shown = query, v.version, nil, nil; query == "" {
		return nil
	}
	if m.sources == nil {
		m.sources = make(map[string]*searched, len(v.fold.Entries))
	}
	for _, e := range v.fold.Entries {
		s := m.sources[e.ID]
		if s == nil || s.entry != e {
			s = &searched{entry: e, text: searchedText(e)}
			m.sources[e.ID] = s
		}
		if s.query != query {
			s.query, s.count = query, strings.Count(s.text, query)
		}
		if s.count > 0 {
			m.hits = append(m.hits, hit{e.ID, s.count})
		}
	}
	m.shown = acrossRows(query)
	return m.hits
}

func (m *matches) count(text string) int { return strings.Count(strings.ToLower(text), m.query) }

// acrossRows matches query even where a row's end and the next one's margin interrupt it.
func acrossRows(query string) *regexp.Regexp {
	const wrap = `\n[ │┃▎↪]*`
	var glyphs []string
	for _, r := range query {
		if r == ' ' {
			glyphs = append(glyphs, `(?: |`+wrap+`)`)
		} else {
			glyphs = append(glyphs, regexp.QuoteMeta(string(r)))
		}
	}
	return regexp.MustCompile(`(?i)` + strings.Join(glyphs, `(?:`+wrap+`)?`))
}

// stretches calls each for every part of a row that a match covers. start is where that match starts.
func (m *matches) stretches(rows []placedRow, each func(row, from, to int, start mark)) {
	if m.shown == nil {
		return
	}
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = row.String()
	}
	row, offset := 0, 0
	for _, match := range m.shown.FindAllStringIndex(strings.Join(texts, "\n"), -1) {
		for ; match[0] > offset+len(texts[row]); row++ {
			offset += len(texts[row]) + 1
		}
		start := mark{rows[row].place, match[0] - offset}
		for i, at := row, offset; at < match[1]; i, at = i+1, at+len(texts[i])+1 {
			from := match[0] - at
			if i > row {
				from = len(texts[i]) - len(strings.TrimLeft(texts[i], " │┃▎↪"))
			}
			each(i, from, max(match[1]-at, from), start)
		}
	}
}

// locate finds an item's nth match, and lays out only the block that has it.
// Markup that is not shown, such as the stars of emphasis, leads to its block.
func (m *matches) locate(v *transcriptView, item, nth int) mark {
	p := v.pager()
	if e := v.fold.Entries[item]; !v.opened[e.ID] {
		nth = max(nth-m.count(e.Reasoning), 0)
	}
	for i, block := range v.blocks(item) {
		if n := m.count(block.Source()); nth >= n {
			nth -= n
			continue
		}
		rows, _ := p.read(place{item: item, block: i}, len(block.Rows(p.width)))
		var marks []mark
		m.stretches(rows, func(_, _, _ int, start mark) { marks = append(marks, start) })
		if marks = slices.Compact(marks); len(marks) > 0 {
			return marks[min(nth, len(marks)-1)]
		} else if len(rows) > 0 {
			return mark{rows[0].place, -1}
		}
	}
	return mark{v.firstRow(item), -1}
}

// highlight tells the current match from the others without colour too.
func (m *matches) highlight(rows []placedRow, current mark) []styled.Line {
	lines := make([]styled.Line, len(rows))
	for i, row := range rows {
		lines[i] = row.Line
	}
	m.stretches(rows, func(row, from, to int, start mark) {
		style := styled.Yellow.Reverse(true)
		if start == current {
			style = styled.Bold.Reverse(true).Underline(true)
		}
		lines[row] = lines[row].Restyle(from, to, style)
	})
	return lines
}

package tui

import (
	"regexp"
	"slices"
	"strings"

	"agent/tui/styled"
)

// matches finds a query in the source of a searchable's parts, and again in the rows that show them.
type matches struct {
	query   string // in lower case
	edition any
	hits    []hit
	// sources are in lower case, by ID.
	sources map[string]*searched
	shown   *regexp.Regexp
}

type searched struct {
	revision any
	text     string
	query    string // of which text has count
	count    int
}

// hit is a part with matches.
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

// in returns the hits, which are counted again only where something has changed.
func (m *matches) in(view searchable, query string) []hit {
	if query = strings.ToLower(query); query == m.query && view.edition() == m.edition {
		return m.hits
	}
	if m.query, m.edition, m.hits, m.shown = query, view.edition(), nil, nil; query == "" {
		return nil
	}
	if m.sources == nil {
		m.sources = map[string]*searched{}
	}
	view.parts(func(id string, revision any, text func() string) {
		s := m.sources[id]
		if s == nil || s.revision != revision {
			s = &searched{revision: revision, text: strings.ToLower(text())}
			m.sources[id] = s
		}
		if s.query != query {
			s.query, s.count = query, strings.Count(s.text, query)
		}
		if s.count > 0 {
			m.hits = append(m.hits, hit{id, s.count})
		}
	})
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

// locate finds the nth match from a block of an item on, and lays out only the block that
// has it. Markup that is not shown, such as the stars of emphasis, leads to its block.
func (m *matches) locate(p pager, from place, nth int) mark {
	for at, blocks := from, p.blocks(from.item); at.block < len(blocks); at.block++ {
		block := blocks[at.block]
		if n := m.count(block.Source()); nth >= n {
			nth -= n
			continue
		}
		rows, _ := p.read(at, len(block.Rows(p.width)))
		var marks []mark
		m.stretches(rows, func(_, _, _ int, start mark) { marks = append(marks, start) })
		if marks = slices.Compact(marks); len(marks) > 0 {
			return marks[min(nth, len(marks)-1)]
		} else if len(rows) > 0 {
			return mark{rows[0].place, -1}
		}
	}
	_, first := p.read(from, 0)
	return mark{first, -1}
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

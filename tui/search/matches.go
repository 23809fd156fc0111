package search

import (
	"regexp"
	"slices"
	"strings"

	"agent/tui/styled"
)

// margins are the characters that may start a row which continues a wrapped line.
const margins = " │┃▎↪"

// matches finds a query twice: in the text of a Source's parts, to count the
// matches, and in the rows that are in view, to highlight them.
type matches struct {
	query   string // in lower case
	version any    // the Source's version when hits was made
	hits    []hit
	parts   map[string]*cachedPart // by ID
	pattern *regexp.Regexp         // finds the query in rows
}

// cachedPart is a part's text in lower case, and how often the last query occurs in it.
type cachedPart struct {
	revision any
	text     string
	query    string
	count    int
}

// hit is a part that has matches.
type hit struct {
	id    string
	count int
}

// position is where a match starts: a row, and an offset in that row's text.
type position struct {
	styled.Place
	offset int
}

// Count returns how often query occurs in text, whatever their case.
func Count(text, query string) int {
	return strings.Count(strings.ToLower(text), strings.ToLower(query))
}

func findHit(hits []hit, id string) (int, bool) {
	return slices.BinarySearchFunc(hits, id, func(h hit, id string) int { return strings.Compare(h.id, id) })
}

// find returns the hits in order. It counts again only in the parts that have changed, unless the query has.
func (m *matches) find(source Source, query string) []hit {
	query = strings.ToLower(query)
	if query == m.query && source.Version() == m.version {
		return m.hits
	}
	m.query, m.version, m.hits, m.pattern = query, source.Version(), nil, nil
	if query == "" {
		return nil
	}
	source.Parts(func(id string, revision any, text func() string) {
		part := m.parts[id]
		if part == nil || part.revision != revision {
			part = &cachedPart{revision: revision, text: strings.ToLower(text())}
			m.parts[id] = part
		}
		if part.query != query {
			part.query, part.count = query, strings.Count(part.text, query)
		}
		if part.count > 0 {
			m.hits = append(m.hits, hit{id, part.count})
		}
	})
	m.pattern = acrossRows(query)
	return m.hits
}

// acrossRows returns a pattern that matches query even where the text wraps onto another row.
func acrossRows(query string) *regexp.Regexp {
	const wrap = `\n[` + margins + `]*`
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

// eachSpan calls visit for each row that a match covers, with the offsets that it
// covers in that row and the position where the match starts.
func (m *matches) eachSpan(rows []styled.PlacedRow, visit func(row, from, to int, start position)) {
	if m.pattern == nil {
		return
	}
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = row.String()
	}
	row, offset := 0, 0
	for _, match := range m.pattern.FindAllStringIndex(strings.Join(texts, "\n"), -1) {
		for ; match[0] > offset+len(texts[row]); row++ {
			offset += len(texts[row]) + 1
		}
		start := position{rows[row].Place, match[0] - offset}
		for i, at := row, offset; at < match[1]; i, at = i+1, at+len(texts[i])+1 {
			from := match[0] - at
			if i > row {
				from = len(texts[i]) - len(strings.TrimLeft(texts[i], margins))
			}
			visit(i, from, max(match[1]-at, from), start)
		}
	}
}

// locate finds the nth match in an item, counting from one of its blocks. It lays
// out only the block that has the match. A match in markup that is not drawn, such
// as the stars around emphasis, is located at the start of its block.
func (m *matches) locate(p styled.Pager, from styled.Place, nth int) position {
	for at, blocks := from, p.Blocks(from.Item); at.Block < len(blocks); at.Block++ {
		block := blocks[at.Block]
		if n := Count(block.Source(), m.query); nth >= n {
			nth -= n
			continue
		}
		rows, _ := p.Read(at, len(block.Rows(p.Width)))
		var starts []position
		m.eachSpan(rows, func(_, _, _ int, start position) { starts = append(starts, start) })
		starts = slices.Compact(starts)
		if len(starts) > 0 {
			return starts[min(nth, len(starts)-1)]
		}
		if len(rows) > 0 {
			return position{rows[0].Place, -1}
		}
	}
	_, first := p.Read(from, 0)
	return position{first, -1}
}

// highlight returns rows with their matches marked. The current match is bold and
// underlined, so that it stands out without colour too.
func (m *matches) highlight(rows []styled.PlacedRow, current position) []styled.Line {
	lines := make([]styled.Line, len(rows))
	for i, row := range rows {
		lines[i] = row.Line
	}
	m.eachSpan(rows, func(row, from, to int, start position) {
		style := styled.Yellow.Reverse(true)
		if start == current {
			style = styled.Bold.Reverse(true).Underline(true)
		}
		lines[row] = lines[row].Restyle(from, to, style)
	})
	return lines
}

package table

import (
	"bytes"
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Query chooses rows and their order. The zero Query is every row, in the file's order.
type Query struct {
	// Search keeps the rows that hold each of its words, in any cell and in any case.
	Search string
	// Sort is the column to sort by, counted from 1, or 0.
	Sort       int
	Descending bool
}

// Select returns the indexes of the rows that a query chooses. The caller must not change them.
func (t *Table) Select(q Query) []int32 {
	if t.lastRows == nil || q != t.lastQuery {
		t.lastQuery, t.lastRows = q, t.search(q.Search)
		if q.Sort > 0 && q.Sort <= len(t.Columns) {
			t.sort(t.lastRows, q.Sort-1, q.Descending)
		}
	}
	return t.lastRows
}

func (t *Table) search(search string) []int32 {
	words := bytes.Fields(appendLower(nil, []byte(search)))
	rows := make([]int32, 0, len(t.starts))
	var lower []byte
	for row, start := range t.starts {
		if len(words) > 0 {
			lower = lower[:0]
			for _, c := range t.cells(int(start)) {
				lower = append(appendLower(lower, t.value(c)), '\n')
			}
		}
		if !slices.ContainsFunc(words, func(word []byte) bool { return !bytes.Contains(lower, word) }) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func appendLower(to, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		to, text = utf8.AppendRune(to, unicode.ToLower(r)), text[size:]
	}
	return to
}

// rank orders the kinds of value. It is the same in both directions, so that gaps never come first.
type rank uint8

const (
	numberRank rank = iota
	textRank
	emptyRank
)

type sortKey struct {
	number        float64
	row, from, to int32
	rank          rank
}

// sort orders rows by a column. Rows with equal values keep the file's order.
func (t *Table) sort(rows []int32, column int, descending bool) {
	dateLayout := ""
	if !t.Columns[column].Numeric {
		dateLayout = dateLayoutOf(t.samples()[column])
	}
	keys := make([]sortKey, len(rows))
	for i, row := range rows {
		keys[i] = t.sortKey(row, column, dateLayout)
	}
	slices.SortFunc(keys, func(a, b sortKey) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		order := cmp.Compare(a.number, b.number)
		// Past 2^53, different integers can round to one float, and only their digits tell them apart.
		if order == 0 && (a.rank == textRank || max(a.number, -a.number) >= 1<<53) {
			order = compareText(t.text[a.from:a.to], t.text[b.from:b.to])
			if a.number < 0 {
				order = -order
			}
		}
		if descending {
			order = -order
		}
		return cmp.Or(order, cmp.Compare(a.row, b.row))
	})
	for i, key := range keys {
		rows[i] = key.row
	}
}

func (t *Table) sortKey(row int32, column int, dateLayout string) sortKey {
	for i, c := range t.cells(int(t.starts[row])) {
		if i < column {
			continue
		}
		value := t.text[c.from:c.to]
		number, ok := parseNumber(value, t.Columns[column].decimalMark)
		if dateLayout != "" {
			number, ok = parseDate(string(value), dateLayout)
		}
		if ok {
			return sortKey{number, row, c.from, c.to, numberRank}
		}
		if len(bytes.TrimSpace(value)) > 0 {
			return sortKey{0, row, c.from, c.to, textRank}
		}
		break
	}
	return sortKey{row: row, rank: emptyRank}
}

// compareText ignores case and accents, and compares runs of digits by value, so that v2 comes before v10.
func compareText(a, b []byte) int {
	for len(a) > 0 && len(b) > 0 {
		var order int
		sizeA, sizeB := leadingDigits(a), leadingDigits(b)
		if sizeA > 0 && sizeB > 0 {
			x, y := bytes.TrimLeft(a[:sizeA], "0"), bytes.TrimLeft(b[:sizeB], "0")
			order = cmp.Or(cmp.Compare(len(x), len(y)), bytes.Compare(x, y))
		} else {
			var x, y rune
			x, sizeA = baseLetter(a)
			y, sizeB = baseLetter(b)
			order = cmp.Compare(x, y)
		}
		if order != 0 {
			return order
		}
		a, b = a[sizeA:], b[sizeB:]
	}
	return cmp.Compare(len(a), len(b))
}

func leadingDigits(text []byte) (n int) {
	for n < len(text) && text[n] >= '0' && text[n] <= '9' {
		n++
	}
	return n
}

// baseLetter returns the first character of text in lower case and with no accent, and its size in text.
func baseLetter(text []byte) (rune, int) {
	r, size := utf8.DecodeRune(text)
	if size > 1 {
		if parts := norm.NFD.Properties(text).Decomposition(); parts != nil {
			r, _ = utf8.DecodeRune(parts)
		}
	}
	return unicode.ToLower(r), size
}

// Package table reads CSV and TSV files as spreadsheets and scripts write them, and sorts and searches their rows.
//
// No text is an error: a row may have any number of cells, and a stray quote is part of its cell. A Table keeps
// the file's text and where each row starts, and reads a cell only when it is needed. That is why it does
// not use encoding/csv, which allocates every cell of a row, and lets a stray quote swallow the rows after it.
package table

import (
	"bytes"
	"strings"
)

// A Table leaves out the rows and the columns past these limits.
const (
	MaxRows    = 2_000_000
	MaxColumns = 200
)

// sampleRows is how many rows decide the separator, and which columns hold numbers.
const sampleRows = 200

// maxTitles is how many rows may come before the one that names the columns.
const maxTitles = 20

// Column describes one column.
type Column struct {
	Name string
	// Numeric is set if most of its cells are numbers.
	Numeric bool
	// decimalMark is '.' or ','.
	decimalMark byte
}

// Table is a parsed file. It is not safe for concurrent use.
type Table struct {
	// Titles are the rows above the one that names the columns.
	Titles  []string
	Columns []Column
	// AllRows and AllColumns count those past the limits too.
	AllRows, AllColumns int

	scanner
	// starts holds the offset of each row after the one that names the columns.
	starts []int32
	// lastQuery and lastRows save selecting the rows again for each page of one result.
	lastQuery Query
	lastRows  []int32
}

// Parse reads UTF-8 text of less than 2 GiB. It uses the separator usual, unless the text suggests another.
func Parse(text []byte, usual byte) *Table {
	t := &Table{scanner: newScanner(text, usual)}
	header := t.findHeader()
	for start := range t.rows() {
		if start < header {
			t.Titles = append(t.Titles, t.title(start))
			continue
		}
		// Columns that are empty in every row, as after a separator at the end of each line, are left out.
		for i, c := range t.cells(start) {
			if c.to > c.from {
				t.AllColumns = max(t.AllColumns, i+1)
			}
		}
		if start > header {
			t.AllRows++
			if len(t.starts) < MaxRows {
				t.starts = append(t.starts, int32(start))
			}
		}
	}
	t.Columns = make([]Column, min(t.AllColumns, MaxColumns))
	samples := t.samples()
	for i, name := range t.values(header) {
		mark := decimalMarkOf(samples[i], t.separator)
		t.Columns[i] = Column{Name: name, Numeric: mostlyNumbers(samples[i], mark), decimalMark: mark}
	}
	return t
}

// findHeader returns the offset of the row that names the columns. That is the first row, unless the
// table starts with a few titles or comments, which are followed by a row of several names and no number.
func (t *Table) findHeader() int {
	first, titles := 0, 0
	for start, cells := range t.rows() {
		if titles == 0 {
			first = start
		}
		filled, numbers := 0, 0
		for _, c := range t.cells(start) {
			if c.to == c.from {
				continue
			}
			filled++
			if _, ok := parseNumber(t.value(c), '.'); ok {
				numbers++
			}
		}
		isComment := bytes.HasPrefix(t.text[start:], []byte("# "))
		if filled > 1 && !isComment {
			if numbers == 0 && filled == cells && titles > 0 && t.fit() > 0 && !t.namesColumns(first, cells) {
				return start
			}
			break
		}
		titles++
		if titles > maxTitles {
			break
		}
	}
	return first
}

// namesColumns reports whether the row at start looks like the header of a table of that width.
func (t *Table) namesColumns(start, width int) bool {
	filled := 0
	for i, c := range t.cells(start) {
		// pandas leaves the first name empty, while a title is always in the first cell.
		if c.to > c.from && i > 0 {
			filled++
		}
	}
	return filled == width-1
}

func (t *Table) title(start int) string {
	var parts []string
	for i, c := range t.cells(start) {
		if i < MaxColumns && c.to > c.from {
			parts = append(parts, string(t.value(c)))
		}
	}
	return strings.Join(parts, string(t.separator))
}

// samples returns some values of each column, from rows that are spread over the table.
func (t *Table) samples() [][]string {
	samples := make([][]string, len(t.Columns))
	for row := 0; row < len(t.starts); row += 1 + len(t.starts)/sampleRows {
		for i, value := range t.Row(row) {
			samples[i] = append(samples[i], value)
		}
	}
	return samples
}

// Row returns a value for each column. Rows count from 0, after the one that names the columns.
func (t *Table) Row(row int) []string { return t.values(int(t.starts[row])) }

// Bytes is about the most memory that the table holds.
func (t *Table) Bytes() int { return len(t.text) + 8*len(t.starts) }

func (t *Table) values(start int) []string {
	values := make([]string, len(t.Columns))
	for i, c := range t.cells(start) {
		if i == len(values) {
			break
		}
		values[i] = string(t.value(c))
	}
	return values
}

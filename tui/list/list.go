// Package list is the list with one selected row that menus and pickers show.
// It has no keys of its own: its owner calls Step or Scroll.
package list

import (
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"

	"agent/tui/styled"
)

// Item is a row of a list.
type Item struct {
	// ID identifies the item to the list's owner. Name is shown and searched.
	ID, Name string
	// Alias is a second name, which is not shown and is matched only by its start.
	Alias string
	// Mark goes before the name, and Detail in a column after it.
	Mark, Detail styled.Line
	// Current labels the item as the one in use.
	Current bool
	// Ticks means that Detail holds a clock, and so needs drawing every second.
	Ticks bool
}

// Search returns the items whose names contain text, best match first, and
// separately those whose names only have its letters in order.
func Search(items []Item, text string) (containing, resembling []Item) {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" {
		return items, nil
	}
	var names []string
	var exact, starting, aliased, others []Item
	for _, it := range items {
		switch name := strings.ToLower(it.Name); {
		case name == text:
			exact = append(exact, it)
		case strings.HasPrefix(name, text):
			starting = append(starting, it)
		case it.Alias == text:
			starting = slices.Insert(starting, 0, it)
		case strings.HasPrefix(it.Alias, text):
			aliased = append(aliased, it)
		case strings.Contains(name, text):
			containing = append(containing, it)
		default:
			others = append(others, it)
			names = append(names, strings.ReplaceAll(it.Name, "\x00", "")) // fuzzy would stop at a NUL
		}
	}
	for _, match := range fuzzy.Find(strings.ReplaceAll(text, " ", ""), names) {
		resembling = append(resembling, others[match.Index])
	}
	return slices.Concat(exact, starting, aliased, containing), resembling
}

// List is a list of items, of which one is selected.
type List struct {
	Items []Item
	// At is the index of the selected item.
	At  int
	top int // the index of the first item in view
}

// Selected returns the selected item, or false if the list is empty.
func (l *List) Selected() (Item, bool) {
	if l.At >= len(l.Items) {
		return Item{}, false
	}
	return l.Items[l.At], true
}

// Step moves the selection one row up (-1) or down (1), and wraps around at the ends.
func (l *List) Step(direction int) { l.At = (l.At + direction + len(l.Items)) % max(len(l.Items), 1) }

// Scroll moves the selection n rows down, or up if n is negative, and stops at the ends.
func (l *List) Scroll(n int) { l.At = max(min(l.At+n, len(l.Items)-1), 0) }

// Rows returns up to height rows around the selected item.
func (l *List) Rows(width, height int) []styled.Line {
	if height < 1 {
		return nil
	}
	l.top = max(min(l.top, l.At, len(l.Items)-height), l.At-height+1, 0)
	shown := l.Items[l.top:min(l.top+height, len(l.Items))]
	rows, nameWidth, detailWidth := make([]styled.Line, len(shown)), 0, 0
	for i, it := range shown {
		mark, style := styled.Gutter, styled.Plain
		switch {
		case l.top+i == l.At:
			mark, style = styled.New("❯ ", styled.Cyan.Bold(true)), styled.Cyan.Bold(true)
		case i == 0 && l.top > 0:
			mark = styled.New("↑ ", styled.Dim)
		case i == height-1 && l.top+height < len(l.Items):
			mark = styled.New("↓ ", styled.Dim)
		}
		rows[i] = styled.Join(mark, it.Mark).Add(styled.Inline(it.Name), style)
		if it.Current {
			rows[i] = rows[i].Add(" (current)", styled.Green)
		}
		nameWidth, detailWidth = max(nameWidth, rows[i].Width()), max(detailWidth, it.Detail.Width())
	}
	nameWidth = min(nameWidth, max(width-detailWidth-2, width*3/5))
	for i, it := range shown {
		name := rows[i].Clip(nameWidth)
		rows[i] = styled.Join(name, styled.Spaces(nameWidth-name.Width()+2), it.Detail).Clip(width)
	}
	return rows
}

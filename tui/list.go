package tui

import (
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"

	"agent/tui/styled"
)

// item is a row of a list.
type item struct {
	// id is what choosing the item gives, and name what is shown and searched.
	id, name string
	// alias is another name, which is found by its start and not shown.
	alias        string
	mark, detail styled.Line
	current      bool
	// ticks means that the detail holds a clock.
	ticks bool
}

// search returns the items whose names hold text, the earlier in them the
// sooner, and apart from those the ones that only have its letters in order.
func search(items []item, text string) (holding, resembling []item) {
	if text = strings.ToLower(strings.TrimSpace(text)); text == "" {
		return items, nil
	}
	var names []string
	var exact, starting, aliased, others []item
	for _, it := range items {
		switch name := strings.ToLower(it.name); {
		case name == text:
			exact = append(exact, it)
		case strings.HasPrefix(name, text):
			starting = append(starting, it)
		case it.alias == text:
			starting = slices.Insert(starting, 0, it)
		case strings.HasPrefix(it.alias, text):
			aliased = append(aliased, it)
		case strings.Contains(name, text):
			holding = append(holding, it)
		default:
			names, others = append(names, strings.ReplaceAll(it.name, "\x00", "")), append(others, it) // fuzzy takes a NUL for the end
		}
	}
	for _, match := range fuzzy.Find(strings.ReplaceAll(text, " ", ""), names) {
		resembling = append(resembling, others[match.Index])
	}
	return slices.Concat(exact, starting, aliased, holding), resembling
}

// list is items of which one is selected.
type list struct {
	items   []item
	at, top int
}

func (l *list) selected() (item, bool) {
	if l.at >= len(l.items) {
		return item{}, false
	}
	return l.items[l.at], true
}

// step goes round at the ends, and scroll stops there.
func (l *list) step(direction int) { l.at = (l.at + direction + len(l.items)) % max(len(l.items), 1) }
func (l *list) scroll(n int)       { l.at = max(min(l.at+n, len(l.items)-1), 0) }

// rows returns up to height rows around the selected one, with the details in a column.
func (l *list) rows(width, height int) []styled.Line {
	if height < 1 {
		return nil
	}
	l.top = max(min(l.top, l.at, len(l.items)-height), l.at-height+1, 0)
	shown := l.items[l.top:min(l.top+height, len(l.items))]
	names, column, details := make([]styled.Line, len(shown)), 0, 0
	for i, it := range shown {
		mark, style := gutter, styled.Plain
		switch {
		case l.top+i == l.at:
			mark, style = styled.New("❯ ", styled.Cyan.Bold(true)), styled.Cyan.Bold(true)
		case i == 0 && l.top > 0:
			mark = styled.New("↑ ", styled.Dim)
		case i == height-1 && l.top+height < len(l.items):
			mark = styled.New("↓ ", styled.Dim)
		}
		if names[i] = styled.Join(mark, it.mark).Add(inline(it.name), style); it.current {
			names[i] = names[i].Add(" (current)", styled.Green)
		}
		column, details = max(column, names[i].Width()), max(details, it.detail.Width())
	}
	column = min(column, max(width-details-2, width*3/5))
	for i, it := range shown {
		name := names[i].Clip(column)
		names[i] = styled.Join(name, styled.Spaces(column-name.Width()+2), it.detail).Clip(width)
	}
	return names
}

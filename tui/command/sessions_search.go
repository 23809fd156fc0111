package command

import (
	"context"
	"slices"
	"strings"

	"agent/internal/session"
	"agent/tui/list"
	"agent/tui/sheet"
	"agent/tui/styled"
)

// contentSearch finds the sessions that have a picker's filter in what was said. It searches off the
// event loop, and drops a search as soon as the filter changes.
type contentSearch struct {
	list    *sessionList
	trashed bool

	// text is what the latest search is for, and cancel ends that search. cancel is nil once it has ended.
	text     string
	cancel   context.CancelFunc
	snippets map[string]string
}

// searching returns a picker that also searches the contents of the sessions in the trash, or of the others.
func (l *sessionList) searching(p *sheet.Picker, trashed bool) *sheet.Picker {
	p.Placeholder, p.Contents = "Type to search titles and contents", (&contentSearch{list: l, trashed: trashed}).find
	return p
}

// find implements sheet.Picker.Contents.
func (c *contentSearch) find(filter string, items []list.Item) (found []list.Item, searching bool) {
	if text := strings.TrimSpace(filter); text != c.text {
		c.start(text)
	}
	for _, it := range items {
		if snippet, matches := c.snippets[it.ID]; matches {
			it.Detail = it.Detail.Add(" · ", styled.Dim).Add(styled.Inline(snippet), styled.Plain)
			found = append(found, it)
		}
	}
	return found, c.cancel != nil
}

func (c *contentSearch) start(text string) {
	if c.cancel != nil {
		c.cancel()
	}
	c.text, c.cancel, c.snippets = text, nil, map[string]string{}
	if text == "" {
		return
	}
	ctx, cancel := context.WithCancel(c.list.Scope.Context)
	c.cancel = cancel
	host := c.list.Host
	among := slices.DeleteFunc(slices.Clone(c.list.infos), func(info session.Info) bool { return info.Trashed != c.trashed })
	c.list.Scope.Async(func(context.Context) func() {
		matches, _ := host.Search(ctx, among, text) // The row of a session that cannot be read says so already.
		return func() {
			if ctx.Err() != nil {
				return
			}
			cancel()
			c.cancel = nil
			for _, m := range matches {
				c.snippets[m.ID] = m.Snippet
			}
		}
	})
}

package tui

import (
	"slices"
	"strings"
	"unicode"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

const (
	menuRows = 8
	// longestName is more bytes than any command's name has.
	longestName = 256
)

// commandMenu offers the commands while the draft is a slash and part of a name.
type commandMenu struct {
	// all is nil while the menu is closed.
	all  []item
	list list
}

// offerCommands follows an edit of the draft. Prompt files are read as the menu opens.
func (c *controller) offerCommands() {
	m := &c.menu
	name, isCall := strings.CutPrefix(c.composer.text, "/")
	if !isCall || len(name) > longestName || strings.ContainsFunc(name, unicode.IsSpace) {
		*m = commandMenu{}
		return
	}
	if m.all == nil {
		for _, command := range c.commands.all() {
			m.all = append(m.all, item{
				id: command.name, name: command.name, alias: command.alias(),
				mark: styled.New("/", styled.Dim), detail: styled.New(inline(command.does), styled.Dim),
			})
		}
	}
	m.list = list{items: slices.Concat(search(m.all, name))}
}

func (c *controller) commandKey(key *tcell.EventKey) bool {
	selected, _ := c.menu.list.selected()
	switch k := key.Key(); {
	case vertical(key) != 0:
		c.menu.list.step(vertical(key))
	case k == tcell.KeyTab:
		c.setDraft("/" + selected.id + " ")
	case isEnter(key):
		c.setDraft("/" + selected.id)
		c.submit(c.session.Steer)
	case k == tcell.KeyEsc:
		c.menu = commandMenu{}
	default:
		return false
	}
	return true
}

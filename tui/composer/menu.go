package composer

import (
	"slices"
	"strings"
	"unicode"

	"github.com/gdamore/tcell/v2"

	"agent/tui/edit"
	"agent/tui/list"
	"agent/tui/styled"
)

const (
	maxMenuRows = 8
	// maxCommandName is more bytes than the name of any command has.
	maxCommandName = 256
)

// menu takes keys before the draft does.
type menu struct {
	list *list.List // nil for the queue, which has rows of its own
	key  func(*tcell.EventKey) (taken bool)
	hint string
}

// openMenu returns the menu that has the keys, or the zero menu.
func (c *Composer) openMenu() menu {
	switch {
	case c.search != nil:
		return menu{&c.search.matches, c.historyKey, c.search.hint()}
	case c.picked != "":
		return menu{nil, c.queueKey, "↑/↓ · Esc to go back to the draft"}
	case c.files.open:
		return menu{&c.files.list, c.fileKey, c.files.hint()}
	case len(c.commands.list.Items) > 0:
		return menu{&c.commands.list, c.commandKey, "↑/↓ · Tab to complete · Enter to run"}
	default:
		return menu{}
	}
}

func (c *Composer) closeMenus() {
	c.commands, c.picked, c.search = commandMenu{}, "", nil
	c.files.close()
}

// MenuOpen reports whether a menu is open or a queued message is picked.
func (c *Composer) MenuOpen() bool { return c.openMenu().key != nil }

// MenuKey offers a key to the open menu.
func (c *Composer) MenuKey(key *tcell.EventKey) (taken bool) {
	if m := c.openMenu(); m.key == nil || !m.key(key) {
		return false
	}
	c.send(Typed{key.When()})
	if key.Key() == tcell.KeyEsc {
		c.send(MenuClosed{key.When()})
	}
	return true
}

// MenuHint names the open menu's keys, for the status line.
func (c *Composer) MenuHint() styled.Line { return styled.New(c.openMenu().hint, styled.Dim) }

// MenuRows returns up to height rows of the open menu.
func (c *Composer) MenuRows(width, height int) []styled.Line {
	if m := c.openMenu(); m.list != nil {
		return m.list.Rows(width, min(height, maxMenuRows))
	}
	return nil
}

// commandMenu offers the commands while the draft is a slash and part of a name.
type commandMenu struct {
	all  []list.Item // nil while the menu is closed
	list list.List
}

func (c *Composer) updateCommandMenu() {
	m := &c.commands
	name, isCommand := strings.CutPrefix(c.Text(), "/")
	if !isCommand || len(name) > maxCommandName || strings.ContainsFunc(name, unicode.IsSpace) {
		*m = commandMenu{}
		return
	}
	if m.all == nil {
		for _, command := range c.options.Commands() {
			command.Mark = styled.New("/", styled.Dim)
			m.all = append(m.all, command)
		}
	}
	m.list = list.List{Items: slices.Concat(list.Search(m.all, name))}
}

func (c *Composer) commandKey(key *tcell.EventKey) bool {
	selected, _ := c.commands.list.Selected()
	switch k := key.Key(); {
	case edit.Vertical(key) != 0:
		c.commands.list.Step(edit.Vertical(key))
	case k == tcell.KeyTab:
		c.SetText("/" + selected.ID + " ")
	case edit.IsEnter(key):
		c.SetText("/" + selected.ID)
		c.submit(true)
	case k == tcell.KeyEsc:
		c.commands = commandMenu{}
	default:
		return false
	}
	return true
}

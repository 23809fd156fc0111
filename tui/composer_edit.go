package tui

import (
	"strings"

	"github.com/gdamore/tcell/v2"
)

// edit applies one of readline's keys, and ignores one that means nothing here.
func (c *composer) edit(key *tcell.EventKey) {
	c.last, c.now = c.now, otherEdit
	byWord := key.Modifiers()&(tcell.ModAlt|tcell.ModCtrl) != 0
	switch k := key.Key(); {
	case isNewline(key):
		c.insert("\n")
	case k == tcell.KeyRune:
		c.editRune(key.Rune(), key.Modifiers())
	case k == tcell.KeyTab:
		c.insert("\t")
	case k == tcell.KeyLeft && byWord:
		c.cursor = c.wordLeft(alphanumeric)
	case k == tcell.KeyRight && byWord:
		c.cursor = c.wordRight()
	case k == tcell.KeyLeft, k == tcell.KeyCtrlB:
		c.cursor = c.glyphLeft()
	case k == tcell.KeyRight, k == tcell.KeyCtrlF:
		c.cursor = c.glyphRight()
	case vertical(key) != 0:
		c.moveRow(vertical(key))
	case k == tcell.KeyHome, k == tcell.KeyCtrlA:
		c.cursor = c.lineStart()
	case k == tcell.KeyEnd, k == tcell.KeyCtrlE:
		c.cursor = c.lineEnd()
	case k == tcell.KeyBackspace && byWord:
		c.killTo(c.wordLeft(alphanumeric))
	case k == tcell.KeyDelete && byWord:
		c.killTo(c.wordRight())
	case k == tcell.KeyBackspace, k == tcell.KeyCtrlH:
		c.deleteTo(c.glyphLeft(), erasingEdit)
	case k == tcell.KeyDelete, k == tcell.KeyCtrlD:
		c.deleteTo(c.glyphRight(), erasingEdit)
	case k == tcell.KeyCtrlW:
		c.killTo(c.wordLeft(notSpace))
	case k == tcell.KeyCtrlU:
		c.killTo(min(c.lineStart(), c.glyphLeft()))
	case k == tcell.KeyCtrlK:
		c.killTo(max(c.lineEnd(), c.glyphRight()))
	case k == tcell.KeyCtrlY && len(c.text)+len(c.killed) <= mostEdited:
		c.insertFolded(c.killed)
	case k == tcell.KeyCtrlT:
		c.transpose()
	case k == tcell.KeyCtrlX:
		c.unfold()
	case k == tcell.KeyCtrlUnderscore, k == tcell.KeyUS:
		c.undo()
	}
}

func (c *composer) editRune(r rune, mod tcell.ModMask) {
	switch mod &^= tcell.ModShift; {
	case mod == 0:
		if r == ' ' {
			c.last = otherEdit // undo goes by words
		}
		c.begin(typingEdit)
		c.replace(c.cursor, c.cursor, string(r))
	case mod == tcell.ModCtrl && strings.ContainsRune("_-/", r): // extended keys tell apart what all used to be Ctrl+_
		c.undo()
	case mod == tcell.ModAlt|tcell.ModCtrl && r == 'h':
		c.killTo(c.wordLeft(alphanumeric))
	case mod != tcell.ModAlt:
	case r == 'b':
		c.cursor = c.wordLeft(alphanumeric)
	case r == 'f':
		c.cursor = c.wordRight()
	case r == 'd':
		c.killTo(c.wordRight())
	}
}

// vertical is -1 for a key that goes up, 1 for one that goes down, and else 0.
func vertical(key *tcell.EventKey) int {
	switch key.Key() {
	case tcell.KeyUp, tcell.KeyCtrlP:
		return -1
	case tcell.KeyDown, tcell.KeyCtrlN:
		return 1
	default:
		return 0
	}
}

// isNewline knows Alt+Enter also as older terminals send it, which is Alt+Ctrl+M.
func isNewline(key *tcell.EventKey) bool {
	switch key.Key() {
	case tcell.KeyCtrlJ, tcell.KeyLF:
		return true
	case tcell.KeyEnter:
		return key.Modifiers() != 0
	default:
		return key.Key() == tcell.KeyRune && key.Rune() == 'm' && key.Modifiers() == tcell.ModAlt|tcell.ModCtrl
	}
}

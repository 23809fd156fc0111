package edit

import (
	"strings"

	"github.com/gdamore/tcell/v2"
)

// Key applies one of readline's keys, and ignores any other key.
func (f *Field) Key(key *tcell.EventKey) {
	f.previous, f.current = f.current, otherEdit
	byWord := key.Modifiers()&(tcell.ModAlt|tcell.ModCtrl) != 0
	switch k := key.Key(); {
	case IsNewline(key):
		f.Insert("\n")
	case k == tcell.KeyRune:
		f.runeKey(key.Rune(), key.Modifiers())
	case k == tcell.KeyTab:
		f.Insert("\t")
	case k == tcell.KeyLeft && byWord:
		f.cursor = f.wordLeft(alphanumeric)
	case k == tcell.KeyRight && byWord:
		f.cursor = f.wordRight()
	case k == tcell.KeyLeft, k == tcell.KeyCtrlB:
		f.cursor = f.glyphLeft()
	case k == tcell.KeyRight, k == tcell.KeyCtrlF:
		f.cursor = f.glyphRight()
	case Vertical(key) != 0:
		f.MoveRow(Vertical(key))
	case k == tcell.KeyHome, k == tcell.KeyCtrlA:
		f.cursor = f.lineStart()
	case k == tcell.KeyEnd, k == tcell.KeyCtrlE:
		f.cursor = f.lineEnd()
	case k == tcell.KeyBackspace && byWord:
		f.killTo(f.wordLeft(alphanumeric))
	case k == tcell.KeyDelete && byWord:
		f.killTo(f.wordRight())
	case k == tcell.KeyBackspace, k == tcell.KeyCtrlH:
		f.deleteTo(f.glyphLeft(), erasingEdit)
	case k == tcell.KeyDelete, k == tcell.KeyCtrlD:
		f.deleteTo(f.glyphRight(), erasingEdit)
	case k == tcell.KeyCtrlW:
		f.killTo(f.wordLeft(notSpace))
	case k == tcell.KeyCtrlU:
		f.killTo(min(f.lineStart(), f.glyphLeft()))
	case k == tcell.KeyCtrlK:
		f.killTo(max(f.lineEnd(), f.glyphRight()))
	case k == tcell.KeyCtrlY && len(f.text)+len(f.Killed) <= MaxSize:
		f.InsertFolded(f.Killed)
	case k == tcell.KeyCtrlT:
		f.transpose()
	case k == tcell.KeyCtrlX:
		f.unfold()
	case k == tcell.KeyCtrlUnderscore, k == tcell.KeyUS:
		f.undo()
	}
}

func (f *Field) runeKey(r rune, mod tcell.ModMask) {
	mod &^= tcell.ModShift
	switch {
	case mod == 0:
		if r == ' ' {
			f.previous = otherEdit // so that undo takes back one word at a time
		}
		f.beginEdit(typingEdit)
		f.replace(f.cursor, f.cursor, string(r))
	case mod == tcell.ModCtrl && strings.ContainsRune("_-/", r): // older terminals send all three as Ctrl+_
		f.undo()
	case mod == tcell.ModAlt|tcell.ModCtrl && r == 'h':
		f.killTo(f.wordLeft(alphanumeric))
	case mod != tcell.ModAlt:
	case r == 'b':
		f.cursor = f.wordLeft(alphanumeric)
	case r == 'f':
		f.cursor = f.wordRight()
	case r == 'd':
		f.killTo(f.wordRight())
	}
}

// Vertical returns -1 for a key that moves up, 1 for a key that moves down, and 0 for any other.
func Vertical(key *tcell.EventKey) int {
	switch key.Key() {
	case tcell.KeyUp, tcell.KeyCtrlP:
		return -1
	case tcell.KeyDown, tcell.KeyCtrlN:
		return 1
	default:
		return 0
	}
}

// IsEnter reports whether key is Enter with no modifier.
func IsEnter(key *tcell.EventKey) bool { return key.Key() == tcell.KeyEnter && key.Modifiers() == 0 }

// IsNewline reports whether key adds a line: Ctrl+J, or Enter with a modifier.
// Older terminals send Alt+Enter as Alt+Ctrl+M.
func IsNewline(key *tcell.EventKey) bool {
	switch key.Key() {
	case tcell.KeyCtrlJ, tcell.KeyLF:
		return true
	case tcell.KeyEnter:
		return key.Modifiers() != 0
	default:
		return key.Key() == tcell.KeyRune && key.Rune() == 'm' && key.Modifiers() == tcell.ModAlt|tcell.ModCtrl
	}
}

package transcript

import (
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/internal/view"
	"agent/tui/styled"
)

// Tips lists the keys for reading the transcript, for the help page.
var Tips = []styled.Tip{
	{Key: "PgUp PgDn", Does: "scroll; Ctrl+Home and Ctrl+End go all the way"},
	{Key: "F6", Does: "move to the transcript and back, or between a question and the draft"},
	{Key: "  ↑ ↓ ← →", Does: "there: pick an entry; ← and → go by your own messages"},
	{Key: "  Enter y", Does: "there: open or close it (or click it); copy it"},
	{Key: "Ctrl+S", Does: "search the transcript, closed cards too, or the page that is open"},
	{Key: "F2", Does: "release the mouse, to select text, and take it back"},
}

// SetPicking picks an entry in view when the transcript gets the focus, and unpicks it when it loses the focus.
func (v *View) SetPicking(on bool) {
	v.picked = ""
	if on {
		v.pickNearest()
	}
}

// Hint names the keys that act on the picked entry, for the status line.
func (v *View) Hint() styled.Line {
	enter := ""
	switch entry := v.pickedEntry(); {
	case !canOpen(entry):
	case v.opened[entry.ID]:
		enter = "Enter close · "
	default:
		enter = "Enter open · "
	}
	return styled.New("↑/↓ · "+enter+"y copy · / search · F6 to return", styled.Cyan)
}

// Key takes the keys that pick, open and copy entries.
func (v *View) Key(key *tcell.EventKey) (taken bool) {
	anyEntry := func(*transcript.Entry) bool { return true }
	fromUser := func(e *transcript.Entry) bool { return e.Kind == transcript.UserEntry }
	letter := func(r rune) bool {
		return key.Key() == tcell.KeyRune && key.Rune() == r && key.Modifiers()&^tcell.ModShift == 0
	}
	switch k, entry := key.Key(), v.pickedEntry(); {
	case k == tcell.KeyUp:
		v.pickNext(-1, anyEntry)
	case k == tcell.KeyDown:
		v.pickNext(1, anyEntry)
	case k == tcell.KeyLeft:
		v.pickNext(-1, fromUser)
	case k == tcell.KeyRight:
		v.pickNext(1, fromUser)
	case k == tcell.KeyHome:
		v.ToStart()
		v.pickItem(0)
	case k == tcell.KeyEnd:
		v.ToEnd()
		v.pickItem(len(v.fold.Entries) - 1)
	case k == tcell.KeyEnter:
		v.open(entry)
	case letter('/'):
		v.send(Search{})
	case (letter('y') || letter('c')) && entry != nil:
		v.send(Copy{entryText(entry)})
	default:
		return false
	}
	return true
}

// Click opens or closes the entry on the screen's row y. It moves the pick there only if an entry is picked already.
func (v *View) Click(y int) {
	rows, i := v.Visible(), y-v.area.Y
	if i < 0 || i >= len(rows) || v.entryOf(rows[i]) == nil {
		return
	}
	entry := v.entryOf(rows[i])
	if v.picked != "" {
		v.picked = entry.ID
	}
	// All that a reply can open is its reasoning, which is on its first row.
	if entry.Kind != transcript.AssistantEntry || rows[i].Place == v.firstRow(rows[i].Item) {
		v.open(entry)
	}
}

// Delivery returns the ID of the delivery that Ctrl+O should show in the browser:
// the picked one, or else the lowest in view if the user has scrolled back, or else
// the newest. It returns "" for a card with media, which is shown on the session's page.
func (v *View) Delivery() string {
	viewable := func(e *transcript.Entry) bool {
		return e != nil && (inBrowser(e) || len(e.Files) > 0 && view.CardOf(e).HasMedia())
	}
	if !slices.ContainsFunc(v.fold.Entries, viewable) {
		v.LoadEarlier()
	}
	if entry := v.pickedEntry(); viewable(entry) {
		return entry.DeliveryID
	}
	for _, entry := range v.inView() {
		if v.scrolledBack && viewable(entry) {
			return entry.DeliveryID
		}
	}
	for _, entry := range slices.Backward(v.fold.Entries) {
		if viewable(entry) {
			return entry.DeliveryID
		}
	}
	return ""
}

func isCard(e *transcript.Entry) bool { return e.Kind == transcript.ToolEntry || inBrowser(e) }

// canOpen reports whether Enter or a click does anything on an entry, which may be nil.
func canOpen(e *transcript.Entry) bool {
	return e != nil && (isCard(e) || strings.TrimSpace(e.Reasoning) != "")
}

func (v *View) open(entry *transcript.Entry) {
	switch {
	case !canOpen(entry):
	case inBrowser(entry):
		v.send(Show{entry.DeliveryID})
	case entry.Card.Task != "":
		v.send(OpenTask{entry.Card.Task})
	default:
		v.toggle(entry.ID)
	}
}

// toggle opens or closes an entry, and keeps its first row in view.
func (v *View) toggle(id string) {
	v.Scroll(0) // stops following the end, which would push a growing entry up
	if item, found := v.find(id); found {
		v.setOpen(id, !v.opened[id])
		v.Reveal(v.firstRow(item))
	}
}

func (v *View) setOpen(id string, open bool) {
	v.opened[id] = open
	if item, found := v.find(id); found {
		delete(v.layouts, v.fold.Entries[item])
	}
}

func (v *View) pickedEntry() *transcript.Entry {
	if item, found := v.find(v.picked); found {
		return v.fold.Entries[item]
	}
	return nil
}

// entryOf returns the entry that a row shows, or nil for a gap or the streaming reply.
func (v *View) entryOf(row styled.PlacedRow) *transcript.Entry {
	if row.Block == 0 || row.Item == len(v.fold.Entries) {
		return nil
	}
	return v.fold.Entries[row.Item]
}

// inView returns the entries that have a row in view, the lowest first.
func (v *View) inView() (entries []*transcript.Entry) {
	for _, row := range slices.Backward(v.Visible()) {
		if entry := v.entryOf(row); entry != nil {
			entries = append(entries, entry)
		}
	}
	return slices.Compact(entries)
}

func (v *View) pickItem(item int) {
	if len(v.fold.Entries) > 0 {
		v.picked = v.fold.Entries[item].ID
	}
}

// pickNearest picks the lowest card in view or else the lowest entry, and does not scroll.
func (v *View) pickNearest() {
	v.picked = ""
	if entries := v.inView(); len(entries) > 0 {
		v.picked = entries[max(slices.IndexFunc(entries, isCard), 0)].ID
	}
}

// pickNext picks the next wanted entry above (-1) or below (1), or scrolls by a row if
// there is none. If the picked entry is out of view, it picks one in view instead.
func (v *View) pickNext(direction int, wanted func(*transcript.Entry) bool) {
	if at, _ := v.find(v.picked); direction < 0 && !slices.ContainsFunc(v.fold.Entries[:at], wanted) {
		v.LoadEarlier()
	}
	item, _ := v.find(v.picked)
	if !slices.Contains(v.inView(), v.pickedEntry()) {
		v.pickNearest()
		if v.picked != "" {
			return
		}
		item = len(v.fold.Entries)
	}
	for item += direction; item >= 0 && item < len(v.fold.Entries); item += direction {
		if wanted(v.fold.Entries[item]) {
			v.pickItem(item)
			v.Reveal(v.firstRow(item))
			return
		}
	}
	v.Scroll(direction)
}

package prompt

import (
	"image"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/tui/edit"
)

// ruleEditor has a field for each rule that an approval offers. A rule can have several lines, so they cannot share one.
type ruleEditor struct {
	offered []string
	fields  []edit.Field
	at      int
}

func newRuleEditor(offered []string) *ruleEditor {
	r := &ruleEditor{offered: offered, fields: make([]edit.Field, len(offered))}
	for i, rule := range offered {
		r.fields[i].Set(rule)
		if strings.HasSuffix(rule, ")") { // The pattern is what people change.
			r.fields[i].Key(tcell.NewEventKey(tcell.KeyLeft, 0, tcell.ModNone))
		}
	}
	return r
}

// current returns the rules as they stand, without those that the user has erased.
func (r *ruleEditor) current() (rules []string) {
	for i := range r.fields {
		if rule := strings.TrimSpace(r.fields[i].Text()); rule != "" {
			rules = append(rules, rule)
		}
	}
	return rules
}

// edited is current, or nil if the user has changed nothing.
func (r *ruleEditor) edited() []string {
	if rules := r.current(); !slices.Equal(rules, r.offered) {
		return rules
	}
	return nil
}

func (r *ruleEditor) Text() string       { return strings.Join(r.current(), "\n") }
func (r *ruleEditor) Insert(text string) { r.fields[r.at].Insert(text) }

func (r *ruleEditor) key(key *tcell.EventKey) bool {
	switch step, n := edit.Vertical(key), len(r.fields); {
	case key.Key() == tcell.KeyTab:
		r.at = (r.at + 1) % n
	case key.Key() == tcell.KeyBacktab:
		r.at = (r.at + n - 1) % n
	case step == 0:
		r.fields[r.at].Key(key)
	case !r.fields[r.at].MoveRow(step):
		r.at = max(min(r.at+step, n-1), 0)
	}
	return true
}

func (r *ruleEditor) hint() string {
	if len(r.fields) > 1 {
		return "Tab for the next rule"
	}
	return "* stands for any text"
}

// layOut shows as many rows around the cursor as an input has.
func (r *ruleEditor) layOut(width int, focused bool) (l layout) {
	var cursor image.Point
	for i := range r.fields {
		rows, at := r.fields[i].View(width, inputRows, focused && i == r.at)
		if i == r.at {
			cursor = at.Add(image.Pt(0, len(l.rows)))
		}
		l.rows = append(l.rows, rows...)
	}
	top := max(cursor.Y+1-inputRows, 0)
	cursor.Y -= top
	return layout{l.rows[top:min(top+inputRows, len(l.rows))], cursor.Y, cursor.Y + 1, &cursor}
}
